"""The tests that one version of a unit makes, and the next drops or alters."""

from collections.abc import Collection, Iterator

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import (
    BranchTest,
    Value,
    all_inputs,
)
from greplica_git.code.logic.boolean import Condition
from greplica_git.code.logic.branch_tests import protects
from greplica_git.code.logic.differences import Difference, DifferenceKind, heads_of
from greplica_git.code.logic.governing_differences import GoverningComparison, likeness_of
from greplica_git.code.logic.small_language import NULL, UNDEFINED

_NOTHING = (NULL, UNDEFINED)
_TEXT_TESTS = {"==", "in", "starts", "ends"}
# Another spelling of a test may do without these.
_IMPLIED_CONSTANTS = (*_NOTHING, "0", "1", heads.TRIED)


class ConditionComparison(GoverningComparison):
    """Compares the conditions of two behaviours, whose steps `steps` has compared."""

    @property
    def has_new_tests(self) -> bool:
        return bool(self._written)

    def differences(self) -> Iterator[Difference]:
        gone = [*self._judge_gone()]
        # One test in the code is a test of each value that its operand may have.
        replaced = {each.code for each in gone if each.kind == "replaced"}
        yield from (each for each in gone if each.kind != "test_gone" or each.code not in replaced)
        yield from self._governing_otherwise()
        yield from (Difference("added", test.spans[0]) for test in self._written.values())

    def _judge_gone(self) -> Iterator[Difference]:
        partners, flows = self._partners(), self._old.flows.values()
        conditions = {flow.when: self._logic.variables(flow.when) for flow in flows if self._gone}
        for number, test in self._gone.items():
            governed = (when for when, numbers in conditions.items() if number in numbers)
            is_own = test.spans and number not in self._recast
            if not (is_own and any(self._needs(when, number) for when in governed)):
                continue
            kind: DifferenceKind = "test_gone"
            now = self._fresh[partners[number]] if number in partners else None
            if now:
                kind = (
                    "altered"
                    if _alters(test, now) or self._asks_of_another(test, now)
                    else "replaced"
                )
            elif self._is_absorbed(test) or self._has_stand_in(number, partners.values()):
                kind = "replaced"
            code, *causes = test.spans
            yield Difference(kind, code, now and now.spans[0], (*causes,)).about(test.operands)

    def _asks_of_another(self, old: BranchTest, new: BranchTest) -> bool:
        """Return whether the same question is put to another value, though both were there."""
        was, now = ([value.identity for value in test.operands] for test in (old, new))
        is_same = old.operator == new.operator != "throws" and was[1:] == now[1:]
        return is_same and was[0] in self._new.values() and now[0] in self._old.values()

    def _needs(self, condition: Condition, number: int) -> bool:
        """Return whether a condition needs a test, which its other tests do not answer already."""
        logic, possible = self._logic, self._possible(condition)
        tests = self._old.tests
        if any(protects(tests[number], tests[other]) for other in logic.variables(condition)):
            return True
        yes, no = logic.both(possible, condition), logic.without(possible, condition)
        return bool(logic.both(logic.possible(yes, [number]), logic.possible(no, [number])))

    def _partners(self) -> dict[int, int]:
        """Map each test that is gone to a new one about the same values, the likest first."""
        pairs = [
            (likeness, old, new)
            for old, was in self._gone.items()
            for new, now in self._written.items()
            if was.spans and (likeness := likeness_of(was, now)) and self._is_about(was, now)
        ]
        found: dict[int, int] = {}
        for _, old, new in sorted(pairs, key=lambda pair: -pair[0]):
            is_free = new not in found.values() or self._covers(self._fresh[new], self._gone[old])
            if old not in found and is_free:
                found[old] = new
        return found

    def _is_about(self, old: BranchTest, new: BranchTest) -> bool:
        """Return whether a new test is about the call that an old one was, if that remains."""
        subject = old.operands[0]
        if subject.head[1:].isdigit():  # One of a call's results.
            subject = next((value for _, value in subject.inputs()), subject)
        is_kept = subject.head.endswith("()") and not self._steps.lacks(subject.head)
        return not is_kept or subject.head in heads_of(all_inputs(new.operands))

    def _covers(self, new: BranchTest, old: BranchTest) -> bool:
        """Return whether a new test may stand for one more old one: it has all its constants."""
        own = all_inputs(new.operands)
        text = " ".join(value.head for value in own if value.is_constant).replace("\\", "")
        constants = {value.head for value in old.operands if value.is_constant}
        wanted = (each.lstrip('"').replace("\\", "") for each in constants - {*_IMPLIED_CONSTANTS})
        asks_more = any(map(self._steps.is_novel, own)) or new.operator != old.operator
        return asks_more and all(each in text for each in wanted)

    def _is_absorbed(self, test: BranchTest) -> bool:
        """Return whether new code may make this test inside itself, as `min` does."""
        steps = self._steps
        # A loop may keep track of the same thing in another variable, or another way.
        is_state = any(value.head == heads.CARRIED for value in all_inputs(test.operands))
        is_state &= not any(
            v.is_constant and steps.lacks(v.head)
            for v in test.operands
            if v.head not in _IMPLIED_CONSTANTS
        )
        if is_state and (self._written or any(heads.CARRIED in key for key in steps.gained)):
            return True
        return bool(steps.novel if test.operator == "throws" else steps.taking(test.operands))

    def _has_stand_in(self, number: int, taken: Collection[int]) -> bool:
        """Return whether a new test that stands for no other governs something that this did."""
        spare, variables = self._written.keys() - taken, self._logic.variables
        kept = ((flow, self._new.flows.get(key)) for key, flow in self._old.flows.items() if spare)
        return any(
            now and number in variables(was.when) and spare & variables(now.when)
            for was, now in kept
        )


def _is_offset(one: Value, other: Value) -> bool:
    inputs = [value.identity for _, value in one.inputs() if not value.is_constant]
    return one.head in ("+", "-") and inputs == [other.identity]


def _alters(old: BranchTest, new: BranchTest) -> bool:
    """Return whether a new test asks something else of the very same values."""
    was, now = ([value.identity for value in test.operands] for test in (old, new))
    value, other = old.operands[-1], new.operands[-1]
    if old.operator == new.operator and len(was) == 2 and was != now:
        # An offset is dropped from one side, or added to it.
        pairs = zip(old.operands, new.operands, strict=True)
        if all(_is_offset(a, b) or _is_offset(b, a) or a.identity == b.identity for a, b in pairs):
            return True
    if old.operator != new.operator and {old.operator, new.operator} <= _TEXT_TESTS:
        return {v.head for v in old.operands} == {v.head for v in new.operands}
    if was[0] != now[0]:
        return old.operator == new.operator == "<" and was == now[::-1]
    match old.operator, new.operator:
        case "truthy", "==":
            return other.head in _NOTHING
        case ("==", "truthy") | ("<", "nonempty"):
            return value.is_constant
        case "==", "nonempty":
            return value.is_constant and value.head not in _NOTHING
    is_alike = old.operator == new.operator != "throws" and len(was) > 1
    return is_alike and value.is_constant and other.is_constant
