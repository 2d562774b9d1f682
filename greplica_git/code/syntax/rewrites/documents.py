"""JSON, YAML, TOML and Markdown."""

from __future__ import annotations

import re
from textwrap import dedent
from typing import TYPE_CHECKING

from greplica_git.code.syntax.forms import Form, branch, text_of
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import drop, each, number, unwrap, without

if TYPE_CHECKING:
    from tree_sitter import Node


def _folded(text: str) -> str:
    """YAML reads a line break inside a scalar as a space."""
    return " ".join(line.strip() for line in text.split("\n")) if "\n" in text else text


def _yaml_scalar(node: Node, parts: list[Form]) -> list[Form]:
    text = text_of(node)
    if node.type == "single_quote_scalar":
        return [Form("string", _folded(text[1:-1]).replace("''", "'"))]
    if node.type == "double_quote_scalar":
        return [Form("string", strings.cooked(_folded(text[1:-1])))]
    return [Form("string", _folded(text))]


def _yaml_block(node: Node, parts: list[Form]) -> list[Form]:
    style, _, body = text_of(node).partition("\n")
    body = dedent(body).rstrip()
    if style.startswith(">"):
        body = re.sub(r"(?<=\S)\n(?=\S)", " ", body)
    return [Form(node.type, f"{style.partition('#')[0].strip()}\n{body}")]


def _toml_string(node: Node, parts: list[Form]) -> list[Form]:
    text = text_of(node)
    inside = text[3:-3].removeprefix("\n") if text[:3] in ('"""', "'''") else text[1:-1]
    return [Form("string", strings.cooked(inside) if text[0] == '"' else inside)]


def _prose(node: Node, parts: list[Form]) -> list[Form]:
    """Wrapping, the mark of emphasis and escapes do not show; inside code, only wrapping."""
    text = re.sub(r"\n[> \t]*", " ", text_of(node))
    runs = text.split("`")
    runs[::2] = [run.replace("*", "_").replace("\\", "") for run in runs[::2]]
    return [Form("prose", " ".join("`".join(runs).split()))]


def _code(node: Node, parts: list[Form]) -> list[Form]:
    return [Form("code", dedent(" " * node.start_point[1] + text_of(node)).rstrip())]


def _heading(node: Node, parts: list[Form]) -> list[Form]:
    words = [p for part in parts for p in part.parts or [part] if p.kind == "prose"]
    title = "".join(word.text for word in words).rstrip("# ")
    return [branch("heading", [Form("level", str(heading_level(node))), Form("prose", title)])]


def heading_level(node: Node) -> int:
    """From 1 to 6 for a heading, or for a section that starts with one. 7 for all else."""
    if node.type == "section" and node.child_count:
        node = node.children[0]
    if node.type in ("atx_heading", "setext_heading"):
        for child in node.children:
            if found := re.fullmatch(r"(?:atx|setext)_h(\d)_\w+", child.type):
                return int(found[1])
    return 7


JSON = {"string": strings.string(), "number": number}
YAML = (
    each("string_scalar single_quote_scalar double_quote_scalar", _yaml_scalar)
    | each("flow_node block_node plain_scalar", unwrap)
    | each("block_mapping flow_mapping", without("{ } ,", "mapping"))
    | each("block_mapping_pair flow_pair", without("?", "pair"))
    | each("block_sequence flow_sequence", without("[ ] ,", "sequence"))
    | {
        "block_sequence_item": lambda node, parts: parts[1:] or [Form("null_scalar", "")],
        "block_scalar": _yaml_block,
        "document": without("--- ..."),
    }
)
TOML = (
    each("string quoted_key", _toml_string)
    | each("integer float", number)
    | {"bare_key": lambda node, parts: [Form("string", parts[0].text)]}
)
MARKDOWN = (
    each("inline pipe_table_cell html_block link_reference_definition", _prose)
    | each("code_fence_content indented_code_block", _code)
    | each("atx_heading setext_heading", _heading)
    | each("section list", unwrap)
    | each("block_continuation block_quote_marker pipe_table_delimiter_row", drop)
    | each("list_marker_star list_marker_minus list_marker_plus fenced_code_block_delimiter", drop)
    | each("list_marker_dot list_marker_parenthesis", lambda node, parts: [Form("numbered", "")])
    | each("pipe_table_header pipe_table_row", without("|"))
    | {"thematic_break": lambda node, parts: [Form("rule", "")]}
)
