"""Cutting a long function down to the statements that differ, each of which is compared alone.

The paths through a function multiply with its length. What stands around a region is the same in
both versions, so the region takes its variables as given.
"""

from collections.abc import Iterator

from greplica_git.code.logic.small_language import Term

MAX_WHOLE_BYTES = 6000  # About 150 lines.
_COMPOUND = (
    "function",
    "block",
    "if",
    "loop",
    "switch",
    "case",
    "try",
    "catch",
    "call",
    "assign",
    "exit",
)
_LEAVING = "(what follows)"


def differing_regions(before: Term, after: Term) -> Iterator[tuple[Term, Term]]:
    """Yield the two versions of each part that differs: the whole, unless it is a long function."""
    if (before.kind, after.kind) != ("function", "function") or not _is_long(before):
        yield before, after
        return
    for old, new in _narrowed(before.parts[0], after.parts[0]):
        yield _as_function(before, old), _as_function(after, new)


def _is_long(term: Term) -> bool:
    return term.span.end - term.span.start > MAX_WHOLE_BYTES


def _narrowed(before: Term, after: Term) -> Iterator[tuple[list[Term], list[Term]]]:
    if before.span.text == after.span.text:
        return
    if not (_is_long(before) and before[:2] == after[:2] and before.kind in _COMPOUND):
        yield [before], [after]
    elif before.kind in ("block", "switch"):
        yield from _narrowed_lists(before, after)
    elif len(before.parts) != len(after.parts):
        yield [before], [after]
    else:
        for at, (old, new) in enumerate(zip(before.parts, after.parts, strict=True)):
            is_test = (before.kind, at) in (("if", 0), ("loop", 2)) or (
                before.kind == "case" and at
            )
            yield from _narrowed(*((_as_test(old), _as_test(new)) if is_test else (old, new)))


def _narrowed_lists(before: Term, after: Term) -> Iterator[tuple[list[Term], list[Term]]]:
    """Narrow statements or cases. Those that differ stay together, as code may move among them."""
    olds, news = ([part.span.text for part in term.parts] for term in (before, after))
    edited = [part for part, text in zip(before.parts, olds, strict=True) if text not in news]
    written = [part for part, text in zip(after.parts, news, strict=True) if text not in olds]
    if len(edited) == len(written) and (before.kind == "switch" or any(map(_is_long, edited))):
        for old, new in zip(edited, written, strict=True):
            yield from _narrowed(old, new)
    elif before.kind == "switch":
        yield edited, written
    else:
        first, last = _common(olds, news), _common(olds[::-1], news[::-1])
        was, now = (
            [
                p
                for p in term.parts[first : len(term.parts) - last]
                if p in changed or not _is_long(p)
            ]
            for term, changed in ((before, edited), (after, written))
        )
        yield was, now


def _common(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _as_test(condition: Term) -> Term:
    nothing = condition._replace(kind="block", name="", parts=())
    return Term("if", "", (condition, _step(condition), nothing), condition.span)


def _step(where: Term) -> Term:
    """Return a step that stands for all the code which a test or an exit governs out of sight."""
    return Term("operation", _LEAVING, (), where.span._replace(end=where.span.start + 1))


def _as_function(function: Term, region: list[Term]) -> Term:
    subject = Term("name", "(any)", (), function.span)
    parts = (Term("switch", "", (subject, p), p.span) if p.kind == "case" else p for p in region)
    body = Term("block", "", (*parts, _step(function)), function.span)
    return function._replace(parts=(body, *function.parts[1:]))
