"""The steps that two versions of a unit both take, but in another order that can matter."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import combinations

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import Behaviour, Value, all_inputs
from greplica_git.code.logic.boolean import BooleanSpace, Condition
from greplica_git.code.logic.differences import Difference
from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.terms import SELF, SourceSpan

_Pairs = list[tuple[Value, Value]]  # Old steps in their order, each with what it is now.


def find_reordered(logic: BooleanSpace, old: Behaviour, new: Behaviour) -> Iterator[Difference]:
    same = _paired(old, new, lambda step: step.identity)
    for was, now in same:
        if was.head == "+" and _sequence(was) != _sequence(now) and _is_text(was):
            yield Difference("altered", was.span, now.span)
    for was in filter(_is_list, old.values().values()):
        order = _items(was)
        for now in filter(_is_list, new.values().values()) if len(order) > 1 else ():
            places = _items(now)
            for one, other in combinations(filter(places.__contains__, order), 2):
                if (
                    places[one][0] > places[other][0]
                    and order.keys() == places.keys()
                    and logic.both(order[one][1], order[other][1])
                ):
                    yield Difference(
                        "reordered", order[one][2], order[other][2], (order[other][2],)
                    )
    places = {step: at for at, step in enumerate(new.steps)}
    for (one, one_now), (other, other_now) in combinations(_paired(old, new, _signature), 2):
        if places[one_now] > places[other_now] and logic.both(one.ran, other.ran):
            is_chain = one in all_inputs([other]) and other_now in all_inputs([one_now])
            if (is_chain and one.head.endswith("()") and other.head.endswith("()")) or _interfere(
                old, one, other
            ):
                yield Difference("reordered", one.span, other.span, (other.span,))


def _paired(old: Behaviour, new: Behaviour, key: Callable[[Value], Hashable]) -> _Pairs:
    """Pair the steps whose key occurs just once in each version."""

    def unique(steps: list[Value]) -> dict[Hashable, Value]:
        counts = Counter(keys := [*map(key, steps)])
        return {each: step for each, step in zip(keys, steps, strict=True) if counts[each] == 1}

    now = unique(new.steps)
    return [(step, now[each]) for each, step in unique(old.steps).items() if each in now]


def _signature(step: Value) -> Hashable:
    """Return what tells a step from others of its kind, wherever it stands in a chain."""
    given = (value.head for slot, value in step.inputs() if slot != heads.OWNER)
    return step.head, frozenset(given)


def _is_list(value: Value) -> bool:
    is_table = any(item.head == "record" for _, item in value.inputs())
    return value.head == heads.ITEMS and not is_table and not value.span.text.startswith("{")


def _items(whole: Value) -> dict[Hashable, tuple[int, Condition, SourceSpan]]:
    """Return the place, the condition and the code of each item of a list, by what it is made of."""
    found: dict[Hashable, tuple[int, Condition, SourceSpan]] = {}
    for at, item in enumerate([*whole.operands, *whole.appended]):
        if item.choices and item.slot != heads.OWNER:
            named = (
                v.head
                for v in all_inputs(v for _, v in item.choices)
                if family_of(v.head) or (not v.operands and v.head not in (heads.ITEMS, "null"))
            )
            found.setdefault(frozenset(named), (at, item.choices[0][0], item.span))
    return found


def _sequence(step: Value) -> list[set[int]]:
    return [
        {value.identity for _, value in each.choices}
        for each in step.operands
        if len(each.choices) == 1 and each.choices[0][0] == 1
    ]


def _is_text(step: Value) -> bool:
    is_plain = len(_sequence(step)) == len(step.operands)
    return is_plain and any(value.head.startswith('"') for _, value in step.inputs())


def _interfere(behaviour: Behaviour, one: Value, other: Value) -> bool:
    """Return whether one of two steps is an effect on something that the other uses."""
    for effect, step in ((one, other), (other, one)):
        if effect not in behaviour.effects or effect.head in (heads.RAISED, heads.TYPED):
            continue
        touched = {value.identity for _, value in effect.inputs() if not value.is_constant}
        if effect.head.endswith(" ="):
            if step.head == effect.head.removesuffix(" =") and touched & {
                v.identity for _, v in step.inputs()
            }:
                return True
        elif step in behaviour.effects:
            if not step.head.endswith(" =") and touched & {v.identity for _, v in step.inputs()}:
                return True
        elif step.head.endswith(("()", ".length")) and any(
            s == heads.OWNER and v.identity in touched and v.head != SELF for s, v in step.inputs()
        ):
            return True
    return False
