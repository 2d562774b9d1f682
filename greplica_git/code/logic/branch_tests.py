"""The tests that code makes, each in one spelling, and what is known of them together."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import permutations, product

from greplica_git.code.logic import behaviour as heads
from greplica_git.code.logic.behaviour import BranchTest, Choices, Operand, Value
from greplica_git.code.logic.boolean import ALWAYS, NEVER, BooleanSpace, Condition
from greplica_git.code.logic.machine import SymbolicMachine
from greplica_git.code.logic.small_language import FALSE, NULL, UNDEFINED, SourceSpan

_FALSY = (FALSE, NULL, UNDEFINED, "0", '"')
_NOTHING = (NULL, UNDEFINED)
_NEVER_NOTHING = ("+", "-", "min()", "max()", "record", "tuple", heads.ITEMS, ".length", "slice")
_MAX_COMBINATIONS = 16


class ConditionBuilder:
    """Turns values into conditions, and records in a behaviour each test that this takes."""

    def __init__(self, machine: SymbolicMachine, language: str) -> None:
        self._machine, self._logic, self._found = machine, machine.logic, machine.found
        self._repeats: Counter[Condition] = Counter()
        self._nonempty = "truthy" if language == "python" else "nonempty"

    def compare(self, operator: str, operands: list[Choices], span: SourceSpan) -> Condition:
        """Return when a test holds, over all that its operands may be."""
        if operands[1:] and len(operands[0]) * len(operands[1]) > _MAX_COMBINATIONS:
            merged = (Value(heads.EITHER, span, [Operand("", each, span)]) for each in operands)
            operands = [[(ALWAYS, value)] for value in merged]
        cases = []
        for chosen in product(*operands):
            if when := self._logic.both(*(condition for condition, _ in chosen)):
                values = tuple(value for _, value in chosen)
                cases.append(self._logic.both(when, self._decide(operator, values, span)))
        return self._logic.either(cases)

    def has_elements(self, choices: Choices) -> Condition:
        """Return when a loop has something to run over."""
        return self.unwritten(self._nonempty, choices)

    def unwritten(self, operator: str, choices: Choices) -> Condition:
        """Return when a test that nobody wrote holds."""
        cases = []
        for when, value in choices:
            number = self._logic.number(operator, (value,))
            self._found.tests.setdefault(number, BranchTest(operator, (value,), []))
            cases.append(self._logic.both(when, self._logic.variable(number)))
        return self._logic.either(cases)

    def ask_again(self, answered: Condition, span: SourceSpan) -> Condition:
        """Return a new test in place of one that was answered: what it reads must have changed."""
        logic, numbers = self._logic, sorted(self._logic.variables(answered))
        if not logic.both(answered, *map(logic.variable, numbers)):
            return logic.negate(self.ask_again(logic.negate(answered), span))
        earlier = [self._found.tests[number] for number in numbers]
        values = tuple(value for test in earlier for value in test.operands)
        self._repeats[answered] += 1
        return self._ask("again" + "+" * (self._repeats[answered] - 1), values, span)

    def _ask(self, operator: str, values: tuple[Value, ...], span: SourceSpan) -> Condition:
        """Record a test that only running the code could answer, and return its variable."""
        number, calls = self._logic.number(operator, values), self._machine.calls
        test = self._found.tests.setdefault(number, BranchTest(operator, values, []))
        test.spans.extend(each for each in (span, *calls) if each not in test.spans)
        for value in values:
            if not value.is_constant:
                asked = Operand("", [(ALWAYS, value)], span)
                self._found.use(Value(heads.TESTED, span, calls=calls), asked, NEVER)
        return self._logic.variable(number)

    def _decide(self, operator: str, values: tuple[Value, ...], span: SourceSpan) -> Condition:
        """Answer a test of constants, respell one that has a plainer form, and ask any other."""
        negate, dissolve, left, right = (
            self._logic.negate,
            self._found.dissolve,
            values[0],
            values[-1],
        )

        def of(operator: str, *operands: Value | Choices) -> Condition:
            choices = [[(ALWAYS, each)] if isinstance(each, Value) else each for each in operands]
            return self.compare(operator, choices, span)

        def above(bound: int) -> Choices:
            return self._machine.constant(str(bound + 1), right.span)

        match operator, left.head, right.head:
            case "truthy" | "nonempty", _, _ if left.is_constant:
                return NEVER if left.head in _FALSY else ALWAYS
            case "present", _, _ if left.is_constant:
                return NEVER if left.head in _NOTHING else ALWAYS
            case "truthy", ".length", _:
                return of(self._nonempty, dissolve(left)[0].choices)
            case "in" | "instance" | "starts" | "ends", _, _ if items := self._items(right):
                each_test = "==" if operator == "in" else operator
                return self._logic.either(of(each_test, left, each.choices) for each in items)
            case "==", _, _ if left.is_constant and right.is_constant:
                is_same = left.head == right.head or {left.head, right.head} <= {*_NOTHING}
                return ALWAYS if is_same else NEVER
            case "==", _, _ if _fixedness(left) > _fixedness(right):
                return of("==", right, left)
            case "==", _, "null" | "undefined" if left.head in _NEVER_NOTHING:
                return NEVER
            case "==", "&" | "%", "0":
                return negate(of("truthy", left))
            case "==", _, '"':
                return negate(of(self._nonempty, left))
            case ("==", _, "-1") | ("==", ".length", "0"):
                return of("<", left, above(int(right.head)))
            case "==", ".0" | ".-1", _ if right.is_constant and (sign := _sign(right)):
                edge = self._machine.constant(f'"{sign}', right.span)
                return of(
                    "starts" if left.head == ".0" else "ends", dissolve(left)[0].choices, edge
                )
            case "<", _, _ if (bound := _integer(left)) is not None and not right.is_constant:
                return negate(of("<", right, above(bound)))
            case "<", "-", _ if base := self._beside_one(left):
                return negate(of("<", right, base))
            case "<", _, "+" if base := self._beside_one(right):
                return negate(of("<", base, left))
            case "<", ".length", "1":
                return negate(of("truthy", left))
            case "<", "indexOf()", "0" if len(left.operands) == 2:
                whole, part = dissolve(left)
                return negate(of("in", part.choices, whole.choices))
        return self._ask(operator, values, span)

    def _beside_one(self, value: Value) -> Choices:
        """Return the `x` of `x + 1` or `x - 1`, for a comparison that can do without the 1."""
        if [[each.head for _, each in one.choices] for one in value.operands][1:] != [["1"]]:
            return []
        return self._found.dissolve(value)[0].choices

    def _items(self, value: Value) -> list[Operand]:
        """Return the items of a collection that is written out, or else none."""
        inputs = [each for _, each in value.inputs()]
        if value.head in ("Set()", "set()", "frozenset()") and len(inputs) == 1:
            items = self._items(inputs[0])
        else:
            items = value.operands if value.head == "|" else self._found.items_of(value)
        if not items or any(each.choices[0][0] != ALWAYS for each in items if each.choices):
            return []
        self._found.dissolve(value)
        return items


def possible_answers(logic: BooleanSpace, tests: Mapping[int, BranchTest]) -> Condition:
    """Return the condition that rules out answers to these tests which contradict each other."""

    def answer(number: int, is_yes: bool) -> Condition:
        return logic.variable(number) if is_yes else logic.negate(logic.variable(number))

    ruled_out = [
        logic.both(logic.variable(one), answer(other, is_yes))
        for one, other in permutations(sorted(tests), 2)
        for is_yes in _ruled_out_by(tests[one], tests[other])
    ]
    compared: dict[frozenset[int], list[int]] = {}
    for number, test in tests.items():
        if test.operator in ("<", "=="):
            compared.setdefault(frozenset(v.identity for v in test.operands), []).append(number)
    # Two values are less, equal or greater.
    ruled_out += (logic.both(*(answer(n, False) for n in ns)) for ns in compared.values() if ns[2:])
    return logic.negate(logic.either(ruled_out))


def protects(one: BranchTest, other: BranchTest) -> bool:
    """Return whether a test is for a value's absence, on which the other would fail."""
    is_absence = one.operator in ("truthy", "present") or one.operands[-1].head in _NOTHING
    is_same = one.operands[0].identity == other.operands[0].identity
    return is_absence and is_same and other.operator in ("starts", "ends", "<")


def _ruled_out_by(one: BranchTest, other: BranchTest) -> Iterator[bool]:
    """Yield the answer that `other` cannot have when `one` holds, if there is such."""
    kinds, value, second = (one.operator, other.operator), one.operands[-1], other.operands[-1]
    ours, theirs = ([each.identity for each in test.operands] for test in (one, other))
    bound, other_bound = _integer(value), _integer(second)
    if set(kinds) <= {"<", "=="} and set(ours) == set(theirs):
        yield True
    elif ours[0] != theirs[0] or any(kind.startswith("again") for kind in kinds):
        return
    elif set(kinds) <= {"<", "=="} and kinds[1] == "<":
        if (
            bound is not None
            and other_bound is not None
            and (kinds[0] == "==" or bound < other_bound)
        ):
            yield bound >= other_bound
    elif kinds[0] == kinds[1]:
        # A text may well start with both `a` and `ab`.
        overlaps = kinds[0] != "==" and (
            value.head[1:] in second.head or second.head[1:] in value.head
        )
        yield from [True] * (kinds[0] in ("==", "starts", "ends", "instance") and not overlaps)
    elif kinds[0] == "==" and value.head in _NOTHING and kinds[1] != "in":
        yield True
    elif kinds[1] in ("truthy", "present", "nonempty") and kinds[0] not in ("in", "<", "present"):
        if kinds[0] == "==" and value.is_constant:
            yield value.head in _FALSY and kinds[1] != "present"
        elif kinds[0] != "==" and kinds not in (("truthy", "nonempty"), ("instance", "nonempty")):
            yield False


def _fixedness(value: Value) -> tuple[bool, bool, str]:
    """Return a sort key that puts a constant last, or else a name in capitals such as `RED`."""
    return value.is_constant, value.head.lstrip(".")[:1].isupper(), value.head


def _sign(value: Value) -> str:
    """Return the punctuation mark that a constant is, as a string or a character, or else ""."""
    found = re.fullmatch(r"""(["'])([^\w\\])\1""", value.span.text)
    return found[2] if found else ""


def _integer(value: Value) -> int | None:
    return int(value.head) if re.fullmatch(r"-?\d{1,18}", value.head) else None
