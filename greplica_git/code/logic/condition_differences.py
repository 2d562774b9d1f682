"""The tests that one version of a unit makes, and the next drops, alters or applies otherwise."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import (
    BranchTest,
    FlowKey,
    LoopExit,
    Value,
    ValueFlow,
    all_inputs,
)
from greplica_git.code.logic.boolean import NEVER, BooleanSpace, Condition
from greplica_git.code.logic.branch_tests import possible_answers, protects
from greplica_git.code.logic.differences import Difference, DifferenceKind, StepComparison, heads_of
from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.small_language import FALSE, NULL, TRUE, UNDEFINED

_NOTHING = (NULL, UNDEFINED)
_MAX_TESTS_OF_A_SLIP = 4  # Where more seem to govern otherwise, the paths may be misunderstood.
_TEXT_TESTS = {"==", "in", "starts", "ends"}
# Another spelling of a test may do without these.
_IMPLIED_CONSTANTS = (*_NOTHING, "0", "1", heads.TRIED)


class ConditionComparison:
    """Compares the conditions of two behaviours, whose steps `steps` has compared."""

    def __init__(self, logic: BooleanSpace, steps: StepComparison) -> None:
        self._logic, self._steps, self._old, self._new = logic, steps, steps.old, steps.new
        self._gone = {n: test for n, test in steps.old.tests.items() if n not in steps.new.tests}
        self._fresh = {n: test for n, test in steps.new.tests.items() if n not in steps.old.tests}
        self._aliases: dict[int, int] = {}  # A new test's variable, and the old one that it is.
        self._recast: set[int] = set()  # Old tests that were merged into one, or split.
        self._pair_by_shape()
        self._written = {number: test for number, test in self._fresh.items() if test.spans}

    @property
    def has_new_tests(self) -> bool:
        return bool(self._written)

    def differences(self) -> Iterator[Difference]:
        gone = [*self._judge_gone()]
        # One test in the code is a test of each value that its operand may have.
        replaced = {each.code for each in gone if each.kind == "replaced"}
        yield from (each for each in gone if each.kind != "test_gone" or each.code not in replaced)
        misgoverning = [*self._misgoverned()]
        is_clear = len({each.code for each in misgoverning}) <= _MAX_TESTS_OF_A_SLIP
        yield from (each._replace(is_doubtful=False) if is_clear else each for each in misgoverning)
        yield from self._vacated()
        if not (self._fresh or self._steps.novel or self._new.searches):  # No loop is written anew.
            for loop in self._old.loop_exits.keys() & self._new.loop_exits.keys():
                yield from self._changed_exits(
                    self._old.loop_exits[loop], self._new.loop_exits[loop]
                )
        yield from (Difference("added", test.spans[0]) for test in self._written.values())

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
                old = max(olds, key=lambda each: _likeness(self._gone[each], self._fresh[new]))
                olds.remove(old)
                self._aliases[new] = old
                del self._gone[old], self._fresh[new]

    def _as_old(self, condition: Condition) -> Condition:
        """Return a condition of the new version in the old one's variables."""
        logic = self._logic
        for number in logic.variables(condition) & self._aliases.keys():
            sides = (logic.given(condition, number, answer) for answer in (True, False))
            condition = logic.choose(logic.variable(self._aliases[number]), *sides)
        return condition

    def _possible(self, *conditions: Condition) -> Condition:
        """Return the answers that the tests of some conditions can have together."""
        tests = self._new.tests | self._old.tests
        numbers = (number for each in conditions for number in self._logic.variables(each))
        return possible_answers(self._logic, {number: tests[number] for number in numbers})

    # Tests that are gone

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
            if was.spans and (likeness := _likeness(was, now)) and self._is_about(was, now)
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

    # Tests that stay

    def _misgoverned(self) -> Iterator[Difference]:
        """Yield the tests that both versions make, but that no longer govern the same steps."""
        logic, seen = self._logic, set()
        for key, flow in self._old.flows.items():
            if key in self._steps.missing or not any(
                _is_chosen(key, each) for each in (flow, self._new.flows[key])
            ):
                continue
            if not self._steps.lacks(f"{key.producer} ="):
                continue  # A field that is set here may be read back, or its new value used.
            was, now = flow.when, self._as_old(self._new.flows[key].when)
            if was == now or not (was and now) or (was, now, key[:2]) in seen:
                continue
            seen.add((was, now, key[:2]))
            where, given = self._where_different(key, was, now), flow.sites[0].given
            numbers = (logic.variables(was) | logic.variables(now)).difference(
                self._gone, self._fresh
            )
            culprits = [
                n for n in numbers if self._explains(n, was, now) or self._explains(n, now, was)
            ]
            sites = tuple(site.given for site in flow.sites)
            for number in sorted(culprits or numbers) if where else ():
                spans = self._old.tests[number].spans
                if not (spans and self._has_part(number, was, now, where)):
                    continue
                found = Difference("misgoverns", spans[0], given, (*spans[1:], *sites))
                if number not in logic.variables(was):
                    found = Difference("narrowed", given, spans[0], sites)
                yield found._replace(is_doubtful=not culprits)

    def _vacated(self) -> Iterator[Difference]:
        """Yield the calls that are gone from one path, though others still have their like."""
        logic = self._logic
        for step in self._old.steps:
            if step.head.endswith("()") and family_of(step.head) and self._steps.is_dropped(step):
                kin = [each for each in self._new.steps if each.head == step.head]
                now = self._as_old(logic.either(each.ran for each in kin))
                if kin and not logic.both(step.ran, now):
                    yield Difference("step_gone", step.span, None, step.calls).about([step])

    def _changed_exits(self, olds: list[LoopExit], news: list[LoopExit]) -> Iterator[Difference]:
        """Yield the exits that no longer end their loop, or now do, though their tests stay."""
        logic, news = self._logic, [each._replace(when=self._as_old(each.when)) for each in news]
        was, now = (logic.either(e.when for e in side if e.ends_loop) for side in (olds, news))
        if was == now or not logic.variables(was).isdisjoint(self._gone):
            return
        possible = self._possible(was, now)
        for old in olds:
            same = [new for new in news if logic.both(possible, new.when, old.when)]
            if other := next((new for new in same if new.ends_loop != old.ends_loop), None):
                yield Difference("altered", old.span, other.span)
            elif old.ends_loop and not same:
                yield Difference("step_gone", old.span)

    def _where_different(self, key: FlowKey, was: Condition, now: Condition) -> Condition:
        """Return when a flow surely happens in one version only, and no other takes its place."""
        logic, steps = self._logic, self._steps

        def may_stand_in(flow: ValueFlow) -> bool:
            values = (site.value for site in flow.sites)
            return any(steps.is_novel(v) or (v.operands and not family_of(v.head)) for v in values)

        vacated = logic.either(flow.when for k, flow in steps.missing.items() if k[:2] == key[:2])
        rivals = (flow for k, flow in steps.gained.items() if k[:2] == key[:2])
        filled = logic.either(self._as_old(flow.when) for flow in rivals if may_stand_in(flow))
        possible = logic.without(self._possible(was, now, vacated, filled), self._idle(key))
        lost, extra = (
            self._beyond(possible, was, (now, filled)),
            self._beyond(possible, now, (was, vacated)),
        )
        return logic.either((lost, extra))

    def _idle(self, key: FlowKey) -> Condition:
        """Return when a flow does nothing: it returns null, or sets a flag to what it is."""
        logic, idle = self._logic, []
        for number, (operator, operands, _) in self._old.tests.items():
            subject, holds = operands[0], logic.variable(number)
            for site in self._old.flows[key].sites:
                if key.consumer == heads.RETURNED and operator == "==":
                    is_null = (subject.identity, operands[1].head) == (site.value.identity, NULL)
                    idle += [holds] * is_null
                store = site.value if key.consumer == heads.DONE else site.consumer
                if operator == "truthy" and store.head == f"{subject.head} =":
                    stored = [value.head for slot, value in store.inputs() if not slot]
                    idle += [holds] * (stored == [TRUE]) + [logic.negate(holds)] * (
                        stored == [FALSE]
                    )
        return logic.either(idle)

    def _beyond(
        self, possible: Condition, one: Condition, others: Iterable[Condition]
    ) -> Condition:
        """Return when `one` holds and no other does, whatever the tests of one version only say."""
        logic, free = self._logic, {*self._gone, *self._fresh}
        doubt = logic.both(possible, logic.either((logic.negate(one), *others)))
        return logic.without(logic.possible(possible, free), logic.possible(doubt, free))

    def _explains(self, number: int, was: Condition, now: Condition) -> bool:
        """Return whether one test alone makes the difference, by being inverted or passed over."""
        logic = self._logic
        yes, no = (logic.given(was, number, answer) for answer in (True, False))
        return now in (logic.choose(logic.variable(number), no, yes), yes, no)

    def _has_part(self, number: int, was: Condition, now: Condition, where: Condition) -> bool:
        """Return whether a test has a part in the difference between two conditions."""
        logic = self._logic
        sides = [[logic.given(each, number, yes) for yes in (True, False)] for each in (was, now)]
        if any(old == new == NEVER for old, new in zip(*sides, strict=True)):
            return False  # Both require the same answer.
        return any(logic.both(where, logic.differ(*side)) for side in sides)


def _is_chosen(key: FlowKey, flow: ValueFlow) -> bool:
    """Return whether a flow is an effect, or is one of several that a condition chooses from."""
    if heads.CARRIED in key or key.producer in (heads.ITEMS, UNDEFINED, heads.TYPED):
        return False
    if key.consumer in (heads.DONE, heads.RETURNED, heads.ITEMS, heads.CALLBACK):
        return True
    operands = (each for site in flow.sites for each in site.consumer.operands)
    return any(each.slot == key.slot and len(each.choices) > 1 for each in operands)


def _likeness(one: BranchTest, other: BranchTest) -> float:
    ours, theirs = (heads_of(all_inputs(test.operands)) for test in (one, other))
    return len(ours & theirs) / (len(ours | theirs) or 1)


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
