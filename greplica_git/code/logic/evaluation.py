"""Symbolic evaluation of calls and control flow: all paths at once, and a loop's body once.

Locals and helpers give way to their values, and branches to conditions. So what is recorded is the
same after a rename, an extraction, an early return, or an `if` that is turned about.
"""

from collections.abc import Mapping

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic import idioms
from greplica_git.code.logic import small_language as terms
from greplica_git.code.logic.behaviour import (
    Behaviour,
    Choices,
    LoopExit,
    Operand,
    SharedLogic,
    Value,
)
from greplica_git.code.logic.boolean import ALWAYS, NEVER, Condition
from greplica_git.code.logic.expression_values import OWN, ExpressionEvaluator, Helpers
from greplica_git.code.logic.machine import RunState
from greplica_git.code.logic.small_language import NULL, SELF, SUBJECT, UNDEFINED, Term


class Evaluator(ExpressionEvaluator):
    """Runs one unit."""

    def __init__(self, logic: SharedLogic, helpers: Helpers, language: str) -> None:
        super().__init__(logic, helpers, language)
        self._jumps: dict[str, list[RunState]] = {}  # Where `break` and `continue` were met.
        self._returns: list[tuple[RunState, Operand]] = []
        self._tries = 0
        self._exits: list[LoopExit] = []  # Of the innermost loop.

    def run(self, unit: Term, renamed: Mapping[str, str]) -> Behaviour:
        """Return what a unit does. `renamed` gives some parameters the names that they had."""
        if unit.kind == "function":
            names = (renamed.get(name, name) for name in terms.parameter_names(unit))
            results = self._enter(
                unit,
                [self.leaf(f"${n}", p.span) for n, p in zip(names, unit.parts[1:], strict=True)],
                {},
            )
        else:
            results = [self._operand("", unit)][: unit.kind != "block"]
        for result in results:
            self.found.use(Value(heads.RETURNED, result.span), _unless_null(result), ALWAYS)
        self.found.finish()
        return self.found

    # Calls

    def _call(self, term: Term) -> Choices:
        callee, given = term.parts[0], term.parts[1:]
        if callee.kind == "function":
            return self._inline(callee, [], self._operands("", given), term)
        if plain := idioms.as_plain_code(term, self._language):
            return self._eval(plain)
        if callee.kind == "member":
            owner = [self._operand(heads.OWNER, callee.parts[0])]
            return self._invoke(callee.name, owner, self._operands(callee.name, given), term)
        if callee.kind == "name" and callee.name not in self.names:
            return self._invoke(callee.name, [], self._operands(callee.name, given), term)
        # A local stands for whichever function or method it was given.
        held, arguments, result, before = (
            self._eval(callee),
            self._operands("", given),
            [],
            self.path,
        )
        for when, value in held:
            self.path = self.logic.both(before, when)
            if value.head.startswith(".") or not (value.operands or value.is_constant):
                name, owner = value.head.lstrip("."), self.found.dissolve(value)
            else:
                name, owner = "", [Operand("callee", [(ALWAYS, value)], callee.span)]
            result += self.within(when, self._invoke(name, owner, arguments, term))
        self.path = before
        return result

    def _invoke(
        self, name: str, owner: list[Operand], arguments: list[Operand], term: Term
    ) -> Choices:
        owners = [value.head for each in owner for _, value in each.choices]
        is_member = bool(owners) and owners not in OWN
        helper = name and self._helper(name, is_member=is_member)
        is_spread = any(value.head == "spread" for each in arguments for _, value in each.choices)
        if helper and helper.kind == "function" and not (is_spread and len(helper.parts) > 2):
            return self._inline(helper, owner, arguments, term)
        if name == "extend" and owner and len(arguments) == 1:
            made = [value for _, value in arguments[0].choices]
            if len(made) == 1 and (items := self.found.items_of(made[0])):
                self.found.dissolve(made[0])
                return self._append(*owner, *items, term=term)
            spread = self.step("spread", term.span, [arguments[0]._replace(slot="")])
            return self._append(*owner, Operand("", spread, term.span), term=term)
        if name in ("append", "push") and (owner + arguments)[1:]:
            return self._append(*owner, *arguments, term=term)
        if name and self._is_running(self._helpers(name, is_member)):
            name = heads.ITSELF  # So that a recursive function may be renamed.
        result = self.step(f"{name}()", term.span, owner + arguments)
        if idioms.never_returns(name):
            self.path = NEVER
        return result

    def _append(self, whole: Operand, *items: Operand, term: Term) -> Choices:
        """Add to a list as its literal or a comprehension would have, and return the list."""
        given = [item._replace(slot="") for item in items]
        if any(value.head != heads.ITEMS for _, value in whole.choices):
            is_new = all(
                v.head in (heads.ITEMS, heads.CARRIED, UNDEFINED) for _, v in whole.choices
            )
            kept = [] if is_new else [whole._replace(slot=heads.OWNER)]
            self.step(heads.ITEMS, term.span, kept + given)
        added = [item._replace(choices=self.within(self.path, item.choices)) for item in given]
        for _, value in whole.choices:
            value.appended += added
        return whole.choices

    def _inline(
        self, function: Term, owner: list[Operand], given: list[Operand], call: Term
    ) -> Choices:
        named = {each.slot: each.choices for each in given}
        named |= {SELF: owner[0].choices} if owner else {}
        positional = [each.choices for each in given if each.slot.isdigit()]
        with self._reached_by(call):
            results = self._enter(function, positional, named)
        return [choice for each in results for choice in each.choices]

    def _function(self, term: Term) -> Choices:
        if term.name:  # It runs where it is called, or else it is a unit of its own.
            opening = term.span._replace(end=term.span.start + 1)
            shared = () if self._helpers(term.name, False) else terms.names_in(term)
            for name in sorted(self.names.keys() & shared):
                captured = Operand("", self.names[name], opening)
                self.found.use(Value(heads.CAPTURED, opening), captured, NEVER)
            for name in (
                (terms.assigned_in(term) - terms.declared_in(term)) & self.names.keys() & {*shared}
            ):
                held = [Operand("", self.names[name], opening)]
                self.names[name] = [(ALWAYS, Value(heads.CARRIED, opening, held, local=name))]
            return self.leaf(term.name, term.span)
        before = self.state()
        given = [self.leaf(f"${at}", term.span) for at in range(len(term.parts) - 1)]
        results = self._enter(term, given, {})
        # It may run later, or never.
        self.path, self.names, changed = before.path, before.names, self.names
        for name, now in changed.items():
            if now is not (was := before.names.get(name, now)):
                operands = [Operand("", each, term.span) for each in (was, now)]
                self.names[name] = [(ALWAYS, Value(heads.CARRIED, term.span, operands, local=name))]
        return self.step(heads.CALLBACK, term.span, map(_unless_null, results))

    def _enter(
        self, function: Term, positional: list[Choices], named: Mapping[str, Choices]
    ) -> list[Operand]:
        """Run a function's body, and return what it returns."""
        is_nested = any(running.span.contains(function.span) for running in self._functions)
        outer, returns, jumps = self.names, self._returns, self._jumps
        self.names = dict(outer) if is_nested else {SELF: named[SELF]} if SELF in named else {}
        self._returns, self._jumps = [], {}
        self._functions.append(function)
        body, *parameters = function.parts
        for at, name in enumerate(terms.parameter_names(function)):
            target = parameters[at]
            given = positional[at] if at < len(positional) else named.get(name)
            if target.name == "spread" and self.calls and target.parts:
                rest = (Operand("", each, target.span) for each in positional[at:])
                given = self.step(heads.ITEMS, target.span, rest)
            if target.kind == "default" and self.calls:
                given, target = given or self._eval(target.parts[1]), target.parts[0]
            self._bind(target, given or self.constant(UNDEFINED, target.span), target)
        self._eval(body)
        nothing = Operand("", self.constant(UNDEFINED, body.span), body.span)
        self._returns.append((self.state(), nothing))
        results = [r._replace(choices=self.within(s.path, r.choices)) for s, r in self._returns]
        self.merge(state for state, _ in self._returns)
        self._functions.pop()
        own = terms.declared_in(function)
        shared = {n: v for n, v in self.names.items() if is_nested and n in outer and n not in own}
        self.names, self._returns, self._jumps = outer | shared, returns, jumps
        return results

    # Control

    def _block(self, term: Term) -> Choices:
        result = self.constant(UNDEFINED, term.span)
        for each in term.parts:
            if each[:2] == ("block", "label") and not self.path:
                self.path = self._tests.unwritten("jumps", self.leaf("(label)", each.span))
            result = self._eval(each) if self.path else []
        return result

    def _if(self, term: Term) -> Choices:
        condition, then, otherwise = term.parts
        test = self._holds(condition)
        if not term.name:
            test = self._reopened(test, self.path, condition)
        last = then.parts[-1] if then.kind == "block" and then.parts[1:] else then
        for number in self.logic.variables(test) if last.kind == "exit" and last != then else ():
            # Whoever added the exit made the test govern all that follows.
            if (spans := self.found.tests[number].spans) and condition.span.contains(spans[0]):
                spans.append(last.span)
        return self.branch(test, lambda: self._eval(then), lambda: self._eval(otherwise))

    def _reopened(self, test: Condition, path: Condition, where: Term) -> Condition:
        """Return a test, or a new one if the path has answered it: what it reads has changed."""
        logic = self.logic
        if test in (ALWAYS, NEVER) or not path:
            return test
        # Code may well make sure of something twice, but a second call does more than that.
        has_call = any(each.kind == "call" for each in terms.walk(where))
        if not logic.both(path, test) or (has_call and not logic.without(path, test)):
            return self._tests.ask_again(test, where.span)
        return test

    def _exit(self, term: Term) -> Choices:
        given = term.parts[0]
        if term.name == "return":
            is_idle = given[:2] == ("operation", "await") and not self._tries
            result = self._operand("", given.parts[0] if is_idle else given)
            self._returns.append((self.state(), result._replace(span=term.span)))
        elif term.name == "raise":
            self.step(heads.RAISED, term.span, [_unless_null(self._operand("", given))])
        else:
            self._jumps.get(term.name, []).append(self.state())
        is_in_switch = term.name == "break" and "switch" in self._jumps
        if "continue" in self._jumps and term.name != "raise" and not is_in_switch:
            self._exits.append(LoopExit(term.name != "continue", self.path, term.span))
        self.path = NEVER
        return []

    def _loop(self, term: Term) -> Choices:
        target, collection, condition, body, *otherwise = term.parts
        rounds = (
            self._rounds(self._operand("", collection), collection) if collection.span.end else [[]]
        )
        start, jumps, broken, result = dict(self.names), self._jumps, list[RunState](), []
        carried = {
            name: Value(heads.CARRIED, term.span, [Operand("", start[name], term.span)], local=name)
            for name in sorted(self._assigned_in(term) & start.keys())
            if not rounds[1:]
        }
        self.names |= {name: [(ALWAYS, value)] for name, value in carried.items()}
        over, exits = frozenset(v.identity for each in rounds for _, v in each), self._exits
        place = sum(other == over for other, _ in self.found.loop_exits)
        self._exits = self.found.loop_exits[over, place] = []
        for elements in rounds:
            test = self.whenever(elements) if collection.span.end else ALWAYS
            self._bind(target, elements, target)
            test = self._holds(condition) if condition.span.end else test
            skipped = RunState(self.logic.without(self.path, test), dict(self.names))
            if condition.span.end:
                self._exits.append(LoopExit(True, skipped.path, condition.span))
            self.path, self._jumps = (
                self.logic.both(self.path, test),
                {"break": broken, "continue": []},
            )
            result += self._eval(body) if self.path else []
            self.merge([self.state(), skipped, *self._jumps["continue"]])
        self._jumps, self._exits = jumps, exits
        for each in otherwise if self.path else ():
            self._eval(each)
        self.merge([self.state(), *broken])
        for name, earlier in carried.items():
            now = self.names.get(name, [])
            later = [choice for choice in now if choice[1] is not earlier]
            if self.found.is_used(earlier):
                self.found.use(earlier, Operand("", later, term.span), ALWAYS)
            kept = (when for when, value in now if value is earlier)
            self.names[name] = later + self.within(self.logic.either(kept), start[name])
        return result

    def _assigned_in(self, loop: Term) -> set[str]:
        """Return the locals that a loop may assign, by itself or through a closure."""
        inner = (each for own in self._functions[-1:] for each in terms.walk(own.parts[0]))
        closures = (each for each in inner if each.kind == "function")
        shared = (terms.assigned_in(each) - terms.declared_in(each) for each in closures)
        return terms.assigned_in(loop).union(*shared)

    def _switch(self, term: Term) -> Choices:
        subject, *cases = term.parts
        self.names[SUBJECT] = self._eval(subject)
        before, jumps, logic = self.state(), self._jumps, self.logic
        tests = [logic.either(map(self._holds, case.parts[1:])) for case in cases]
        ends = list[RunState]()
        self.path, self._jumps = NEVER, jumps | {"break": ends, "switch": []}
        taken, unmatched, result = NEVER, logic.negate(logic.either(tests)), []
        for case, test in zip(cases, tests, strict=True):
            own = unmatched
            if case.parts[1:]:
                left = logic.without(before.path, taken)
                own = logic.without(self._reopened(test, left, case.parts[1]), taken)
            taken = logic.either((taken, own))
            self.merge([self.state(), before._replace(path=logic.both(before.path, own))])
            result += self.within(own, self._eval(case.parts[0]))
            if not (term.name or case.span.text.rstrip().endswith("fallthrough")):
                ends.append(self.state())
                self.path = NEVER
        self.merge([self.state(), *ends, before._replace(path=logic.without(before.path, taken))])
        self._jumps = jumps
        return result

    def _try(self, term: Term) -> Choices:
        body, success, always, *catches = term.parts
        before, logic = self.state(), self.logic
        called = sorted(each.parts[0].name for each in terms.walk(body) if each.kind == "call")
        tried = [(ALWAYS, Value(heads.TRIED, body.span, is_constant=True, local=" ".join(called)))]
        tests = [
            logic.either(
                self._tests.compare("throws", [self._eval(t), tried], t.span)
                for t in each.parts[2:]
            )
            for each in catches
        ]
        self.path, self._tries = logic.without(before.path, logic.either(tests)), self._tries + 1
        result = self.within(self.path, self._eval(body))
        self._tries -= 1
        self._eval(success)
        ends = [self.state()]
        for catch, test in zip(catches, tests, strict=True):
            self.path, self.names = logic.both(before.path, test), ends[0].names | before.names
            result += self.within(test, self._catch(catch))
            ends.append(self.state())
        self.merge(ends)
        if always.span.end:
            after, self.path, count = self.path, before.path, len(self.found.steps)
            self._eval(always)
            last = [(ALWAYS, step) for step in self.found.steps[count:][-1:]]
            self.step(heads.FINALLY, always.span, [Operand("0", last, always.span)])
            self.path = logic.both(self.path, after)
        return result

    def _catch(self, term: Term) -> Choices:
        """Run a handler. It stands alone where it is a region of a long function."""
        self._bind(term.parts[0], self.leaf("(error)", term.span), term)
        return self._eval(term.parts[1])


def _unless_null(operand: Operand) -> Operand:
    """Drop the choices that are nothing, since to return that is the same as to return."""
    kept = [choice for choice in operand.choices if choice[1].head not in (NULL, UNDEFINED)]
    return operand._replace(choices=kept)
