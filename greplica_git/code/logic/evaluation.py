"""Symbolic evaluation of terms: all paths at once, and each loop's body a single time.

Locals and helpers give way to their values, and branches to conditions. So what is recorded is the
same after a rename, an extraction, an early return, or an `if` that is turned about.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic import idioms, terms
from greplica_git.code.logic.behaviour import Behaviour, Choices, Operand, SharedLogic, Value
from greplica_git.code.logic.boolean import ALWAYS, NEVER, Condition, TooComplex
from greplica_git.code.logic.branch_tests import TestRecorder
from greplica_git.code.logic.machine import RunState, SymbolicMachine
from greplica_git.code.logic.terms import FALSE, NULL, SELF, SUBJECT, UNDEFINED, Term

_MAX_STEPS, _MAX_HELPER_DEPTH, _MAX_UNROLLED = 30_000, 4, 12
# Words for people, and version numbers, change without anything being lost.
_PROSE = re.compile(r"[A-Za-z']{2,}[,.:]? [A-Za-z']{2,}|^.v?\d+\.\d+\.\d")
_UNORDERED = (
    "list",
    "set",
    "text",
    "+",
    "*",
    "|",
    "&",
    "^",
    "await",
    "spread",
    "with",
    "min",
    "max",
)
_HEADS = {
    "list": heads.ITEMS,
    "set": heads.ITEMS,
    "text": "+",
    "declare": heads.TYPED,
    "defer_statement": heads.FINALLY,
}
_OWN = ([SELF], ["cls"])

Helpers = Callable[[str, bool], Term | None]  # By name, and by whether it is another's member.


class Evaluator(SymbolicMachine):
    """Runs one unit. `helpers` gives the functions and constants that count as a part of it."""

    def __init__(self, logic: SharedLogic, helpers: Helpers, language: str) -> None:
        super().__init__(logic)
        self._helpers, self._language = helpers, language
        self._tests = TestRecorder(self, language)
        self._outer: set[str] = set()  # Declared `global` or `nonlocal`.
        self._jumps: dict[str, list[RunState]] = {}  # Where `break` and `continue` were met.
        self._returns: list[tuple[RunState, Operand]] = []
        self._functions: list[Term] = []  # Those that are running.
        self._tries = self._steps = 0

    def run(self, unit: Term, renamed: Mapping[str, str]) -> Behaviour:
        """Return what a unit does. `renamed` gives some parameters the names that they had."""
        if unit.kind == "function":
            names = (renamed.get(name, name) for name in terms.parameter_names(unit))
            results = self._enter(unit, [self.leaf(f"${name}", unit.span) for name in names], {})
        else:
            results = [self._operand("", unit)][: unit.kind != "block"]
        for result in results:
            self.found.use(Value(heads.RETURNED, result.span), _unless_null(result), ALWAYS)
        self.found.finish()
        return self.found

    def _eval(self, term: Term) -> Choices:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooComplex
        run: Callable[[Term], Choices] = getattr(self, f"_{term.kind}")
        return run(term)

    def _operand(self, slot: str, term: Term) -> Operand:
        if term.kind == "named":
            return Operand(term.name, self._eval(term.parts[0]), term.span)
        return Operand(slot, self._eval(term), term.span)

    def _operands(self, name: str, given: tuple[Term, ...]) -> list[Operand]:
        return [self._operand("" if name in _UNORDERED else str(n), t) for n, t in enumerate(given)]

    def _holds(self, term: Term) -> Condition:
        return self._tests.compare("truthy", [self._eval(term)], term.span)

    # Values

    def _constant(self, term: Term) -> Choices:
        is_prose = term.name.startswith('"') and _PROSE.search(term.name)
        return self.constant(heads.MESSAGE if is_prose else term.name, term.span)

    def _name(self, term: Term) -> Choices:
        if term.name in self.names:
            return self.names[term.name]
        return self._helper_value(term) or self.leaf(term.name, term.span)

    def _member(self, term: Term) -> Choices:
        owner = self._operand(heads.OWNER, term.parts[0])
        is_own = [value.head for _, value in owner.choices] in _OWN
        return (is_own and self._helper_value(term)) or self._part(owner, term.name, term)

    def _part(self, whole: Operand, key: str, term: Term) -> Choices:
        """Return a member or a numbered element, or what this code has put there."""
        if stored := self.names.get(_field(whole, key)):
            return stored
        found, others = [], []
        for when, value in whole.choices:
            own = [each for each in value.operands if each.slot == key]
            if own and value.head in ("record", "tuple"):
                found += self.within(when, own[-1].choices)
                self.found.dissolve(value)
            else:
                others.append((when, value))
        if not others:
            return found
        read = self.step(f".{key}", term.span, [whole._replace(slot=heads.OWNER, choices=others)])
        return found + self.within(self.whenever(others), read) if found else read

    def _named(self, term: Term) -> Choices:
        return self.step("record", term.span, [self._operand("", term)])

    def _operation(self, term: Term) -> Choices:
        name, parts = term.name, term.parts
        match name, parts:
            case "[]", (whole, key) if key.kind == "constant":
                return self._part(self._operand("", whole), key.name.lstrip('"'), term)
            case "comprehension", (loop,):
                return self.step(heads.ITEMS, term.span, [self._operand("", loop)])
            case "collect", (item,):
                return self.within(self.path, self._eval(item))
            case "any" | "all" | "first", (whole,):
                return self._search(name, self._operand("", whole), term)
            case "entry", (key, value):
                given = self._operand("key", key), self._operand("", value)
                self.step("[] =", term.span, given)
                return []
            case "outer", _:
                self._outer.update(part.name for part in parts)
                return []
            case "record", _:
                parts = tuple(map(terms.as_entry, parts))
        operands = self._operands(name, parts)
        if name in ("+", "text"):  # `a + b + c` is one sum, however it is bracketed.
            operands = [inner for each in operands for inner in self._summands(each)]
        return self.step(_HEADS.get(name, name), term.span, operands)

    def _summands(self, operand: Operand) -> Iterator[Operand]:
        others = [(when, value) for when, value in operand.choices if value.head != "+"]
        yield from [operand._replace(choices=others)] if others else []
        for when, value in operand.choices:
            for each in self.found.dissolve(value) if value.head == "+" else ():
                yield each._replace(choices=self.within(when, each.choices))

    def _search(self, name: str, whole: Operand, term: Term) -> Choices:
        """Return whether `any` or `all` of a collection's elements are true, or its `first`."""
        self._stop(term)
        elements = [choice for each in self._rounds(whole, term) for choice in each]
        if name == "first":
            missing = self.logic.negate(self.whenever(elements))
            return elements + self.within(missing, self.constant(UNDEFINED, term.span))
        tests = (
            (when, self._tests.compare("truthy", [[(ALWAYS, v)]], term.span))
            for when, v in elements
        )
        if name == "any":
            return self.boolean(
                self.logic.either(self.logic.both(*test) for test in tests), term.span
            )
        failure = self.logic.either(self.logic.without(*test) for test in tests)
        return self.boolean(self.logic.negate(failure), term.span)

    def _compare(self, term: Term) -> Choices:
        operands = [self._eval(part) for part in term.parts]
        return self.boolean(self._tests.compare(term.name, operands, term.span), term.span)

    def _not(self, term: Term) -> Choices:
        return self.boolean(self.logic.negate(self._holds(term.parts[0])), term.span)

    def _and(self, term: Term) -> Choices:
        first, later = term.parts[0], term._replace(parts=term.parts[1:])
        if not later.parts:
            return self._eval(first)
        no = self.constant(FALSE, first.span)
        return self.branch(self._holds(first), lambda: self._and(later), lambda: no)

    def _or(self, term: Term) -> Choices:
        first, later = term.parts[0], term._replace(parts=term.parts[1:])
        value = self._eval(first)
        if not later.parts:
            return value
        holds = self._tests.compare("truthy", [value], first.span)
        return self.branch(holds, lambda: value, lambda: self._or(later))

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
        helper = name and self._helper(name, is_member=bool(owners) and owners not in _OWN)
        is_spread = any(value.head == "spread" for each in arguments for _, value in each.choices)
        if helper and helper.kind == "function" and not (is_spread and len(helper.parts) > 2):
            return self._inline(helper, owner, arguments, term)
        if name == "extend" and owner and len(arguments) == 1:
            spread = self.step("spread", term.span, [arguments[0]._replace(slot="")])
            return self._append(*owner, Operand("", spread, term.span), term=term)
        if name in ("append", "push") and (owner + arguments)[1:]:
            return self._append(*owner, *arguments, term=term)
        return self.step(f"{name}()", term.span, owner + arguments)

    def _append(self, whole: Operand, *items: Operand, term: Term) -> Choices:
        """Add to a list as its literal or a comprehension would have, and return the list."""
        is_new = all(v.head in (heads.ITEMS, heads.CARRIED, UNDEFINED) for _, v in whole.choices)
        kept = [] if is_new else [whole._replace(slot=heads.OWNER)]
        self.step(heads.ITEMS, term.span, kept + [item._replace(slot="") for item in items])
        for _, value in whole.choices:
            value.appended += (
                item._replace(choices=self.within(self.path, item.choices)) for item in items
            )
        return whole.choices

    def _helper(self, name: str, *, is_member: bool) -> Term | None:
        if len(self.calls) >= _MAX_HELPER_DEPTH or not (found := self._helpers(name, is_member)):
            return None
        if any(found.span == running.span for running in self._functions):
            return None
        self.found.inlined.append(found.span)
        return found

    def _helper_value(self, use: Term) -> Choices:
        if (helper := self._helper(use.name, is_member=False)) is None:
            return []
        with self._reached_by(use):
            return self._eval(helper._replace(name="") if helper.kind == "function" else helper)

    @contextmanager
    def _reached_by(self, use: Term) -> Iterator[None]:
        self.calls = (*self.calls, use.span)
        yield
        self.calls = self.calls[:-1]

    def _inline(
        self, function: Term, owner: list[Operand], given: list[Operand], call: Term
    ) -> Choices:
        named = {each.slot: each.choices for each in given}
        named |= {SELF: each.choices for each in owner}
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
        self._returns.append(
            (self.state(), Operand("", self.constant(UNDEFINED, body.span), body.span))
        )
        results = [r._replace(choices=self.within(s.path, r.choices)) for s, r in self._returns]
        self.merge(state for state, _ in self._returns)
        self._functions.pop()
        own = terms.declared_in(function)
        shared = {n: v for n, v in self.names.items() if is_nested and n in outer and n not in own}
        self.names, self._returns, self._jumps = outer | shared, returns, jumps
        return results

    # Names

    def _assign(self, term: Term) -> Choices:
        target, given = term.parts
        if given.kind == "function" and target.kind == "name" and self._functions:
            return self._function(given._replace(name=target.name))
        value = self._eval(given)
        self._bind(target, value, term, is_local=bool(term.name))
        return value

    def _default(self, term: Term) -> Choices:
        return self._eval(term.parts[1])

    def _bind(self, target: Term, value: Choices, whole: Term, *, is_local: bool = True) -> None:
        name, parts, given = target.name, target.parts, Operand("", value, whole.span)
        if target.kind == "name":
            is_own = (is_local and bool(self._functions)) or name in self.names or name[0] in "_("
            if is_own and name not in self._outer and not name.startswith("@"):
                self.names[name] = value
            else:
                self.step(f"{name} =", whole.span, [given])
        elif target.kind == "default":
            fallback = self._operand("default", parts[1])
            for _, each in value:
                self.found.use(Value(each.head, target.span), fallback, NEVER)
            self._bind(parts[0], value, target, is_local=is_local)
        elif target.kind == "member" or (name == "[]" and parts[-1].kind == "constant"):
            key = name if target.kind == "member" else parts[-1].name.lstrip('"')
            owner = self._operand(heads.OWNER, parts[0])
            self.step(f".{key} =", whole.span, [owner, given])
            # A constant is mostly a flag or a count, which other code will have changed.
            is_kept = not any(each.is_constant for _, each in value)
            self.names[_field(owner, key)] = value if is_kept else []
        elif name in ("tuple", "list", "record"):
            for at, each in enumerate(map(terms.as_entry, parts) if name == "record" else parts):
                key, inner = (each.name, each.parts[0]) if each.kind == "named" else (str(at), each)
                if inner[:2] != ("name", "_"):
                    self._bind(inner, self._part(given, key, each), whole, is_local=is_local)
        elif name == "[]" or not is_local:
            slots = (heads.OWNER, *["key"] * len(parts))
            self.step(f"{name} =", whole.span, [*map(self._operand, slots, parts), given])
        else:  # A pattern, whose first part is its constructor.
            for each in parts[len(parts) > 1 :]:
                self._bind(each, value, whole)

    # Control

    def _block(self, term: Term) -> Choices:
        result = self.constant(UNDEFINED, term.span)
        for each in term.parts:
            result = self._eval(each) if self.path else []
        return result

    def _if(self, term: Term) -> Choices:
        condition, then, otherwise = term.parts
        test = self._holds(condition)
        if test and not self.logic.both(self.path, test) and not term.name:
            test = self._tests.ask_again(test, condition.span)
        return self.branch(test, lambda: self._eval(then), lambda: self._eval(otherwise))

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
        if "continue" in self._jumps and term.name in ("return", "break") and not is_in_switch:
            self._stop(term)
        self.path = NEVER
        return []

    def _stop(self, term: Term) -> None:
        """Record that a loop can end early, which one run of its body would not show."""
        stop = Operand("", self.leaf(heads.STOPPED, term.span), term.span)
        self.found.use(Value(heads.DONE, term.span, calls=self.calls), stop, NEVER)

    def _rounds(self, whole: Operand, term: Term) -> list[Choices]:
        """Return each element of a short literal, or else one that stands for them all."""
        if len(whole.choices) == 1 and (value := whole.choices[0][1]).operands:
            if 0 < len(items := self.found.items_of(value)) <= _MAX_UNROLLED:
                return [item.choices for item in self.found.dissolve(value) and items]
            if value.head == "enumerate()" and len(inputs := self.found.dissolve(value)) == 1:
                index = Operand("0", self.leaf("(index)", term.span), term.span)
                return [
                    [
                        (
                            self.whenever(each),
                            Value("tuple", term.span, [index, Operand("1", each, term.span)]),
                        )
                    ]
                    for each in self._rounds(inputs[0], term)
                ]
        element = self.step(heads.ELEMENT, term.span, [whole._replace(slot=heads.OWNER)])
        return [self.within(self._tests.has_elements(whole.choices, term.span), element)]

    def _loop(self, term: Term) -> Choices:
        target, collection, condition, body = term.parts
        rounds = (
            self._rounds(self._operand("", collection), collection) if collection.span.end else [[]]
        )
        start, jumps, broken, result = dict(self.names), self._jumps, list[RunState](), []
        carried = {
            name: Value(heads.CARRIED, term.span, [Operand("", start[name], term.span)], local=name)
            for name in sorted(terms.assigned_in(term) & start.keys())
            if not rounds[1:]
        }
        self.names |= {name: [(ALWAYS, value)] for name, value in carried.items()}
        for elements in rounds:
            test = self.whenever(elements) if collection.span.end else ALWAYS
            self._bind(target, elements, target)
            test = self._holds(condition) if condition.span.end else test
            skipped = RunState(self.logic.without(self.path, test), dict(self.names))
            self.path, self._jumps = (
                self.logic.both(self.path, test),
                {"break": broken, "continue": []},
            )
            result += self._eval(body) if self.path else []
            self.merge([self.state(), skipped, *self._jumps["continue"]])
        self.merge([self.state(), *broken])
        self._jumps = jumps
        for name, earlier in carried.items():
            now = self.names.get(name, [])
            later = [choice for choice in now if choice[1] is not earlier]
            if self.found.is_used(earlier):
                self.found.use(earlier, Operand("", later, term.span), ALWAYS)
            kept = (when for when, value in now if value is earlier)
            self.names[name] = later + self.within(self.logic.either(kept), start[name])
        return result

    def _switch(self, term: Term) -> Choices:
        subject, *cases = term.parts
        self.names[SUBJECT] = self._eval(subject)
        before, jumps, logic = self.state(), self._jumps, self.logic
        tests = [logic.either(map(self._holds, case.parts[1:])) for case in cases]
        ends = list[RunState]()
        self.path, self._jumps = NEVER, jumps | {"break": ends, "switch": []}
        taken, unmatched, result = NEVER, logic.negate(logic.either(tests)), []
        for case, test in zip(cases, tests, strict=True):
            own = logic.without(test, taken) if case.parts[1:] else unmatched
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
        tests = [
            logic.either(
                self._tests.compare("throws", [self._eval(t)], t.span) for t in each.parts[2:]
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
            self._bind(catch.parts[0], self.leaf("(error)", catch.span), catch)
            result += self.within(test, self._eval(catch.parts[1]))
            ends.append(self.state())
        self.merge(ends)
        if always.span.end:
            after, self.path, count = self.path, before.path, len(self.found.steps)
            self._eval(always)
            last = [(ALWAYS, step) for step in self.found.steps[count:][-1:]]
            self.step(heads.FINALLY, always.span, [Operand("0", last, always.span)])
            self.path = logic.both(self.path, after)
        return result


def _field(owner: Operand, key: str) -> str:
    """Return the name under which the value last stored in a field is kept."""
    return f".{key} {sorted(value.identity for _, value in owner.choices)}"


def _unless_null(operand: Operand) -> Operand:
    """Drop the choices that are nothing, since to return that is the same as to return."""
    kept = [choice for choice in operand.choices if choice[1].head not in (NULL, UNDEFINED)]
    return operand._replace(choices=kept)
