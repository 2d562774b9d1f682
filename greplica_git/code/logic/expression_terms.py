"""Translation of the expressions in any grammar's syntax tree into terms.

A node of no known kind becomes an operation on its children, which can still be seen to go.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from greplica_git.code.logic.node_kinds import (
    child_of,
    children,
    field,
    kind_of,
    text_of,
)
from greplica_git.code.logic.small_language import (
    FALSE,
    NULL,
    SELF,
    TRUE,
    UNDEFINED,
    SourceSpan,
    Term,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_OPERATIONS = {
    type: name
    for name, types in {
        "list": "list array string_array",
        "tuple": "tuple expression_list pattern_list tuple_pattern list_pattern array_pattern"
        " tuple_expression left_assignment_list variable_list",
        "record": "dictionary object object_pattern hash literal_value field_initializer_list",
        "spread": "list_splat dictionary_splat spread_element variadic_argument splat_argument"
        " list_splat_pattern dictionary_splat_pattern rest_pattern",
        "await": "await await_expression",
        "yield": "yield yield_expression",
    }.items()
    for type in types.split()
}
_CONSTANTS = {
    **dict.fromkeys(("None", "nil", "NULL", "nullptr", "null"), NULL),
    "True": TRUE,
    "true": TRUE,
    "False": FALSE,
    "false": FALSE,
    "undefined": UNDEFINED,
}
_CONNECTIVES = {"and": "and", "&&": "and", "or": "or", "||": "or"}
# Each comparison as one of a few: its name, whether the operands swap, and whether it is negated.
_COMPARISONS = {
    **dict.fromkeys(("==", "===", "is"), ("==", False, False)),
    **dict.fromkeys(("!=", "!==", "is not", "~=", "<>"), ("==", False, True)),
    "<": ("<", False, False),
    ">": ("<", True, False),
    ">=": ("<", False, True),
    "<=": ("<", True, True),
    "in": ("in", False, False),
    "not in": ("in", False, True),
    "instanceof": ("instance", False, False),
}
_ARGUMENT_LISTS = ("arguments", "argument_list", "value_arguments", "token_tree")
_INTERPOLATIONS = ("interpolation", "template_substitution")
SCRIPTS = ("javascript", "typescript", "tsx", "vue", "svelte")


class ExpressionTranslator:
    """Translates one file's nodes, each by the method that is named after its kind."""

    def __init__(self, path: str, source: bytes, language: str) -> None:
        self._path, self._source, self._language = path, source, language

    def term(self, node: Node | None) -> Term:
        """Return a node's term. A missing node is an empty block."""
        if node is None:
            return Term("block", "", (), SourceSpan(self._path, self._source, 0, 0))
        # Ruby's `{ |x| … }` after a call has the type that a body has elsewhere.
        kind = "function" if node.type == "block" and self._language == "ruby" else kind_of(node)
        read: Callable[[Node], Term] = getattr(self, f"_{kind}")
        return read(node)

    def _make(self, kind: str, name: str, node: Node, *parts: Term | Node | None) -> Term:
        terms = tuple(part if isinstance(part, Term) else self.term(part) for part in parts)
        span = SourceSpan(self._path, self._source, node.start_byte, node.end_byte)
        return Term(kind, name, terms, span)

    def _other(self, node: Node) -> Term:
        parts = [child for child in children(node) if kind_of(child) != "skipped"]
        if node.type in ("regex", "simple_symbol") or not (parts or node.type in _OPERATIONS):
            return self._name(node)
        if node.type in ("expression_list", "qualified_name") and len(parts) == 1:
            return self.term(parts[0])
        if node.type == "pointer_expression" and text_of(node).startswith("&"):
            return self._unary(node)
        if node.type == "composite_literal":
            made = self.term(parts[-1])
            is_list = parts[0].type in ("slice_type", "array_type", "implicit_length_array_type")
            return self._make("operation", "list" if is_list else made.name, node, *made.parts)
        if node.type in ("slice", "slice_expression"):
            return self._make("operation", "slice", node, *self._bounds(node))
        return self._make("operation", _OPERATIONS.get(node.type, node.type), node, *parts)

    def _bounds(self, node: Node) -> Iterator[Term]:
        colons = 0
        for child in node.children:
            colons += child.type == ":"
            if child.is_named and (colons or text_of(child) != "0"):
                is_whole = child == field(node, "operand")
                label = "of" if is_whole else ("from", "to", "step")[min(colons, 2)]
                yield self._make("named", label, child, child)

    def _skipped(self, node: Node) -> Term:
        return self._make("block", "", node)

    def _first(self, node: Node) -> Term:
        return self.term(children(node)[0])

    def _name(self, node: Node) -> Term:
        word = text_of(node)
        if re.fullmatch(r"0[xXoObB][\da-fA-F_]{1,20}|[1-9][\d_]{0,20}", word):
            with suppress(ValueError):
                word = str(int(word, 0))
        if word in _CONSTANTS or not re.match(r"[^\W\d]|[$@&]", word):
            return self._make("constant", _CONSTANTS.get(word, word), node)
        return self._make("name", SELF if word in ("this", "$this", "&self") else word, node)

    def _shorthand(self, node: Node) -> Term:
        return self._make("named", text_of(node), node, self._name(node))

    def _string(self, node: Node) -> Term:
        pieces: list[Term] = []
        for child in children(node):
            if child.type in _INTERPOLATIONS:
                pieces.append(self._interpolated(child))
            elif kind_of(child) in ("string", "name"):
                inner = self.term(child)
                pieces += inner.parts if inner.name == "text" and inner.parts else [inner]
            elif child.type not in ("string_start", "string_end"):
                pieces.append(self._make("constant", f'"{text_of(child)}', child))
        if any(piece.kind != "constant" for piece in pieces):
            return self._make("operation", "text", node, *pieces)
        whole = "".join(piece.name[1:] for piece in pieces)
        return self._make("constant", '"' + re.sub(r"""\\(['"])""", r"\1", whole), node)

    def _interpolated(self, node: Node) -> Term:
        value = self.term(field(node, "expression") or node)
        if text_of(field(node, "type_conversion")) == "!r":
            value = self._make("call", "", node, self._make("name", "repr", node), value)
        if form := field(node, "format_specifier"):
            return self._make(
                "operation",
                "format",
                node,
                value,
                self._make("constant", f'"{text_of(form)}', form),
            )
        return value

    def _character(self, node: Node) -> Term:
        """Translate a character as its number, which is the same thing in these languages."""
        written = text_of(node).partition("'")[2][:-1]
        with suppress(UnicodeError):
            written = written.encode("latin-1").decode("unicode_escape")
        return self._make("constant", str(ord(written)) if len(written) == 1 else written, node)

    def _member(self, node: Node) -> Term:
        owner, name = children(node)[0], text_of(children(node)[-1])
        return self._optional(node, owner, self._make("member", name, node, owner))

    def _index(self, node: Node) -> Term:
        owner, *keys = (child for child in children(node) if child.type != "optional_chain")
        if len(keys) == 1 and keys[0].type == "slice":
            if text_of(keys[0]) == "::-1":
                return self._make("call", "", node, self._make("name", "reversed", node), owner)
            whole = self._make("named", "of", owner, owner)
            return self._make("operation", "slice", node, whole, *self._bounds(keys[0]))
        whole_text = re.escape(text_of(owner))
        from_end = rf"(?:len\({whole_text}\)|{whole_text}\.length) ?(- ?\d)"
        if keys and (found := re.fullmatch(from_end, text_of(keys[0]))):
            return self._make("member", found[1].replace(" ", ""), node, owner)
        return self._optional(node, owner, self._make("operation", "[]", node, owner, *keys))

    def _optional(self, node: Node, owner: Node | None, access: Term) -> Term:
        """Return an access, which after `?.` happens only if its owner is there."""
        signs = (child for child in node.children if child.type in ("optional_chain", "?.", "&."))
        if not (owner and (sign := next(signs, None))):
            return access
        span = access.span._replace(end=sign.end_byte)
        test = Term("compare", "present", (self.term(owner),), span)
        return self._make("if", "optional", node, test, access, None)

    def _call(self, node: Node) -> Term:
        given = field(node, "arguments") or child_of(node, *_ARGUMENT_LISTS)
        arguments = children(given) if given and given.type in _ARGUMENT_LISTS else [given]
        terms = [self.term(each) for each in arguments if each]
        terms += [self.term(block)] if (block := field(node, "block")) else []
        name = field(node, "function", "constructor", "method", "name", "type", "macro")
        if owner := field(node, "receiver", "object", "scope"):
            callee = self._optional(node, owner, self._make("member", text_of(name), node, owner))
        else:
            callee = self.term(name or children(node)[0])
        if self._language == "ruby" and callee.name in ("require", "require_relative"):
            return self._skipped(node)
        if callee.kind == "name" and callee.name in ("panic", "raise"):
            return self._make("exit", "raise", node, next(iter(terms), None))
        if callee.kind == "if" and callee.name == "optional":
            test, access, _ = callee.parts
            call = self._make("call", "", node, access, *terms)
            return self._make("if", "optional", node, test, call, None)
        call = self._make("call", "", node, callee, *terms)
        if callee.kind == "member" and b"\n" in self._source[callee.span.start : callee.span.end]:
            # In a chain over several lines, each call is only its own part.
            start = callee.span.end - len(callee.name.encode()) - 1
            call = call._replace(span=call.span._replace(start=start))
        return self._optional(node, name, call)

    def _named(self, node: Node) -> Term:
        if len(parts := children(node)) < 2:
            return self.term(next(iter(parts), None))
        key, value = parts[0], parts[-1]
        label = self.term(key)
        is_variable = node.type == "pair" and self._language == "python" and label.kind == "name"
        if is_variable or label.parts or key.type == "computed_property_name":
            return self._make("operation", "entry", node, label, value)
        return self._make("named", label.name.strip('":'), node, value)

    def _unary(self, node: Node) -> Term:
        sign, operand = text_of(node.child(0)), self.term(children(node)[-1])
        if sign in ("!", "not"):
            return self._make("not", "", node, operand)
        if sign == "void":
            return operand if operand.parts else self._make("constant", UNDEFINED, node)
        if sign == "-" and operand.kind == "constant":
            return self._make("constant", f"-{operand.name}", node)
        if sign == "&" and operand.kind == "name" and self._language in ("c", "cpp", "go"):
            return self._make("operation", "address", node, operand)
        return operand if sign in ("&", "*") else self._make("operation", sign, node, operand)

    def _binary(self, node: Node) -> Term:
        operands = [self.term(child) for child in children(node)]
        signs = [child.type for child in node.children if not child.is_named]
        if len(operands) != len(signs) + 1:
            return self._make("operation", " ".join(signs), node, *operands)
        pairs = zip(signs, operands, operands[1:], strict=False)
        links = [self._join(sign, left, right, node) for sign, left, right in pairs]
        return links[0] if len(links) == 1 else self._make("and", "", node, *links)

    def _join(self, sign: str, left: Term, right: Term, node: Node) -> Term:
        if sign in _CONNECTIVES:
            return self._make(_CONNECTIVES[sign], "", node, left, right)
        if sign in ("??", "?:"):
            return self._make("if", "", node, self._is_nullish(left, node), right, left)
        if sign not in _COMPARISONS:
            return self._make("operation", sign, node, left, right)
        name, swaps, is_negated = _COMPARISONS[sign]
        if swaps or (name == "==" and left.kind == "constant"):
            left, right = right, left
        if left[:2] == ("operation", "typeof") and right.name == '"undefined':
            left, right = left.parts[0], right._replace(name=UNDEFINED)
        test = self._make("compare", name, node, left, right)
        if sign in ("==", "!=") and right[:2] in (("constant", NULL), ("constant", UNDEFINED)):
            test = self._is_nullish(left, node)
        return self._make("not", "", node, test) if is_negated else test

    def _is_nullish(self, value: Term, node: Node) -> Term:
        names = (NULL, UNDEFINED) if self._language in SCRIPTS else (NULL,)
        nulls = (self._make("constant", name, node) for name in names)
        tests = (self._make("compare", "==", node, value, null) for null in nulls)
        return self._make("or", "", node, *tests)
