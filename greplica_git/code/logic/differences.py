"""The steps that one version of a unit takes and the next does not, and those that are new.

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
from greplica_git.code.logic.small_language import PLAIN_CONSTANTS, SELF, UNDEFINED, SourceSpan

# `other` is what `code` became, what it went into, what it governs, or what it changed places with.
DifferenceKind = Literal[
    "step_gone",
    "input_gone",
    "test_gone",
    "altered",
    "misgoverns",
    "narrowed",
    "reordered",
    "replaced",
    "added",
]
_WORD = re.compile(r"\w+")
_ROOTS = (heads.DONE, heads.RETURNED, heads.TESTED, heads.CALLBACK, heads.CAPTURED)
_PLUMBING = (*_ROOTS, heads.CARRIED, heads.EITHER)
_CONTAINERS = (heads.ITEMS, "record", "tuple")
ARITHMETIC = ("+", "-", "*", "/", "//", "%", "<<", ">>", "|", "&")


class Difference(NamedTuple):
    kind: DifferenceKind
    code: SourceSpan  # In the old version, but for what is `added`.
    other: SourceSpan | None = None
    causes: tuple[SourceSpan, ...] = ()  # Whoever wrote one of these loses by it, too.
    # The names and constants in `code`, but for locals. If it is `added`, only a name that the
    # unit did not have and that is no idiom: the sign of a new idea.
    words: frozenset[str] = frozenset()
    is_effect: bool = False  # It is a statement of its own, or only serves such a one.
    parameters: frozenset[str] = frozenset()  # Those that `code` reads.
    is_doubtful: bool = False  # New code may do the same, in a way that cannot be seen.

    @property
    def is_loss(self) -> bool:
        return self.kind not in ("replaced", "added")

    def about(self, values: Iterable[Value]) -> "Difference":
        """Return this difference with the words and parameters of the values that it concerns."""
        named = heads_of(all_inputs(values))
        parameters = frozenset(head[1:] for head in named if head.startswith("$"))
        known = _WORD.findall(" ".join(head for head in named if not head.startswith("$")))
        words = frozenset(_WORD.findall(self.code.text)).intersection(known)
        return self._replace(words=words, parameters=parameters)


def heads_of(values: Iterable[Value]) -> set[str]:
    return {value.head for value in values}.difference(_PLUMBING, ("tuple", SELF))


class StepComparison:
    """Compares the steps of two behaviours, and the flows between them."""

    def __init__(self, old: Behaviour, new: Behaviour) -> None:
        self.old, self.new = old, new
        self._was, self._now = old.values(), new.values()
        self._had, self._has = (Counter(v.head for v in s.values()) for s in (self._was, self._now))
        self._fresh = [value for id, value in self._now.items() if id not in self._was]
        self.missing = {key: flow for key, flow in old.flows.items() if key not in new.flows}
        self.gained = {key: flow for key, flow in new.flows.items() if key not in old.flows}
        self._arrivals = [(key, site) for key, flow in self.gained.items() for site in flow.sites]

    def differences(self) -> Iterator[Difference]:
        for key, flow in self.missing.items():
            for site in flow.sites:
                if found := self._judge(key, site):
                    yield found.about([site.value])._replace(is_effect=key.consumer == heads.DONE)
        yield from self._thinned()
        asides = all_inputs(filter(self.is_novel, self.new.effects))
        for key, site in self._arrivals:
            idea = frozenset(filter(None, [self._idea_in(key, site)]))
            yield Difference(
                "added", (*site.calls, site.given)[0], words=idea, is_effect=site.value in asides
            )

    # What is new, and what is gone

    def is_novel(self, value: Value) -> bool:
        """Return whether a value of the new version is one more of its kind than there were."""
        is_more = self._has[value.head] > self._had[value.head] and value.identity not in self._was
        return is_more and not value.is_constant and bool(heads_of([value]))

    def lacks(self, head: str) -> bool:
        """Return whether the new version has no such step or constant at all."""
        return not self._has[head]

    def is_dropped(self, value: Value) -> bool:
        return value.identity not in self._now and self._has[value.head] < self._had[value.head]

    @cached_property
    def novel(self) -> list[Value]:
        return [*filter(self.is_novel, self._fresh)]

    def taking(self, values: Iterable[Value]) -> list[Value]:
        """Return the novel steps that take one of these values, or what a dropped one took."""
        wanted = self._sources(values)
        return [step for step in self.novel if wanted & {v.head for _, v in step.inputs()}]

    def _sources(self, values: Iterable[Value]) -> set[str]:
        found, waiting = set[Value](), list(values)
        while waiting:
            if (value := waiting.pop()) not in found:
                found.add(value)
                waiting += (each for _, each in value.inputs() if self.is_dropped(value))
        return {head for head in heads_of(found) if not head.isdigit()} - {*PLAIN_CONSTANTS}

    def _idea_in(self, key: FlowKey, site: FlowSite) -> str | None:
        """Return the name of a call, member or input that is new, unless it is only an idiom."""
        value = site.value
        if self._had[value.head] or value.is_constant or value.head.startswith("("):
            return None
        if value.operands or value.head.endswith("()"):
            return None if is_standard(value.head) else family_of(value.head)
        is_package = key.slot == heads.OWNER and key.consumer.endswith("()")
        return None if is_package else value.head.lstrip("$")

    # Flows that are missing

    def _judge(self, key: FlowKey, site: FlowSite) -> Difference | None:
        """Return what it means that a value no longer goes where it did."""
        value, causes = site.value, (site.given, *site.calls)
        rivals = [each for where, each in self._arrivals if where[:2] == key[:2]]
        if value.head in (*_PLUMBING, *_CONTAINERS):
            return None  # What they hold is judged.
        instead = rivals[0].given if rivals else None
        is_reworded = value.head.startswith('"') and any(
            e.value.head == heads.MESSAGE for e in rivals
        )
        if heads.TYPED in (key.consumer, value.head) or value.head == heads.MESSAGE or is_reworded:
            return Difference("replaced", site.given, instead, causes)
        if (value.operands or value.head.endswith("()")) and self.is_dropped(value):
            return self._judge_step(key, site, rivals)
        if key.consumer in (heads.DONE, heads.TESTED) or self._goes_with_it(site.consumer):
            return None
        if self._only_shifts(key, rivals):
            return None
        if self._is_rerouted(key, site, rivals):
            return Difference("replaced", site.given, instead, causes)
        causes = (*causes, value.span) if value.is_constant else causes
        if key.consumer == heads.CARRIED:  # The loop no longer hands it to its next round.
            return Difference("step_gone", value.span, None, causes)
        if instead and instead.text == site.given.text:  # It is a local, which holds another value.
            now = rivals[0].value
            is_shown = all(each.operands or each.is_constant for each in (value, now))
            return Difference("altered" if is_shown else "replaced", value.span, now.span, causes)
        if instead:
            return Difference("altered", site.given, instead, causes)
        if key.slot == heads.OWNER and not value.operands:  # A call has lost only its qualifier.
            return Difference("replaced", site.given, None, causes)
        if key.consumer == heads.RETURNED:
            return Difference("step_gone", site.given, None, causes)
        return Difference("input_gone", site.given, site.consumer.span, causes)

    def _goes_with_it(self, step: Value) -> bool:
        """Return whether a step's inputs need no judging, since the step itself is gone."""
        if step.head in (*_PLUMBING, *_CONTAINERS):
            return False
        is_idiom = step.head.endswith("()") and not family_of(step.head)
        is_missed = self.is_dropped(step) and (is_idiom or step in self._unplaced)
        return is_missed or not self._has[step.head]

    @cached_property
    def _unplaced(self) -> set[Value]:
        return {site.value for flow in self.missing.values() for site in flow.sites}

    def _only_shifts(self, key: FlowKey, rivals: list[FlowSite]) -> bool:
        """Return whether an argument is now given by keyword, or elsewhere, but swaps with none."""
        slots = [where.slot for where in self.gained if where[::2] == key[::2]]
        others = (FlowKey(key.consumer, slot, each.value.head) for slot in slots for each in rivals)
        is_swap = all(map(str.isdigit, (key.slot, *slots))) and any(
            k in self.missing for k in others
        )
        return bool(slots) and not is_swap

    def _is_rerouted(self, key: FlowKey, site: FlowSite, rivals: list[FlowSite]) -> bool:
        """Return whether new code may do what a value did, or takes that value to the same end."""
        value = site.value
        moved = [(where, each) for where, each in self._arrivals if where.producer == key.producer]
        if any(self.is_novel(each.value) for each in rivals) or value.head == UNDEFINED:
            return True
        # As when `re.match(pattern, text)` becomes `pattern.match(text)`.
        firsts = (FlowKey(key.consumer, "0", each.value.head) for each in rivals)
        if key.slot == heads.OWNER and any(first in self.missing for first in firsts):
            return True
        # What a callback is given depends on the call that takes it.
        ends = {value.head, *(each.value.head for each in rivals)}
        if heads.ELEMENT in ends and any(re.fullmatch(r"\$\d", head) for head in ends):
            return True
        if key.consumer == heads.CARRIED:
            return bool(rivals) or self._has[heads.ELEMENT] > self._had[heads.ELEMENT]
        if any(self.is_novel(each.consumer) for _, each in moved):
            return True
        holders = {where.consumer for where, _ in moved}.intersection(_CONTAINERS) - {key.consumer}
        given = {where.producer for where in self.gained if where.consumer == key.consumer}
        if holders and (key.consumer in _CONTAINERS or holders & given):
            return True
        if value.is_constant:
            return self._is_respelled_constant(key, value) or (
                bool(moved) and self.is_dropped(site.consumer)
            )
        if any(where.consumer in _ROOTS or where.consumer.endswith("=") for where, _ in moved):
            return True
        # A name may have been an alias. A mix-up is with something that was there before.
        is_known = any(
            each.value.identity in self._was or each.value.is_constant for each in rivals
        )
        return bool(rivals) and not (value.operands or is_known)

    def _is_respelled_constant(self, key: FlowKey, value: Value) -> bool:
        is_default = key.consumer in (*_ROOTS, *_CONTAINERS) and not key.slot.isidentifier()
        if value.head in PLAIN_CONSTANTS and is_default:
            return True
        if any(extends(each.head, value.head) for each in self._fresh if each.is_constant):
            return True
        takers = (step for step in self._fresh if step.head == key.consumer)
        return not family_of(key.consumer) and any(map(self.is_novel, all_inputs(takers)))

    def _thinned(self) -> Iterator[Difference]:
        """Yield the inputs that one step loses, while another of its kind still has the like."""
        for step in (value for id, value in self._was.items() if id not in self._now):
            kin = [_inputs(each) for each in self._fresh if each.head == step.head]
            had = _inputs(step)
            for now in (each for each in kin if each and each < had and step.head not in _PLUMBING):
                for operand in step.operands:
                    own = {(operand.slot, value.identity) for _, value in operand.choices}
                    values = [value for _, value in operand.choices]
                    is_elsewhere = any(own & other and other & now for other in kin)
                    is_judged = any(
                        FlowKey(step.head, operand.slot, v.head) in self.missing for v in values
                    )
                    has_moved = any(where.producer in heads_of(values) for where in self.gained)
                    if own and not (own & now or is_elsewhere or is_judged or has_moved):
                        yield Difference("input_gone", operand.span, step.span, step.calls).about(
                            values
                        )

    # Steps that are gone

    def _judge_step(
        self, key: FlowKey, site: FlowSite, rivals: list[FlowSite]
    ) -> Difference | None:
        step, causes = site.value, (site.given, *site.calls)
        family = family_of(step.head)
        if not family and self._goes_with_it(site.consumer):
            return None
        if heirs := self._respellings(step, family) if family else self._heirs(step, rivals):
            return Difference("replaced", step.span, heirs[0].span, causes)
        twins = (each for each in self.novel if _inputs(each) == _inputs(step) != set())
        if twin := next(twins, None):
            return Difference("altered", step.span, twin.span, causes)
        return Difference("step_gone", step.span, None, causes)

    def _respellings(self, step: Value, family: str) -> list[Value]:
        """Return the new values that may be a call or a member in another spelling."""
        others = (each for each in self._fresh if each.head != step.head)
        found = [each for each in others if family in (family_of(each.head), each.head.strip('"$'))]
        if step.head.endswith(" ="):  # A field that is now set where its record is made.
            found += (each for each in self._fresh if family in (o.slot for o in each.operands))
        return found + (self._newly_tested(step) if family in ("min", "max", "abs") else [])

    def _heirs(self, step: Value, rivals: list[FlowSite]) -> list[Value]:
        """Return the new code that works on what a general-purpose step did."""
        inputs = {id for _, id in _inputs(step)}
        instead = [each.value for each in rivals if each.value.operands]
        twins = (each for each in instead if inputs == {id for _, id in _inputs(each)})
        if step.head in ARITHMETIC and any(each.head in ARITHMETIC for each in twins):
            return []
        if step.head[1:].isdigit() and any(each.identity in inputs for each in instead):
            return instead  # Several results are passed on whole.
        sources = self._sources([step])
        instead = [each for each in instead if self.is_novel(each) or each.head not in sources]
        if step.head == "[] =":  # It is a store, or an entry of a literal.
            instead += (each for each in self._fresh if each.head == "record")
        return instead or self.taking([step]) or self._newly_tested(step)

    def _newly_tested(self, step: Value) -> list[Value]:
        tests = (
            test for n, test in self.new.tests.items() if n not in self.old.tests and test.spans
        )
        sources = self._sources([step])
        return [value for test in tests for value in test.operands if value.head in sources]


def _inputs(step: Value) -> set[tuple[str, int]]:
    return {(slot, value.identity) for slot, value in step.inputs()}


def extends(new: str, old: str) -> bool:
    """Return whether a pattern or a string keeps all that it had, in order."""
    pieces, wanted = iter(re.findall(r"\w+|\S", new[1:])), re.findall(r"\w+|\S", old[1:])
    is_text = bool(wanted) and all(each.startswith(('"', "/", "%r")) for each in (old, new))
    return is_text and all(each in pieces for each in wanted)
