"""Whether a call fits a function's parameters, in Python, JavaScript and TypeScript."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.logic.node_kinds import field, kind_of, text_of
from greplica_git.text.counts import counted

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.logic.units import CodeUnit

_SPREADS = ("list_splat", "spread_element")


class CallShape(NamedTuple):
    positional: int
    keywords: list[str]
    is_open: bool  # It spreads a list or a dictionary, and so may give anything more.


class Signature(NamedTuple):
    positional: list[str]
    by_keyword: set[str]  # The names that may be given as keywords.
    required: list[str]
    takes_more: bool
    takes_any_keyword: bool
    may_be_bound: bool  # Its first parameter is `self`, which a call may give or leave out.
    decorators: tuple[str, ...] = ()  # Another one may give it other parameters.

    def misfit(self, call: CallShape, bound: int) -> str:
        """Return why a call does not fit, or "". It gives `bound` arguments unwritten."""
        count = call.positional + bound
        filled = self.positional[:count]
        if count > len(self.positional) and not self.takes_more:
            return f"takes at most {counted(len(self.positional) - bound, 'argument')}"
        for name in call.keywords:
            if name not in self.by_keyword and not self.takes_any_keyword:
                return f"takes no `{name}`"
            if name in filled and name in self.by_keyword:
                return f"gets `{name}` twice"
        lacking = [name for name in self.required if name not in (*filled, *call.keywords)]
        return f"needs `{lacking[0]}`" if lacking and not call.is_open else ""


def signature_of(unit: CodeUnit, language: str) -> Signature | None:
    """Return a function's parameters, or None if they cannot be known."""
    function = unit.node if kind_of(unit.node) == "function" else field(unit.node, "value", "right")
    if not (function and kind_of(function) == "function") or function.has_error:
        return None
    listed = field(function, "parameters", "parameter")
    parameters = [each for each in listed.named_children if not each.is_extra] if listed else []
    if language == "python":
        return _python(function, parameters)
    if listed and listed.type == "identifier":
        parameters = [listed]
    return _script(unit, function, parameters, is_typed=language != "javascript")


def shape_of_call(ancestors: list[Node]) -> CallShape | None:
    """Return the arguments of the call whose name is the last of these nodes, if it is one."""
    for node in ancestors[-2:-4:-1]:
        callee, given = field(node, "function", "constructor"), field(node, "arguments")
        if callee and given and callee.end_byte == ancestors[-1].end_byte:
            parts = [each for each in given.named_children if not each.is_extra]
            if given.type not in ("arguments", "argument_list"):
                parts = [given]
            keywords = [
                text_of(field(each, "name")) for each in parts if each.type == "keyword_argument"
            ]
            spreads = sum(each.type in (*_SPREADS, "dictionary_splat") for each in parts)
            shape = CallShape(len(parts) - len(keywords) - spreads, keywords, bool(spreads))
            return None if given.type == "template_string" else shape
    return None


def _python(function: Node, parameters: list[Node]) -> Signature | None:
    parent = function.parent
    siblings = parent.named_children if parent and parent.type == "decorated_definition" else []
    decorators = [text_of(each) for each in siblings if each.type == "decorator"]
    if any(each.endswith("overload") for each in decorators):
        return None
    positional, by_keyword, required, stars = list[str](), set[str](), list[str](), set[str]()
    for each in parameters:
        found = re.match(r"(\**|/)(\w*)", text_of(each).replace("/", "/ "))
        mark, name = (
            ("/", "")
            if each.type == "positional_separator"
            else found.groups()
            if found
            else ("", "")
        )
        if mark == "/":
            by_keyword.clear()
        elif mark:
            stars.add(mark + "name" * bool(name))
        else:
            positional += [] if stars else [name]
            by_keyword.add(name)
            required += [] if field(each, "value") else [name]
    is_method = positional[:1] in (["self"], ["cls"]) and "@staticmethod" not in decorators
    return Signature(
        positional,
        by_keyword,
        required,
        "*name" in stars,
        "**name" in stars,
        is_method,
        tuple(decorators),
    )


def _script(unit: CodeUnit, function: Node, parameters: list[Node], *, is_typed: bool) -> Signature:
    body, positional, required = text_of(field(function, "body")), list[str](), list[str]()
    comment = unit.span.source[max(0, unit.span.start - 2000) : unit.span.start].rpartition(b"/**")[
        2
    ]
    for each in parameters:
        name = text_of(field(each, "pattern", "left") or each)
        if name != "this" and not name.startswith("..."):
            positional.append(name)
            is_optional = each.type == "optional_parameter" or bool(field(each, "value", "right"))
            if is_typed:
                is_optional |= text_of(each).endswith("void") and "=>" not in text_of(each)
            else:
                is_optional = is_optional or _expects_nothing(
                    name, body, comment.decode(errors="replace")
                )
            required += [] if is_optional else [name]
    takes_more = any("..." in text_of(each)[:3] for each in parameters) or bool(
        re.search(r"\barguments\b", body)
    )
    return Signature(positional, set(), required, takes_more, False, False)


def _expects_nothing(name: str, body: str, comment: str) -> bool:
    """Return whether a function of JavaScript's is ready for a parameter to be left out."""
    word = rf"(?<![\w.$]){re.escape(name)}(?![\w$])"
    tested = rf"(?:!|typeof |\.\.\.|if ?\(|&& |\|\| ){word}(?!\.)"
    tested += rf"|{word} ?(?:\?|&&|\|\||[!=]==? ?(?:null|undefined|true|false))"
    return bool(re.search(tested, body)) or f"[{name}" in comment
