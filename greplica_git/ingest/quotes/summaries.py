"""One-sentence summaries of components, from a manifest, a package docstring or a README."""

import json
import re
import tomllib
from collections.abc import Iterator
from posixpath import dirname, join

from greplica_git.code import syntax
from greplica_git.code.tree import Tree
from greplica_git.history.messages import vocabulary as cues
from greplica_git.history.messages.body_prose import prose_blocks, rst_to_markdown
from greplica_git.history.messages.sentences import body_sentences
from greplica_git.ingest.quotes.comment_claims import strip_markers
from greplica_git.schema.objects import Component, component_paths
from greplica_git.text.escaping import shorten
from greplica_git.text.paths import is_source
from greplica_git.text.secrets import redact

_MAX_SUMMARY_CHARS, _MAX_READ_CHARS = 200, 8000
_MANIFESTS = ("package.json", "composer.json", "Cargo.toml", "pyproject.toml")
_PACKAGE_DOCS = ("__init__.py", "doc.go", "mod.rs", "lib.rs", "src/lib.rs", "package-info.java")
_READMES = ("README.md", "README.rst", "README.txt", "README", "readme.md")
_LEGAL = re.compile(r"(?i)copyright|licen[cs]e|spdx|\(c\)|@generated|do not edit")
_CHATTER = cues.phrase_set("todo fixme please see")


def summary(tree: Tree, component: Component) -> str:
    """Return the first sentence that describes a component, or "" if there is none."""
    for text in _descriptions(tree, component_paths(component)):
        text = redact(text[:_MAX_READ_CHARS])
        blocks = prose_blocks(text, 0, frozenset())
        first = next(body_sentences(text, tuple(blocks[:1]), _CHATTER), None)
        if first and first.usable and first.block.kind == "paragraph":
            return shorten(rst_to_markdown(first.text), _MAX_SUMMARY_CHARS)
    return ""


def _descriptions(tree: Tree, paths: list[str]) -> Iterator[str]:
    folder = paths[0]
    if tree.is_dir(folder):
        yield from (_manifest_description(tree, join(folder, name)) for name in _MANIFESTS)
        heads = [*(join(folder, name) for name in _PACKAGE_DOCS), *paths[1:]]
        yield from (_file_comment(tree, path) for path in heads)
        # Any file of a Go package may describe it.
        in_go = (p for p in tree.files() if p.endswith(".go") and dirname(p) == folder)
        comments = (_file_comment(tree, path) for path in in_go if is_source(path))
        yield from (text for text in comments if text.startswith("Package "))
        for data in filter(None, (tree.read(join(folder, name)) for name in _READMES)):
            text = syntax.clean(data[:_MAX_READ_CHARS]).decode(errors="replace")
            yield re.sub(r"\A---\n(?s:.*?)\n---\n|(?m:^.+\n[=-]{3,}$|^\[!\[.*)", "", text)
    elif len({path.rpartition(".")[0] for path in paths}) == 1:  # One file, or with its header.
        yield from (_file_comment(tree, path) for path in paths)


def _manifest_description(tree: Tree, path: str) -> str:
    text = (tree.read(path) or b"").decode("utf-8-sig", "replace")
    try:
        top = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
        table = top.get("package") or top.get("project") or top
        return " ".join(table.get("description", "").split())
    except (ValueError, AttributeError, RecursionError):  # It is no manifest after all.
        return ""


def _file_comment(tree: Tree, path: str) -> str:
    """Return a file's opening comment or docstring, if it describes the file and not a symbol."""
    if not (version := tree.version(path)):
        return ""
    source, position = syntax.clean(version.read() or b""), 0
    for start, end, _, last in version.comments[:3]:
        if source[position:start].strip():
            break
        raw, position = source[start:end].decode(errors="replace"), end
        is_attached = any(s.spans[0][0] == last + 1 for s in version.symbols.values())
        if not (is_attached or _LEGAL.search(raw) or raw.startswith(("#!", "//go:", "///"))):
            return strip_markers(raw)[0]
    return ""
