"""What one version of a unit does that the next does not.

No comparison can show that two idioms are the same. So a general-purpose step, such as a slice, is
only `replaced` if new code works on the same values. It is lost when nothing new stands in its
place, and so is a call or a member that has a purpose of its own.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import Behaviour, FlowKey, FlowSite, Value, all_inputs
from greplica_git.code.logic.idioms import family_of, is_standard
from greplica_git.code.logic.terms import FALSE, NULL, TRUE, UNDEFINED, SourceSpan

# `other` is what `code` became, what it went into, what it governs, or what it changed places with.
DifferenceKind = Literal[
    "step_gone",
    "input_gone",
    "test_gone",
    "altered",
    "misgoverns",
    "reordered",
    "replaced",
    "added",
]
_WORD = re.compile(r"\w+")
_ROOTS = (heads.DONE, heads.RETURNED, heads.TESTED, heads.CALLBACK, heads.CAPTURED)
_PLUMBING = (*_ROOTS, heads.CARRIED, heads.TYPED, heads.STOPPED, heads.EITHER, "tuple", "self")
_PLAIN_CONSTANTS = (NULL, UNDEFINED, TRUE, FALSE, '"')


class Difference(NamedTuple):
    kind: DifferenceKind
    code: SourceSpan  # In the old version, but for what is `added`.
    other: SourceSpan | None = None
    causes: tuple[SourceSpan, ...] = ()  # Whoever wrote one of these loses by it, too.
    words: frozenset[str] = frozenset()  # The names and constants in `code`, but for locals.

    @property
    def is_loss(self) -> bool:
        return self.kind not in ("replaced", "added")


def heads_of(values: Iterable[Value]) -> set[str]:
    return {value.head for value in values}.difference(_PLUMBING)


def words_of(values: Iterable[Value], code: SourceSpan) -> frozenset[str]:
    """Return the words of some code that are part of these values wherever that code stands."""
    named = (head for head in heads_of(all_inputs(values)) if not head.startswith("$"))
    return frozenset(_WORD.findall(code.text)).intersection(_WORD.findall(" ".join(named)))


class StepComparison:
    """Compares the steps of two behaviours, and the flows between them."""

    def __init__(self, old: Behaviour, new: Behaviour) -> None:
        self.old, self.new = old, new
        self._was, self._now = old.values(), new.values()
        self._had, self._has = (Counter(v.head for v in s.values()) for s in (self._was, self._now))
        self.missing = {key: flow for key, flow in old.flows.items() if key not in new.flows}
        self.gained = {key: flow for key, flow in new.flows.items() if key not in old.flows}

    def differences(self) -> Iterator[Difference]:
        for key, flow in self.missing.items():
            for site in flow.sites:
                if found := self._judge(key, site):
                    yield found._replace(words=words_of([site.value], found.code))
        for flow in self.gained.values():
            for site in flow.sites:
                yield Difference("added", site.given, words=self._purpose(site))

    def _purpose(self, site: FlowSite) -> frozenset[str]:
        """Return the name of a value that is new and is no idiom, or nothing for any other."""
        value = site.value
        inputs = {each.head for _, each in value.inputs()}
        is_output = site.consumer.head == heads.DONE and heads.MESSAGE in heads_of(
            all_inputs([value])
        )
        if (
            self._had[value.head]
            or value.head[0] == "("
            or is_output
            or value.head == heads.MESSAGE
        ):
            return frozenset()
        if value.operands or inputs:
            name = family_of(value.head)
            return frozenset([name] if name and not is_standard(value.head) else ())
        is_package = (
            site.consumer.head.endswith("()")
            and site.consumer.operands[0].choices[0][1] is value
            and site.consumer.operands[0].slot == heads.OWNER
        )
        return frozenset(() if value.is_constant or is_package else [value.head.lstrip("$")])

    def is_novel(self, value: Value) -> bool:
        """Return whether a value of the new version is one more of its kind than there were."""
        is_more = self._has[value.head] > self._had[value.head] and value.identity not in self._was
        return is_more and not value.is_constant and value.head not in _PLUMBING

    def is_dropped(self, value: Value) -> bool:
        return value.identity not in self._now and self._has[value.head] < self._had[value.head]

    @cached_property
    def novel(self) -> list[Value]:
        return [*filter(self.is_novel, self._now.values())]

    def taking(self, values: Iterable[Value]) -> list[Value]:
        """Return the novel steps that take one of these values, or what a dropped one took."""
        wanted = self._sources(values)
        return [step for step in self.novel if wanted & heads_of(v for _, v in step.inputs())]

    def _sources(self, values: Iterable[Value]) -> set[str]:
        found, waiting = set[Value](), list(values)
        while waiting:
            if (value := waiting.pop()) not in found:
                found.add(value)
                waiting += (each for _, each in value.inputs() if self.is_dropped(value))
        return {head for head in heads_of(found) if not head.isdigit()} - {*_PLAIN_CONSTANTS}

    def _judge(self, key: FlowKey, site: FlowSite) -> Difference | None:
        """Return what it means that a value no longer goes where it did."""
        value, causes = site.value, (site.given, *site.calls)
        rivals = [s for k, flow in self.gained.items() if k[:2] == key[:2] for s in flow.sites]
        replaced = Difference("replaced", site.given, rivals[0].given if rivals else None, causes)
        if value.head in _PLUMBING[:-2] and value.head != heads.TYPED:
            return None
        if heads.TYPED in (key.consumer, value.head) or value.head == heads.MESSAGE:
            return replaced
        if value.operands and self.is_dropped(value):
            return self._judge_step(key, site, rivals)
        is_taker_gone = not self._has[key.consumer] or self._is_judged(site.consumer)
        if key.consumer in (heads.DONE, heads.TESTED) or (
            key.consumer not in _ROOTS and is_taker_gone
        ):
            return None
        moved = [
            (k, s)
            for k, flow in self.gained.items()
            if k.producer == key.producer
            for s in flow.sites
        ]
        kept = [k.slot for k, _ in moved if k.consumer == key.consumer]
        is_swap = all(map(str.isdigit, (key.slot, *kept))) and any(
            FlowKey(key.consumer, slot, s.value.head) in self.missing
            for slot in kept
            for s in rivals
        )
        if kept and not is_swap:
            return None  # It is given by keyword, or at another position.
        if any(self.is_novel(each.value) for each in rivals):
            return replaced
        if value.head in (UNDEFINED, heads.ITEMS, "record") or (
            value.head in _PLAIN_CONSTANTS and key.consumer in _ROOTS
        ):
            return replaced
        if value.is_constant:
            texts = [head for head in self._has.keys() - self._had.keys() if head[0] in '"/']
            if any(_extends(text, value.head) for text in texts):
                return replaced
            if family_of(key.consumer) is None and any(
                self.is_novel(v) for s in self._takers(key) for v in all_inputs([s])
            ):
                return replaced
        elif any(
            self.is_novel(s.consumer) or k.consumer in _ROOTS or k.consumer.endswith("=")
            for k, s in moved
        ):
            return replaced
        causes = (*causes, value.span) if value.is_constant else causes
        if (
            rivals
            and not value.is_constant
            and not any(s.value.identity in self._was or s.value.is_constant for s in rivals)
            and not value.operands
        ):
            return replaced
        if rivals:
            return Difference("altered", site.given, rivals[0].given, causes)
        return Difference("input_gone", site.given, site.consumer.span, causes)

    def _is_judged(self, step: Value) -> bool:
        """Return whether a step is dropped, and is missed where it went."""
        if not self.is_dropped(step):
            return False
        return step in self._unplaced or (
            not any(k.consumer == step.head for k in self.missing if k.slot == heads.OWNER)
            and bool(
                self._respellings(step, family_of(step.head) or "")
                or (step.head.endswith("()") and self._heirs(step, []))
            )
        )

    @cached_property
    def _unplaced(self) -> set[Value]:
        return {site.value for flow in self.missing.values() for site in flow.sites}

    def _takers(self, key: FlowKey) -> list[Value]:
        return [
            v for v in self._now.values() if v.head == key.consumer and v.identity not in self._was
        ]

    def _judge_step(
        self, key: FlowKey, site: FlowSite, rivals: list[FlowSite]
    ) -> Difference | None:
        """Return what became of a step that the new version lacks."""
        value, causes = site.value, (site.given, *site.calls)
        family = family_of(value.head)
        if family is None and key.consumer not in _ROOTS and self._is_judged(site.consumer):
            return None  # It goes with the step that took it.
        heirs = self._respellings(value, family) if family else self._heirs(value, rivals)
        if heirs or (
            key.consumer == heads.DONE
            and value.head in (heads.ITEMS, "record", "[] =")
            and not self._loses_input(value)
        ):
            return Difference("replaced", value.span, heirs[0].span if heirs else None, causes)
        inputs = {each.identity for _, each in value.inputs()}
        twins = (v for v in self.novel if inputs == {each.identity for _, each in v.inputs()})
        if twin := next(twins, None):
            return Difference("altered", value.span, twin.span, causes)
        return Difference("step_gone", value.span, None, causes)

    def _loses_input(self, step: Value) -> bool:
        return any(
            FlowKey(step.head, slot, v.head) in self.missing
            for slot, v in step.inputs()
            if slot != heads.OWNER
        ) and not self.taking([step])

    def _respellings(self, step: Value, family: str) -> list[Value]:
        """Return the new values that may be a call or a member in another spelling."""
        fresh = [value for id, value in self._now.items() if id not in self._was]
        found = [
            v
            for v in fresh
            if v.head != step.head and (family_of(v.head) == family or v.head.strip('"$') == family)
        ]
        if step.head.endswith(" ="):
            found += (v for v in fresh if any(slot == family for slot, _ in v.inputs()))
        if step.head in ("min()", "max()", "abs()"):
            found += self._newly_tested(step)
        return found

    def _newly_tested(self, step: Value) -> list[Value]:
        tests = (
            test
            for number, test in self.new.tests.items()
            if number not in self.old.tests and test.spans
        )
        sources = self._sources([step])
        return [value for test in tests for value in test.operands if value.head in sources]

    def _heirs(self, step: Value, rivals: list[FlowSite]) -> list[Value]:
        """Return the new code that works on what a general-purpose step did."""
        inputs = {each.identity for _, each in step.inputs()}
        if step.head in "+-*/%<<>>|&" and any(
            s.value.head in "+-*/%<<>>|&" and inputs == {v.identity for _, v in s.value.inputs()}
            for s in rivals
        ):
            return []
        if step.head[1:].isdigit() and any(s.value.identity in inputs for s in rivals):
            return [s.value for s in rivals]  # Several results are passed on whole.
        sources = self._sources([step])
        instead = [
            s.value
            for s in rivals
            if s.value.operands and (self.is_novel(s.value) or s.value.head not in sources)
        ]
        return instead or self.taking([step]) or self._newly_tested(step)


def _extends(new: str, old: str) -> bool:
    """Return whether a pattern or a string keeps all that it had, in order."""
    pieces = iter(re.findall(r"\w+|\S", new[1:]))
    return (
        old[:1] in '"/'
        and len(old) > 1
        and all(p in pieces for p in re.findall(r"\w+|\S", old[1:]))
    )
