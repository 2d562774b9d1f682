"""Symbolic evaluation of expressions and assignments, in which a local gives way to its value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic import small_language as terms
from greplica_git.code.logic.behaviour import Choices, Operand, SharedLogic, Value
from greplica_git.code.logic.boolean import ALWAYS, NEVER, Condition, TooComplex
from greplica_git.code.logic.branch_tests import ConditionBuilder
from greplica_git.code.logic.machine import SymbolicMachine
from greplica_git.code.logic.small_language import FALSE, SELF, UNDEFINED, Term

_MAX_STEPS, _MAX_HELPER_DEPTH, _MAX_UNROLLED = 20_000, 3, 12
_MAX_SUMMANDS = 30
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
OWN = ([SELF], ["cls"])

Helpers = Callable[[str, bool], Term | None]  # By name, and by whether it is another's member.


class ExpressionEvaluator(SymbolicMachine):
    """Evaluates each term by the method that is named after its kind.

    `helpers` gives the functions and constants that count as a part of the unit.
    """

    def __init__(self, logic: SharedLogic, helpers: Helpers, language: str) -> None:
        super().__init__(logic)
        self._helpers, self._language = helpers, language
        self._tests = ConditionBuilder(self, language)
        self._outer: set[str] = set()  # Declared `global` or `nonlocal`.
        self._functions: list[Term] = []  # Those that are running.
        self._steps = 0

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

    def _constant(self, term: Term) -> Choices:
        if terms.is_prose(term.name):
            return [(ALWAYS, Value(heads.MESSAGE, term.span, is_constant=True, local=term.name))]
        return self.constant(term.name, term.span)

    def _name(self, term: Term) -> Choices:
        if term.name in self.names:
            return self.names[term.name]
        return self._helper_value(term) or self.leaf(term.name, term.span)

    def _member(self, term: Term) -> Choices:
        owner = self._operand(heads.OWNER, term.parts[0])
        is_own = [value.head for _, value in owner.choices] in OWN
        return (is_own and self._helper_value(term)) or self._part(owner, term.name, term)

    def _part(self, whole: Operand, key: str, term: Term) -> Choices:
        """Return a member or a numbered element, or what this code has put there."""
        stored = self.names.get(_field(whole, key), [])
        # A constant is mostly a flag or a count, which other code will have changed.
        constants = sorted(value.head for _, value in stored if value.is_constant)
        if stored and not constants:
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
        read[0][1].local = " ".join(constants)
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
            case "address", (local,):
                held = self._eval(local)
                if local.name in self.names and any(value.is_constant for _, value in held):
                    # What is given its address fills it in.
                    filled = Value(heads.CARRIED, term.span, [Operand("", held, term.span)])
                    filled.local = local.name
                    self.names[local.name] = [(ALWAYS, filled)]
                return held
            case "outer", _:
                self._outer.update(part.name for part in parts)
                return []
            case "record", _:
                parts = tuple(map(terms.as_entry, parts))
        operands = self._operands(name, parts)
        if name in ("+", ".") and all(
            v.head == heads.MESSAGE for o in operands for _, v in o.choices
        ):
            return self.constant(heads.MESSAGE, term.span)
        if name in ("+", "text"):  # `a + b + c` is one sum, however it is bracketed.
            operands = [inner for each in operands for inner in self._summands(each)]
        return self.step(_HEADS.get(name, name), term.span, operands)

    def _summands(self, operand: Operand) -> Iterator[Operand]:
        if sum(len(value.operands) for _, value in operand.choices) > _MAX_SUMMANDS:
            yield operand  # A total that many branches add to would double with each.
            return
        others = [(when, value) for when, value in operand.choices if value.head != "+"]
        yield from [operand._replace(choices=others)] if others else []
        for when, value in operand.choices:
            for each in self.found.dissolve(value) if value.head == "+" else ():
                yield each._replace(choices=self.within(when, each.choices))

    def _search(self, name: str, whole: Operand, term: Term) -> Choices:
        """Return whether `any` or `all` of a collection's elements are true, or its `first`."""
        self.found.searches = True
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
        return [self.within(self._tests.has_elements(whole.choices), element)]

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

    # Names

    def _assign(self, term: Term) -> Choices:
        target, given = term.parts
        if given.kind == "function" and target.kind == "name" and self._functions:
            return self._eval(given._replace(name=target.name))
        value = self._eval(given)
        self._bind(target, value, term, is_local=bool(term.name))
        return value

    def _default(self, term: Term) -> Choices:
        return self._eval(term.parts[1])

    def _bind(self, target: Term, value: Choices, whole: Term, *, is_local: bool = True) -> None:
        name, parts, given = target.name, target.parts, Operand("", value, whole.span)
        if target.kind == "name":
            is_own = (
                (is_local and bool(self._functions))
                or name in self.names
                or name.startswith(("_", "("))
            )
            if is_own and name not in self._outer and not name.startswith("@"):
                self.names[name] = value
            else:
                self.step(f"{name} =", whole.span, [given])
        elif target.kind == "default":
            fallback = self._operand("default", parts[1])
            for _, held in value:
                self.found.use(Value(held.head, target.span), fallback, NEVER)
            self._bind(parts[0], value, target, is_local=is_local)
        elif target.kind == "member" or (
            name == "[]" and parts[1:] and parts[1].kind == "constant"
        ):
            key = name if target.kind == "member" else parts[1].name.lstrip('"')
            owner = self._operand(heads.OWNER, parts[0])
            # To store what a field holds already is to do nothing.
            same = Value(f".{key}", whole.span, [owner]).identity
            changed = [choice for choice in value if choice[1].identity != same]
            stored = self.step(
                f".{key} =", whole.span, [owner, given._replace(choices=changed or value)]
            )
            stored[0][1].ran = self.logic.both(self.path, self.whenever(changed or value))
            self.names[_field(owner, key)] = value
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

    def _helper(self, name: str, *, is_member: bool) -> Term | None:
        if len(self.calls) >= _MAX_HELPER_DEPTH or not (found := self._helpers(name, is_member)):
            return None
        if self._is_running(found):
            return None
        self.found.inlined[found.span] = found
        return found

    def _is_running(self, function: Term | None) -> bool:
        return any(function and function.span == running.span for running in self._functions)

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


def _field(owner: Operand, key: str) -> str:
    """Return the name under which the value last stored in a field is kept."""
    return f".{key} {sorted(value.identity for _, value in owner.choices)}"
