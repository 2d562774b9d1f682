"""Calls of standard libraries that are only other ways to write plain code."""

import re

from greplica_git.code.logic.small_language import NULL, Term
from greplica_git.text.words import word_set

_ITEM, _INDEX = "(item)", "(index)"
# Calls that test their first operand, by the name that all their spellings share.
_TESTS = {
    spelling: name
    for name, spellings in {
        "instance": "isinstance",
        "starts": "startswith startsWith HasPrefix starts_with start_with?",
        "ends": "endswith endsWith HasSuffix ends_with end_with?",
        "has": "includes Contains contains has include?",
    }.items()
    for spelling in spellings.split()
}
_WITHOUT_AFFIX = {
    **dict.fromkeys(("removeprefix", "TrimPrefix", "CutPrefix"), "starts"),
    **dict.fromkeys(("removesuffix", "TrimSuffix", "CutSuffix"), "ends"),
}
_GO_PACKAGES = ("strings", "bytes", "slices")

# Calls that build, search, cut or convert strings and collections. There are many ways to do each
# of those, so one of these may give way to any other code on the same values.
_GENERAL = word_set("""
    Array Builder Clone Compare Concat ContainsAny ContainsFunc ContainsRune Cut Equal Errorf Fprint
    Fprintf Grow Index IndexAny IndexByte IndexFunc IndexRune Itoa Join Map New Or Repeat Set Split
    SplitN Sprint Sprintf String Write WriteByte WriteRune WriteString add all any assign at bool
    byte cast chain charAt charCodeAt concat count dict entries enumerate every exec extend filter
    find findIndex flat flatMap forEach format from fromEntries fromkeys frozenset get getattr
    hasOwn hasOwnProperty hasattr call indexOf index insert int is_empty items iter join keys list
    make map match new next padEnd padStart partition product range reduce repeat rune search set
    setattr setdefault slice some split str string substr substring sum test toString tuple union
    unshift update values zip copy matchAll finditer findall group groups span start end Len shift
    float float32 float64 int32 int64 uint uint8 uint32 uint64 Number bytes
""")
# Other calls that are spellings of one another.
_FAMILIES = {
    name: names.split()[0]
    for names in (
        "lastIndexOf rfind rindex rpartition rsplit LastIndex LastIndexByte findLast findLastIndex",
        "replace replaceAll Replace ReplaceAll NewReplacer sub translate",
        "lower toLowerCase ToLower casefold EqualFold",
        "trimStart trimLeft",
        "trimEnd trimRight",
        "sort sorted toSorted Sort SortFunc Strings Slice",
        "reverse reversed toReversed Reverse Backward",
        "pop delete discard remove delete_statement",
    )
    for name in names.split()
}

# Standard calls that have no other spelling.
_EXACT = word_set("""
    Trim TrimLeft TrimRight TrimSpace abs clear lstrip max min rstrip strip trim type upper
""")


def family_of(head: str) -> str | None:
    """Return what all spellings of a call or a member share, or None for a general-purpose step."""
    name = head.removesuffix("()").removesuffix(" =").removeprefix(".")
    if name in _FAMILIES:
        return _FAMILIES[name]
    is_member = head.startswith(".") and not name.lstrip("-").isdigit() and name != "length"
    return name if is_member or (head.endswith("()") and name not in _GENERAL) else None


def is_standard(head: str) -> bool:
    """Return whether a call is one of those that every standard library has."""
    name = head.removesuffix("()")
    return name in _FAMILIES or name in _GENERAL or name in _EXACT


def never_returns(name: str) -> bool:
    """Return whether a function's name says that it panics or ends the program."""
    return bool(re.search(r"(?i)panic(?:f|ln)?$|^(?:fatal(?:f|ln)?|_?exit)$", name))


def as_plain_code(call: Term, language: str) -> Term | None:
    """Return a call as the tests, loops and choices that it stands for, or None."""
    callee, *given = call.parts
    name, is_method = callee.name, callee.kind == "member"
    if is_method and not (language == "go" and callee.parts[0].name in _GO_PACKAGES):
        given.insert(0, callee.parts[0])
    if any(each.kind == "named" or each.name == "spread" for each in given):
        return None

    def make(kind: str, name: str, *parts: Term) -> Term:
        return Term(kind, name, parts, call.span)

    nothing = Term("block", "", (), call.span._replace(start=0, end=0))
    match name, given:
        case "len", [whole]:
            return make("member", "length", whole)
        case "bool" | "Boolean", [value] if not is_method:
            return make("not", "", make("not", "", value))
        case "filter", [test, whole] if not is_method and test[:2] == ("constant", NULL):
            item = make("name", _ITEM)
            chosen = make("if", "idiom", item, make("operation", "collect", item), nothing)
            return make(
                "operation", "comprehension", make("loop", "", item, whole, nothing, chosen)
            )
        case "any" | "all", [whole] if not is_method:
            return make("operation", name, whole)
        case "at", [whole, key] if is_method:
            return make("operation", "[]", whole, key)
        case _, [whole, part] if _TESTS.get(name) == "has":
            return make("compare", "in", part, whole)
        case _, [whole, part] if name in _TESTS:
            return make("compare", _TESTS[name], whole, part)
        case _, [whole, affix] if name in _WITHOUT_AFFIX:
            found = make("compare", _WITHOUT_AFFIX[name], whole, affix)
            rest = make(
                "if",
                "idiom",
                found,
                make(
                    "operation",
                    "slice",
                    make("named", "of", whole),
                    make(
                        "named",
                        "from" if _WITHOUT_AFFIX[name] == "starts" else "to",
                        make("member", "length", affix),
                    ),
                ),
                whole,
            )
            return make("operation", "tuple", rest, found) if name.startswith("Cut") else rest
        case "get", [whole, key, *default] if (
            is_method and language == "python" and not default[1:]
        ):
            found, there = make("compare", "in", key, whole), make("operation", "[]", whole, key)
            return make("if", "idiom", found, there, *default or [make("constant", NULL)])
        case _, [whole, function] if is_method and _is_callback(function, language):
            item = make("name", _ITEM)
            result = Term(
                "call",
                "",
                (function, item, make("name", _INDEX))[: 3 if function.kind == "function" else 2],
                function.span,
            )
            chosen = make("if", "idiom", result, make("operation", "collect", item), nothing)
            bodies = {"forEach": result, "each": result, "filter": chosen, "find": chosen}
            bodies |= dict.fromkeys(("map", "some", "every"), make("operation", "collect", result))
            if name not in bodies:
                return None
            loop = make("loop", "", item, whole, nothing, bodies[name])
            if name in ("forEach", "each"):
                return make("block", "", loop, nothing)
            made = make("operation", "comprehension", loop)
            ending = {"some": "any", "every": "all", "find": "first"}.get(name)
            return make("operation", ending, made) if ending else made
    return None


def _is_callback(argument: Term, language: str) -> bool:
    is_script = language in ("javascript", "typescript", "tsx")
    return argument.kind == "function" or (is_script and argument.kind == "name")
