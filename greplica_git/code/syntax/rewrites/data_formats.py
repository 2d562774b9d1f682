"""Rewrites that undo formatting in JSON, YAML, TOML, Markdown and reStructuredText."""

from __future__ import annotations

import re
from functools import lru_cache
from textwrap import dedent
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import Forms, NormalForm, branch, text_of
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import drop, each, number, unwrap, without

if TYPE_CHECKING:
    from tree_sitter import Node

_RST_CODE = r"^(?!\s*\.\. ).*::\s*$|\.\. (?:code-block|code|sourcecode|ipython|math|raw)::"
_RST_SIGNS = r"[`\\]|([-=])\1{2,}"  # Optional quotes and escapes, and the width of a table's rule.
_RST_MARK = r"[-*+:|]|#\.|\d{1,2}\.|[-=+]+(?<!^=)"


def _folded(text: str) -> str:
    """Replace the line breaks inside a scalar with spaces, as YAML does."""
    return " ".join(line.strip() for line in text.split("\n")) if "\n" in text else text


def _yaml_scalar(node: Node, parts: Forms) -> Forms:
    text = text_of(node)
    if node.type == "single_quote_scalar":
        return [NormalForm("string", _folded(text[1:-1]).replace("''", "'"))]
    if node.type == "double_quote_scalar":
        return [NormalForm("string", strings.unescape(_folded(text[1:-1])))]
    return [NormalForm("string", _folded(text))]


def _yaml_block(node: Node, parts: Forms) -> Forms:
    style, _, body = text_of(node).partition("\n")
    body = dedent(body).rstrip()
    if style.startswith(">"):
        body = re.sub(r"(?<=\S)\n(?=\S)", " ", body)
    return [NormalForm(node.type, f"{style.partition('#')[0].strip()}\n{body}")]


def _toml_string(node: Node, parts: Forms) -> Forms:
    text = text_of(node)
    inside = text[3:-3].removeprefix("\n") if text[:3] in ('"""', "'''") else text[1:-1]
    return [NormalForm("string", strings.unescape(inside) if text[0] == '"' else inside)]


def _prose(node: Node, parts: Forms) -> Forms:
    """Normalise Markdown's wrapping, emphasis marks and escapes; in code spans only wrapping."""
    text = re.sub(r"\n[> \t]*", " ", text_of(node))
    runs = text.split("`")
    runs[::2] = [run.replace("*", "_").replace("\\", "") for run in runs[::2]]
    return [NormalForm("prose", " ".join("`".join(runs).split()))]


def _code(node: Node, parts: Forms) -> Forms:
    return [NormalForm("code", dedent(" " * node.start_point[1] + text_of(node)).rstrip())]


def _heading(node: Node, parts: Forms) -> Forms:
    words = [p for part in parts for p in part.parts or [part] if p.kind == "prose"]
    title = "".join(word.text for word in words).rstrip("# ")
    return [branch("heading", [_level(node), NormalForm("prose", title)])]


def _level(heading: Node) -> NormalForm:
    return NormalForm("level", str(heading_level(heading)))


def heading_level(node: Node) -> int:
    """Return the level, from 1, of a heading or a section that starts with one; else 99."""
    if node.type == "section" and node.child_count:
        if node.parent and (style := _adornment(node)):
            return _styles(node.parent).index(style) + 1
        node = node.children[0]
    if node.type in ("atx_heading", "setext_heading"):
        for child in node.children:
            if found := re.fullmatch(r"(?:atx|setext)_h(\d)_\w+", child.type):
                return int(found[1])
    return 99


def _adornment(section: Node) -> tuple[bool, bytes] | None:
    """Return whether a reStructuredText title is overlined, and its underline character."""
    kinds = [child.type for child in section.children[:2]]
    return (kinds[0] != "title", (section.text or b"").rstrip()[-1:]) if "title" in kinds else None


@lru_cache(1)
def _styles(document: Node) -> list[tuple[bool, bytes] | None]:
    """Return a document's title styles in order of first use, which sets their levels."""
    sections = (child for child in document.children if child.type == "section")
    return list(dict.fromkeys(map(_adornment, sections)))


def _rst_title(node: Node, parts: Forms) -> Forms:
    title = next((child for child in node.children if child.type == "title"), node)
    return [branch("heading", [_level(node), *_rst_text(title, [])])]


def _rst_text(node: Node, parts: Forms) -> Forms:
    """Reduce reStructuredText to its words, keeping relative indentation in code blocks."""
    words: Forms = []
    before = node.prev_sibling if node.type == "block_quote" else None
    is_code = node.type == "literal_block" or (before and text_of(before).endswith("::"))
    opened_at = -1 if is_code else None  # The margin of what announced code.
    margins: list[int] = []
    for line in filter(str.strip, (" " * node.start_point[1] + text_of(node)).split("\n")):
        margin = len(line) - len(line.lstrip())
        if opened_at is not None and margin > opened_at:
            if margins or not re.match(r"\s*:[\w-]+:(?: |$)", line):  # Its options come first.
                margins = margins or [margin]
                words.append(NormalForm("code", f"{margin - margins[0]} {line.strip()}"))
                continue
        else:
            marker = re.match(r"\s*(?:(?:[-*+]|(?:\d+|#)[.)]) +)*", line)
            start = marker.end() if marker else margin
            opened_at, margins = start if re.search(_RST_CODE, line) else None, []
        line = re.sub(r"\.\. (?:source)?code::", ".. code-block::", line)
        line = re.sub(r":\w+:`", lambda role: role[0].lower(), line)
        plain = re.sub(_RST_SIGNS, r"\1", f" {line} ".replace("::", ":")).split()
        words += [NormalForm("prose", word) for word in plain if not re.fullmatch(_RST_MARK, word)]
    return words


def _rst_targets(node: Node, parts: Forms) -> Forms:
    """Return a run of link targets, sorted, for its first node, and nothing for the rest."""
    if (before := node.prev_named_sibling) and before.type == "target":
        return []
    found: Forms = []
    target: Node | None = node
    while target and target.type == "target":
        name, _, address = text_of(target).replace("`", "").partition(":")
        found.append(NormalForm("target", f"{name.lower()} {''.join(address.split())}"))
        target = target.next_named_sibling
    return sorted(found)


JSON = {"string": strings.string(), "number": number}
YAML = {
    **each("string_scalar single_quote_scalar double_quote_scalar", _yaml_scalar),
    **each("flow_node block_node plain_scalar", unwrap),
    **each("block_mapping flow_mapping", without("{ } ,", "mapping")),
    **each("block_mapping_pair flow_pair", without("?", "pair")),
    **each("block_sequence flow_sequence", without("[ ] ,", "sequence")),
    "block_sequence_item": lambda node, parts: parts[1:] or [NormalForm("null_scalar", "")],
    "block_scalar": _yaml_block,
    "document": without("--- ..."),
}
TOML = {
    **each("string quoted_key", _toml_string),
    **each("integer float", number),
    "bare_key": strings.bare_key,
}
MARKDOWN = {
    **each("inline pipe_table_cell html_block link_reference_definition", _prose),
    **each("code_fence_content indented_code_block", _code),
    **each("atx_heading setext_heading", _heading),
    **each("section list", unwrap),
    **each("block_continuation block_quote_marker pipe_table_delimiter_row", drop),
    **each("list_marker_star list_marker_minus list_marker_plus fenced_code_block_delimiter", drop),
    **each("list_marker_dot list_marker_parenthesis", lambda *_: [NormalForm("numbered", "")]),
    **each("pipe_table_header pipe_table_row", without("|")),
    "thematic_break": lambda *_: [NormalForm("rule", "")],
}
RST = each(
    "paragraph directive doctest_block line_block bullet_list enumerated_list definition_list"
    " field_list block_quote literal_block footnote citation substitution_definition",
    _rst_text,
) | {"section": _rst_title, "target": _rst_targets, "transition": drop}
