"""The tests that both versions of a unit make, but that no longer govern the same steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import (
    BranchTest,
    FlowKey,
    FlowSite,
    LoopExit,
    ValueFlow,
    all_inputs,
)
from greplica_git.code.logic.boolean import NEVER, BooleanSpace, Condition
from greplica_git.code.logic.branch_tests import possible_answers
from greplica_git.code.logic.differences import Difference, StepComparison, heads_of
from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.small_language import FALSE, NULL, TRUE, UNDEFINED

_MAX_TESTS_OF_A_SLIP = 4  # Where more seem to govern otherwise, the paths may be misunderstood.


class GoverningComparison:
    """Pairs the tests of two behaviours, and compares when each step runs."""

    def __init__(self, logic: BooleanSpace, steps: StepComparison) -> None:
        self._logic, self._steps, self._old, self._new = logic, steps, steps.old, steps.new
        self._gone = {n: test for n, test in steps.old.tests.items() if n not in steps.new.tests}
        self._fresh = {n: test for n, test in steps.new.tests.items() if n not in steps.old.tests}
        self._aliases: dict[int, int] = {}  # A new test's variable, and the old one that it is.
        self._recast: set[int] = set()  # Old tests that were merged into one, or split.
        self._pair_by_shape()
        self._written = {number: test for number, test in self._fresh.items() if test.spans}

    def _governing_otherwise(self) -> Iterator[Difference]:
        misgoverning = [*self._misgoverned()]
        is_clear = len({each.code for each in misgoverning}) <= _MAX_TESTS_OF_A_SLIP
        yield from (each._replace(is_doubtful=False) if is_clear else each for each in misgoverning)
        yield from self._vacated()
        if not (self._fresh or self._steps.novel or self._new.searches):  # No loop is written anew.
            for loop in self._old.loop_exits.keys() & self._new.loop_exits.keys():
                yield from self._changed_exits(
                    self._old.loop_exits[loop], self._new.loop_exits[loop]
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
                old = max(olds, key=lambda each: likeness_of(self._gone[each], self._fresh[new]))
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

    def _misgoverned(self) -> Iterator[Difference]:
        seen = set()
        for key, flow in self._old.flows.items():
            if key in self._steps.missing or not any(
                _is_chosen(key, each) for each in (flow, self._new.flows[key])
            ):
                continue
            if not self._steps.lacks(f"{key.producer} ="):
                continue  # A field that is set here may be read back, or its new value used.
            for was, now, sites in self._conditions_of(key):
                if was != now and was and now and (was, now, key[:2]) not in seen:
                    seen.add((was, now, key[:2]))
                    yield from self._misgoverning(key, was, now, sites)

    def _conditions_of(self, key: FlowKey) -> Iterator[tuple[Condition, Condition, list[FlowSite]]]:
        """Yield when a flow happens in each version, and when each of its several values does."""
        old, new = self._old.flows[key], self._new.flows[key]
        yield old.when, self._as_old(new.when), old.sites
        if old.by_value.keys() == new.by_value.keys() and len(old.by_value) > 1:
            for id, when in old.by_value.items():
                now = self._as_old(new.by_value[id])
                if self._logic.variables(when) == self._logic.variables(now):
                    yield when, now, [site for site in old.sites if site.value.identity == id]

    def _misgoverning(
        self, key: FlowKey, was: Condition, now: Condition, sites: list[FlowSite]
    ) -> Iterator[Difference]:
        logic, where, given = self._logic, self._where_different(key, was, now), sites[0].given
        numbers = (logic.variables(was) | logic.variables(now)).difference(self._gone, self._fresh)
        culprits = [
            n for n in numbers if self._explains(n, was, now) or self._explains(n, now, was)
        ]
        causes = tuple(site.given for site in sites)
        for number in sorted(culprits or numbers) if where else ():
            spans = self._old.tests[number].spans
            if not (spans and self._has_part(number, was, now, where)):
                continue
            found = Difference("misgoverns", spans[0], given, (*spans[1:], *causes))
            if number not in logic.variables(was):
                found = Difference("narrowed", given, spans[0], causes)
            yield found._replace(is_doubtful=not culprits)

    def _vacated(self) -> Iterator[Difference]:
        """Yield the calls that are gone from one path, though others still have their like."""
        logic, earlier = self._logic, self._old.values()
        for step in self._old.steps:
            is_own = step in self._old.effects or (
                step.head.endswith("()") and family_of(step.head)
            )
            if is_own and self._steps.is_dropped(step):
                kin = [each for each in self._new.steps if each.head == step.head]
                heirs = (each for each in kin if each.identity not in earlier)
                now = self._as_old(logic.either(each.ran for each in heirs))
                if kin and not logic.both(step.ran, now) and not self._steps.taking([step]):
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


def likeness_of(one: BranchTest, other: BranchTest) -> float:
    ours, theirs = (heads_of(all_inputs(test.operands)) for test in (one, other))
    return len(ours & theirs) / (len(ours | theirs) or 1)
