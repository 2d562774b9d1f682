"""The tests that one version of a unit makes, and the next drops, alters or applies otherwise."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import BranchTest, FlowKey, all_inputs
from greplica_git.code.logic.boolean import NEVER, BooleanSpace, Condition
from greplica_git.code.logic.branch_tests import possible_answers
from greplica_git.code.logic.differences import Difference, StepComparison, heads_of
from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.terms import NULL, UNDEFINED


class TestComparison:
    """Compares the conditions of two behaviours, whose steps `steps` has compared."""

    def __init__(self, logic: BooleanSpace, steps: StepComparison) -> None:
        self._logic, self._steps, self._old, self._new = logic, steps, steps.old, steps.new
        self._gone = {n: test for n, test in steps.old.tests.items() if n not in steps.new.tests}
        self._fresh = {n: test for n, test in steps.new.tests.items() if n not in steps.old.tests}
        self._aliases: dict[int, int] = {}  # A new test's variable, and the old one that it is.
        self._recast: set[int] = set()  # Old tests that were merged into one, or split.
        self._pair_by_shape()

    def differences(self) -> Iterator[Difference]:
        gone = [*self._judge_gone()]
        # One test in the code is a test of each value that its operand may have.
        replaced = {each.code for each in gone if each.kind == "replaced"}
        yield from (each for each in gone if each.kind != "test_gone" or each.code not in replaced)
        yield from self._misgoverned()
        yield from (
            Difference("added", test.spans[0]) for test in self._fresh.values() if test.spans
        )

    def _pair_by_shape(self) -> None:
        """Pair the tests that ask the same of values which are now made in another way."""
        groups: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, tests in enumerate((self._gone, self._fresh)):
            for number, test in tests.items():
                groups[test.operator, *(value.head for value in test.operands)][side].append(number)
        for olds, news in groups.values():
            if len(olds) != len(news):
                self._recast.update(olds if news else ())
                continue
            for new in news:
                olds.remove(
                    old := max(olds, key=lambda n: _likeness(self._gone[n], self._fresh[new]))
                )
                self._aliases[new] = old
                del self._gone[old], self._fresh[new]

    def _as_old(self, condition: Condition) -> Condition:
        """Return a condition of the new version in the old one's variables."""
        logic = self._logic
        for number in logic.variables(condition) & self._aliases.keys():
            sides = (logic.given(condition, number, answer) for answer in (True, False))
            condition = logic.choose(logic.variable(self._aliases[number]), *sides)
        return condition

    def _possible(self, numbers: Iterable[int]) -> Condition:
        tests = self._new.tests | self._old.tests
        return possible_answers(self._logic, {number: tests[number] for number in numbers})

    # Tests that are gone

    def _judge_gone(self) -> Iterator[Difference]:
        logic, partners = self._logic, self._partners()
        conditions = {flow.when: logic.variables(flow.when) for flow in self._old.flows.values()}
        for number, test in self._gone.items():
            governed = (when for when, numbers in conditions.items() if number in numbers)
            if (
                not test.spans
                or number in self._recast
                or not any(self._needs(c, number) for c in governed)
            ):
                continue
            code, causes = test.spans[0], tuple(test.spans[1:])
            if (partner := partners.get(number)) is not None:
                now = self._fresh[partner]
                yield Difference(
                    "altered" if _alters(test, now) else "replaced", code, now.spans[0], causes
                ).about(test.operands)
            elif self._is_absorbed(test) or self._has_stand_in(number, partners.values()):
                yield Difference("replaced", code, None, causes)
            else:
                yield Difference("test_gone", code, None, causes).about(test.operands)

    def _needs(self, condition: Condition, number: int) -> bool:
        """Return whether a condition needs a test, which its other tests do not answer already."""
        logic = self._logic
        possible = self._possible(logic.variables(condition))
        yes, no = (logic.both(possible, side) for side in (condition, logic.negate(condition)))
        return bool(logic.both(logic.possible(yes, [number]), logic.possible(no, [number])))

    def _partners(self) -> dict[int, int]:
        """Map each test that is gone to a new one about the same values, the likest first."""
        pairs = [
            (likeness, old, new)
            for old, was in self._gone.items()
            for new, now in self._fresh.items()
            if was.spans and now.spans and (likeness := _likeness(was, now))
        ]
        found: dict[int, int] = {}
        for _, old, new in sorted(pairs, key=lambda pair: -pair[0]):
            is_free = new not in found.values() or self._covers(self._fresh[new], self._gone[old])
            if old not in found and is_free:
                found[old] = new
        return found

    def _covers(self, new: BranchTest, old: BranchTest) -> bool:
        """Return whether a new test may stand for one more old one: it has all of its constants."""
        own = all_inputs(new.operands)
        text = " ".join(value.head for value in own if value.is_constant).replace("\\", "")
        strings = (
            value.head.lstrip('"')
            for value in old.operands
            if value.is_constant and value.head not in (NULL, UNDEFINED, "0", "1")
        )
        asks_more = any(map(self._steps.is_novel, own)) or new.operator != old.operator
        return asks_more and all(each.replace("\\", "") in text for each in strings)

    def _is_absorbed(self, test: BranchTest) -> bool:
        """Return whether a new step may make this test inside itself, as `min` does."""
        if any(value.head == heads.CARRIED for value in all_inputs(test.operands)):
            # A loop may keep track of the same thing in another variable, or another way.
            if any(heads.CARRIED in key for key in self._steps.gained) or any(
                t.spans for t in self._fresh.values()
            ):
                return True
        return bool(
            self._steps.novel if test.operator == "throws" else self._steps.taking(test.operands)
        )

    def _has_stand_in(self, number: int, taken: Collection[int]) -> bool:
        """Return whether a new test that stands for no other governs something that this one did."""
        spare = {n for n, test in self._fresh.items() if test.spans and n not in taken}
        return bool(spare) and any(
            number in self._logic.variables(flow.when)
            and not spare.isdisjoint(self._logic.variables(self._new.flows[key].when))
            for key, flow in self._old.flows.items()
            if key in self._new.flows
        )

    # Tests that stay

    def _misgoverned(self) -> Iterator[Difference]:
        """Yield the tests that both versions make, but that no longer govern the same steps."""
        logic, steps, seen = self._logic, self._steps, set()
        for key, flow in self._old.flows.items():
            if key in steps.missing or not self._is_choice(key):
                continue
            was, now = flow.when, self._as_old(self._new.flows[key].when)
            if was == now or not (was and now) or (was, now, key[:2]) in seen:
                continue
            seen.add((was, now, key[:2]))
            # Where a step was replaced, another may have taken over its work.
            vacated = logic.either(f.when for k, f in steps.missing.items() if k[:2] == key[:2])
            filled = logic.either(
                self._as_old(f.when)
                for k, f in steps.gained.items()
                if k[:2] == key[:2]
                and any(
                    steps.is_novel(s.value) or (family_of(k.producer) is None and s.value.operands)
                    for s in f.sites
                )
            )
            numbers = set().union(*map(logic.variables, (was, now, vacated, filled)))
            possible = self._possible(numbers)
            lost = self._beyond(possible, was, self._gone, logic.either((now, filled)))
            extra = self._beyond(possible, now, self._fresh, logic.either((was, vacated)))
            if where := logic.either((lost, extra)):
                given = flow.sites[0].given
                for number in sorted(
                    (logic.variables(was) | logic.variables(now)) - {*self._gone, *self._fresh}
                ):
                    if (spans := self._old.tests[number].spans) and self._has_changed(
                        number, was, now, where
                    ):
                        yield Difference("misgoverns", spans[0], given, (*spans[1:], given))

    def _beyond(
        self, possible: Condition, one: Condition, own: Collection[int], other: Condition
    ) -> Condition:
        """Return where `one` holds whatever its `own` tests say, and `other` cannot hold."""
        logic, free = self._logic, {*self._gone, *self._fresh}
        surely = logic.without(
            logic.possible(possible, free), logic.possible(logic.without(possible, one), free)
        )
        return logic.without(surely, logic.possible(logic.both(possible, other), free))

    def _has_changed(self, number: int, was: Condition, now: Condition, where: Condition) -> bool:
        """Return whether a test has a part in the difference between two conditions."""
        logic = self._logic
        sides = [
            [logic.given(each, number, answer) for answer in (True, False)] for each in (was, now)
        ]
        if any(old == new == NEVER for old, new in zip(*sides, strict=True)):
            return False  # Both require the same answer.
        return any(logic.both(where, logic.differ(*side)) for side in sides)

    def _is_choice(self, key: FlowKey) -> bool:
        """Return whether a flow is an effect, or is one of several that a condition chooses from."""
        if (
            key.producer in (heads.ITEMS, UNDEFINED, heads.CARRIED, heads.TYPED)
            or key.consumer == heads.CARRIED
        ):
            return False
        if key.consumer in (heads.DONE, heads.RETURNED, heads.ITEMS, heads.CALLBACK):
            return True
        slots = (each for site in self._old.flows[key].sites for each in site.consumer.operands)
        return any(each.slot == key.slot and len(each.choices) > 1 for each in slots)


def _likeness(one: BranchTest, other: BranchTest) -> float:
    ours, theirs = (heads_of(all_inputs(test.operands)) for test in (one, other))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _alters(old: BranchTest, new: BranchTest) -> bool:
    """Return whether a new test asks something else of the very same values."""
    was, now = ([value.identity for value in test.operands] for test in (old, new))
    value, kinds = old.operands[-1], (old.operator, new.operator)
    if kinds == ("<", "<") and was == now[::-1]:
        return True
    if kinds == ("truthy", "==") and was[0] == now[0]:
        return new.operands[-1].head in (NULL, UNDEFINED)
    if was[0] != now[0] or not (value.is_constant and was[1:]):
        return False
    if old.operator == new.operator:
        return new.operands[-1].is_constant
    is_null = value.head in (NULL, UNDEFINED)
    return (
        kinds == ("==", "truthy")
        or (kinds == ("==", "nonempty") and not is_null)
        or kinds == ("<", "nonempty")
    )
