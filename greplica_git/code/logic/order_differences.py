"""What two versions of a unit both have, but in another order that can matter."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import combinations

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import Behaviour, Operand, Value, all_inputs
from greplica_git.code.logic.boolean import ALWAYS, BooleanSpace
from greplica_git.code.logic.differences import Difference
from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.small_language import NULL, SELF, SourceSpan


def find_reordered(logic: BooleanSpace, old: Behaviour, new: Behaviour) -> Iterator[Difference]:
    for was, now in _paired(old, new, lambda step: step.identity):
        if _pieces_of_text(was) != _pieces_of_text(now) != [] != _pieces_of_text(was):
            yield Difference("altered", was.span, now.span)
    lists = {frozenset(items): items for items in map(_items, new.values().values()) if items}
    for items in map(_items, old.values().values()):
        order = [*lists.get(frozenset(items), ())]
        for one, other in combinations(items if order else (), 2):
            is_together = logic.both(items[one].choices[0][0], items[other].choices[0][0])
            if order.index(one) > order.index(other) and is_together:
                yield _swap(items[one].span, items[other].span)
    places = {step: at for at, step in enumerate(new.steps)}
    for (first, first_now), (second, second_now) in combinations(_paired(old, new, _signature), 2):
        if places[first_now] > places[second_now] and logic.both(first.ran, second.ran):
            is_chain = _feeds(first, second) and _feeds(second_now, first_now)
            if is_chain or _affects(old, first, second) or _affects(old, second, first):
                yield _swap(first.span, second.span)


def _swap(first: SourceSpan, second: SourceSpan) -> Difference:
    return Difference("reordered", first, second, (second,))


def _paired(
    old: Behaviour, new: Behaviour, key: Callable[[Value], Hashable]
) -> list[tuple[Value, Value]]:
    """Pair the steps whose key occurs just once in each version, in their old order."""

    def unique(steps: list[Value]) -> dict[Hashable, Value]:
        counts = Counter(keys := [*map(key, steps)])
        return {each: step for each, step in zip(keys, steps, strict=True) if counts[each] == 1}

    now = unique(new.steps)
    return [(step, now[each]) for each, step in unique(old.steps).items() if each in now]


def _signature(step: Value) -> Hashable:
    """Return what tells a step from others of its kind, wherever it stands in a chain."""
    return step.head, frozenset(value.head for slot, value in step.inputs() if slot != heads.OWNER)


def _pieces_of_text(step: Value) -> list[int]:
    """Return what a string is put together from, if that is always the same. A sum has no order."""
    choices = [choice for operand in step.operands for choice in operand.choices]
    is_text = step.head == "+" and any(value.head.startswith('"') for _, value in choices)
    is_fixed = all(when == ALWAYS for when, _ in choices)
    return [value.identity for _, value in choices] if is_text and is_fixed else []


def _items(whole: Value) -> dict[frozenset[str], Operand]:
    """Return a list's items in order, by what each is made of. A set or a table has no order."""
    if whole.head != heads.ITEMS or whole.span.text.startswith("{"):
        return {}
    found: dict[frozenset[str], Operand] = {}
    for item in (*whole.operands, *whole.appended):
        values = [value for _, value in item.choices if value.head != "record"]
        if values and item.slot != heads.OWNER:
            named = (
                each for each in all_inputs(values) if family_of(each.head) or not each.operands
            )
            found.setdefault(frozenset(each.head for each in named) - {heads.ITEMS, NULL}, item)
    return found


def _feeds(one: Value, other: Value) -> bool:
    """Return whether one call's result goes into another."""
    return one.head.endswith("()") and other.head.endswith("()") and one in all_inputs([other])


def _affects(behaviour: Behaviour, effect: Value, step: Value) -> bool:
    """Return whether a step is an effect on something that another one uses."""
    if effect not in behaviour.effects or effect.head in (heads.RAISED, heads.TYPED):
        return False
    touched = {value.identity for _, value in effect.inputs() if not value.is_constant}
    shared = [(slot, value) for slot, value in step.inputs() if value.identity in touched]
    if effect.head.endswith(" ="):
        return bool(shared) and step.head == effect.head.removesuffix(" =")
    if step in behaviour.effects:
        return bool(shared) and not step.head.endswith(" =")
    # A call is taken to change the object that it is made on, or else its first argument.
    target = next(effect.inputs(), ("", effect))[1].identity
    is_query = step.head.endswith(("()", ".length")) and any(
        v.identity == target for _, v in shared
    )
    return is_query and any(slot == heads.OWNER and value.head != SELF for slot, value in shared)
