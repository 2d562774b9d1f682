"""The steps that two versions of a unit have alike in all but one point.

No idiom explains such a pair, so it is a sure loss, however much else is written anew.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import Behaviour, Operand, Value, all_inputs
from greplica_git.code.logic.boolean import ALWAYS
from greplica_git.code.logic.differences import ARITHMETIC, Difference, extends
from greplica_git.code.logic.small_language import UNDEFINED, SourceSpan


def find_pinpoints(old: Behaviour, new: Behaviour) -> Iterator[Difference]:
    """Yield each constant, operator or index that is another, and each argument that is dropped."""
    was, now = _places(old), _places(new)
    more: dict[str, list[Value]] = defaultdict(list)
    for id, steps in now.items():
        more[_kind(steps[0])] += steps[: len(steps) > len(was.get(id, ()))]
    moved = {value.identity for kin in more.values() for step in kin for _, value in step.inputs()}
    for id, steps in was.items():
        for twin in more[_kind(steps[0])] if len(steps) > len(now.get(id, ())) else ():
            edited = (each for each in steps if not steps[1:] or _is_edited(each.span, twin.span))
            if found := _one_point(next(edited, steps[0]), twin, moved):
                yield found


def _places(behaviour: Behaviour) -> dict[int, list[Value]]:
    """Return the steps and tests by identity, once for each place in the code that has them."""
    used = {value.identity for value in all_inputs(behaviour.values().values())}
    steps = [step for step in behaviour.steps if step.identity in used]
    for operator, values, spans in behaviour.tests.values():
        for span in spans[:1]:
            operands = [Operand(str(at), [(ALWAYS, each)], span) for at, each in enumerate(values)]
            steps.append(Value(f"(is {operator})", span, operands))
    found: dict[int, dict[SourceSpan, Value]] = defaultdict(dict)
    for step in steps:
        found[step.identity][step.span] = step
    return {id: [*places.values()] for id, places in found.items()}


def _kind(step: Value) -> str:
    """Return a step's head, but the same for all arithmetic, and for every constant index."""
    return (
        "+" if step.head in ARITHMETIC else ".0" if step.head.lstrip(".-").isdigit() else step.head
    )


def _is_edited(old: SourceSpan, new: SourceSpan) -> bool:
    line = old.source.split(b"\n")[old.lines.start]
    return old.source.count(line) > new.source.count(line)


def _one_point(step: Value, twin: Value, moved: set[int]) -> Difference | None:
    """Return the one point in which two steps differ. `moved` goes into some step that is new."""
    had, has = (Counter(map(_content, each.operands)) for each in (step, twin))
    if step.head != twin.head:
        is_same = Counter(ids for _, ids in had) == Counter(ids for _, ids in has)
        found = Difference("altered", step.span, twin.span, step.calls)
        return found.about([step]) if is_same else None
    lost = [each for each in step.operands if had[_content(each)] > has[_content(each)]]
    gained = [each for each in twin.operands if has[_content(each)] > had[_content(each)]]
    if len(lost) != 1:
        return None
    old, new = ([value for each in side for _, value in each.choices] for side in (lost, gained))
    causes = (*step.calls, lost[0].span, *(value.span for value in old if value.is_constant))
    if not gained and step.head.endswith("()"):
        is_kept = any(v.identity in moved or v.head in (heads.MESSAGE, UNDEFINED) for v in old)
        found = Difference("input_gone", lost[0].span, step.span, causes)
        return None if is_kept else found.about(old)
    if not (len(old) == len(new) == 1 and all(map(_is_literal, old + new))):
        return None
    is_kept = old[0].head == new[0].head or extends(new[0].head, old[0].head)
    return None if is_kept else Difference("altered", old[0].span, new[0].span, causes).about(old)


def _content(operand: Operand) -> tuple[str, frozenset[int]]:
    return operand.slot, frozenset(value.identity for _, value in operand.choices)


def _is_literal(value: Value) -> bool:
    return value.is_constant and value.head not in (heads.MESSAGE, heads.TRIED)
