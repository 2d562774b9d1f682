"""Rewrites for the languages whose formatters change little beyond layout."""

from __future__ import annotations

import re
from textwrap import dedent
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import NormalForm, branch, text_of
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import (
    COMMON,
    drop,
    each,
    exact,
    lower_case,
    named,
    number,
    parenthesised,
    sorting,
    unwrap,
    without,
    without_empty,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_HCL_CODE = ("template_interpolation",)
_C_TOKEN = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|//.*|[\w.]+|\S"""


def _macro_body(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Tokenise a C macro's body or a C# `#else` branch, which the grammars leave as text."""
    text = parts[0].text if len(parts) == 1 else text_of(node)
    tokens = re.findall(_C_TOKEN, text.replace("\\\n", " "))
    return [
        NormalForm(node.type, " ".join(token for token in tokens if not token.startswith("//")))
    ]


def _go_parameters(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `func f() (int)` as `func f() int`."""
    items = named(parts)
    alone = len(items) == 1 and len(items[0].parts) == 1
    return list(items[0].parts) if alone else [branch(node.type, items)]


def _ruby_pair(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `:name => 1` as `name: 1`."""
    key, *rest = parts
    if key.kind in ("simple_symbol", "hash_key_symbol"):
        return [branch("pair", [NormalForm("symbol", key.text.removeprefix(":")), *named(rest)])]
    return [branch("pair", parts)]


def _ruby_heredoc(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return [NormalForm(node.type, dedent(text_of(node)).rstrip().rpartition("\n")[0])]


def _indented_string(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Dedent a multi-line string, whose closing quotes' indentation is not part of its value."""
    opening, _, rest = text_of(node).partition("\n")
    return [NormalForm(node.type, f"{opening}\n{dedent(rest)}")]


def _shell_word(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return [NormalForm("string", parts[0].text[1:-1])]


def _shell_expansion(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `${name}` as `$name`."""
    plain = len(parts) == 3 and parts[1].kind
    return [branch("simple_expansion", parts[1:2]) if plain else branch(node.type, parts)]


def _shell_string(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    kept = [
        NormalForm("text", part.text) if part == NormalForm("", "$") else part for part in parts
    ]
    return strings.read(kept, lambda text: re.sub(r'\\([$`"\\])', r"\1", text))


def _zig_lines(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return [NormalForm("string", "\n".join(line.lstrip() for line in text_of(node).split("\n")))]


def _hcl_template(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Keep the text between interpolations as written, and treat `"${a}"` as `a`."""
    source, position = node.text or b"", 0
    inner = [child for child in node.children if child.type in _HCL_CODE]
    pieces = []
    for child, form in zip(inner, [p for p in parts if p.kind in _HCL_CODE], strict=False):
        written = source[position : child.start_byte - node.start_byte]
        pieces += [NormalForm("text", written.decode(errors="replace")), form]
        position = child.end_byte - node.start_byte
    pieces.append(NormalForm("text", source[position:].decode(errors="replace")))
    if len(pieces) == 3 and pieces[0].text == pieces[2].text == '"':
        return list(pieces[1].parts[1:-1])
    return [branch("template", pieces)]


def _hcl_expression(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    parts = parts[1:-1] if len(parts) == 3 and parts[0] == NormalForm("", "(") else parts
    return parts if len(parts) == 1 else [branch(node.type, parts)]


C = COMMON | {
    "preproc_arg": _macro_body,
    "for_statement": exact,
    "number_literal": number,
    "concatenated_string": strings.concatenation,
    "string_literal": lambda node, parts: (
        strings.read(parts, strings.unescape) if parts[0].text == '"' else exact(node, parts)
    ),
    "translation_unit": sorting("preproc_include using_declaration"),
}
GO = (
    COMMON
    | each("int_literal float_literal", number)
    | {
        "interpreted_string_literal": strings.string(),
        "raw_string_literal": strings.verbatim,
        "for_clause": exact,
        "parameter_list": _go_parameters,
        "import_spec_list": sorting("import_spec"),
    }
)
JAVA = (
    COMMON
    | each("decimal_integer_literal hex_integer_literal decimal_floating_point_literal", number)
    | {
        "for_statement": exact,
        "program": sorting("import_declaration"),
        "inferred_parameters": parenthesised,
        "string_literal": _indented_string,
    }
)
CSHARP = (
    COMMON
    | each("integer_literal real_literal", number)
    | each("preproc_region preproc_endregion", drop)
    | each("preproc_else preproc_elif", _macro_body)
    | {
        "for_statement": exact,
        "compilation_unit": sorting("using_directive"),
        "raw_string_literal": _indented_string,
    }
)
RUBY = (
    COMMON
    | each("argument_list method_parameters", without("( )"))
    | each("block do_block", without("{ } do end", "block"))
    | each("block_body body_statement", unwrap)
    | each("integer float", number)
    | {
        "string": strings.string(single=strings.unescape_single),
        "parenthesized_statements": parenthesised,
        "pair": _ruby_pair,
        "then": without("then"),
        "heredoc_body": _ruby_heredoc,
        "method": without_empty("method_parameters"),
    }
)
PHP = (
    COMMON
    | each("string encapsed_string", strings.string(single=strings.unescape_single))
    | each("boolean null", lower_case)
    | each("integer float", number)
    | {
        "array_creation_expression": without("array ( ) [ ]"),
        "object_creation_expression": without_empty("arguments"),
        "for_statement": exact,
    }
)
KOTLIN = COMMON | {"number_literal": number, "source_file": sorting("import")}
SWIFT = COMMON | {
    "tuple_expression": parenthesised,
    "multi_line_string_literal": _indented_string,
    "source_file": sorting("import_declaration"),
}
SCALA = COMMON | each("block indented_block", lambda node, parts: parenthesised(node, named(parts)))
LUA = COMMON | {
    "string": strings.string(other=strings.raw),
    "number": number,
    "arguments": without("( )"),
    "table_constructor": without(","),
}
BASH = {
    "raw_string": _shell_word,
    "string": _shell_string,
    "expansion": _shell_expansion,
    "simple_expansion": without("$"),
    "command_substitution": without("` $( )"),
    "function_definition": without("function ( )"),
    "c_style_for_statement": exact,
}
ZIG = COMMON | each("integer float", number) | {"multiline_string": _zig_lines}
TERRAFORM = (
    each("quoted_template heredoc_template string_lit", _hcl_template)
    | each("expression template_expr", _hcl_expression)
    | each("tuple object function_arguments", without(","))
    | {"object_elem": without("= :")}
)
