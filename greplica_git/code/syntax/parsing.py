"""Choosing the parser for a file."""

from greplica_git.code.syntax.grammars import language_for
from greplica_git.code.syntax.languages import LANGUAGES
from greplica_git.code.syntax.lexing import masked
from greplica_git.code.syntax.parsed import Parsed, Recall, clean
from greplica_git.code.syntax.quirks import is_past_limits, is_too_deep

_LONG_BYTES = 16_000


def parse(path: str, data: bytes, *, former: bool = False, recall: Recall | None = None) -> Parsed:
    """Parse any file. One that no grammar can take is compared by its content.

    `former` selects the legacy method. `recall` caches the results for sections of a long C file.
    """
    if b"\0" in data[:8000]:  # As git tells a binary file.
        return Parsed(data)
    source = clean(data)
    language = language_for(path, source, former)
    if language is LANGUAGES["notebook"]:
        from greplica_git.code.syntax.notebooks import Notebook

        return Notebook(source)
    if not language or is_past_limits(source) or (language.nesting and is_too_deep(source)):
        return Parsed(source)
    source = source if source.endswith(b"\n") else source + b"\n"
    if language is LANGUAGES["sql"]:
        from greplica_git.code.syntax.sql import Sql

        return Sql(source)
    if language.markup:
        from greplica_git.code.syntax.components import Component

        return Component(source, language)
    if language is LANGUAGES["c"] and len(source) > _LONG_BYTES and b"\n<<<<<<< " not in source:
        from greplica_git.code.syntax.sections import Sections

        return Sections(source, recall or (lambda key, work: work()))
    from greplica_git.code.syntax.code import Code

    return Code(source, language)


def bare_code(path: str, data: bytes) -> bytes:
    """Return a file with its comments and strings blanked out, without parsing it."""
    language = language_for(path, data)
    return masked(language.lexis, data) if language and language.lexis else data
