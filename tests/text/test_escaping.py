import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from greplica_git.text.escaping import cell, code, escape, link, one_line, shorten

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\*_[]()<>&#!|~-+=:@. \n1a", "&amp;", "<!--", "-->", "http://a.b", "1. ", "<b>"]
PLAIN = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(one_line)
TICKED = st.lists(PLAIN | st.just("`"), min_size=1, max_size=5).map("".join)


def inline(markdown):
    """The pieces of a list item's one paragraph."""
    tokens = PARSER.parse(f"- {markdown}")
    assert [token.type for token in tokens[2:-2]] == ["paragraph_open", "inline", "paragraph_close"]
    return [(child.type, child.content) for child in tokens[3].children]


@settings(max_examples=500)
@given(PLAIN)
def test_escaped_text_reads_as_it_was_written(text):
    pieces = inline(escape(text))
    assert all(kind == "text" or content[0] == "@" for kind, content in pieces)
    assert "".join(content for _, content in pieces) == one_line(text)


@settings(max_examples=500)
@given(TICKED)
def test_nobody_is_mentioned_outside_a_code_span(text):
    prose = (content for kind, content in inline(escape(text)) if kind == "text")
    assert not any(re.search(r"(?<![A-Za-z0-9])@[A-Za-z0-9]", content) for content in prose)


@settings(max_examples=500)
@given(TICKED)
def test_code_spans_are_the_only_markup_that_is_kept(text):
    assert {kind for kind, _ in inline(escape(text))} <= {"text", "code_inline"}
    assert "-->" not in escape(text)


@given(TICKED)
def test_code_and_links_hold_any_text(text):
    assert inline(code(text)) == [("code_inline", one_line(text))]
    pieces = [("link_open", ""), ("text", one_line(text)), ("link_close", "")]
    assert inline(link(text, "page.md")) == pieces


@given(TICKED)
def test_a_cell_stays_one_cell(text):
    tokens = PARSER.parse(f"| a | b |\n|---|---|\n| {cell(escape(text))} | end |")
    assert [token.content for token in tokens if token.type == "inline"][-1] == "end"


@pytest.mark.parametrize("text", ["snake_case and a < b, 2 * 3", "Call `a_b(*c)` with x[0] & y."])
def test_ordinary_text_is_left_alone(text):
    assert escape(text) == text


def test_text_cannot_import_a_file():
    assert escape("see @secrets.env") == "see `@secrets.env`"


def test_shorten_cuts_at_a_word():
    assert shorten("alpha  beta\ngamma", 16) == "alpha beta gamma"
    assert shorten("alpha beta gamma", 15) == "alpha beta…"
