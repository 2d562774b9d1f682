"""Choosing a file's language, and loading its grammar and query when they are first needed."""

from __future__ import annotations

import os
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.code.syntax.languages import LANGUAGES

if TYPE_CHECKING:
    import tree_sitter

    from greplica_git.code.syntax.language import Language

# Raise this with any change that renames a symbol or gives the same code another fingerprint.
METHOD = 1

_BY_ENDING = {ending: name for name, row in LANGUAGES.items() for ending in row.files.split()}
_CPP_HEADER = (
    rb"(?m)^[ \t]*(?:namespace(?: [\w:]+)?\s?\{|template ?<|(?:public|private|protected):"
    rb"|class \w+(?: \w+)?\s?[:{;]|using (?:namespace |\w+ =|\w+::)|#include <\w+>)"
)


def language_of(path: str) -> str | None:
    name = path.rpartition("/")[2]
    return _BY_ENDING.get(name) or _BY_ENDING.get(os.path.splitext(name)[1].lower())


def language_for(path: str, source: bytes) -> Language | None:
    """The row to parse a file with. Only its content tells a C++ header from a C one."""
    if path.endswith(".h") and re.search(_CPP_HEADER, source):
        return LANGUAGES["cpp"]
    name = language_of(path)
    return LANGUAGES[name] if name else None


def method(path: str) -> str:
    """Fingerprints of a file can be compared only if they were taken by the same method."""
    name = language_of(path)
    if name is None:
        return f"{METHOD}/content"
    names = ("c", "cpp") if path.endswith(".h") else (name,)
    return "/".join([str(METHOD), *(f"{n}-{_version(LANGUAGES[n].grammar)}" for n in names)])


@cache
def _version(grammar: str) -> str:
    # importlib.metadata takes longer to import than a cached audit takes to run.
    package = grammar.partition(":")[0]
    spec = find_spec(package)
    folders = Path(spec.origin).parents[1].glob(f"{package}-[0-9]*") if spec and spec.origin else ()
    return "+".join(sorted(folder.stem.partition("-")[2] for folder in folders))


@cache
def _load(grammar: str) -> tree_sitter.Language:
    import tree_sitter

    package, _, function = grammar.partition(":")
    return tree_sitter.Language(getattr(import_module(package), function or "language")())


@cache
def _compile(grammar: str, queries: str) -> tree_sitter.Query:
    import tree_sitter

    folder = Path(__file__).with_name("queries")
    text = "".join((folder / f"{name}.scm").read_text("utf-8") for name in queries.split())
    return tree_sitter.Query(_load(grammar), text)


def syntax_tree(language: Language, source: bytes) -> tree_sitter.Node:
    import tree_sitter

    return tree_sitter.Parser(_load(language.grammar)).parse(source).root_node


def matches(language: Language, root: tree_sitter.Node) -> list[dict[str, list[tree_sitter.Node]]]:
    """The captures of each match of the language's query, earlier patterns first."""
    import tree_sitter

    cursor = tree_sitter.QueryCursor(_compile(language.grammar, language.queries))
    cursor.set_max_start_depth(100)
    return [captures for _, captures in sorted(cursor.matches(root), key=lambda match: match[0])]
