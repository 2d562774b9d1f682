import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.decisions.transcripts.sentence_kinds import read_prompt, read_reply
from greplica_git.decisions.transcripts.typed_text import typed_passages
from greplica_git.text.gist import GistIndex, gist, is_same_gist


@pytest.fixture
def shop():
    """These tests need no repository."""


def read(text, manner="prompt"):
    return read_prompt(typed_passages(text), manner, follows_work=True)


@pytest.mark.parametrize(
    "text",
    [
        "No, don't use floats for money, keep integer cents",
        "No floats for money.",
        "no no dont mock the database in these tests use the real one",
        "Stop. Never edit generated files.",
        "actually use postgres not sqlite",
        "That’s wrong, timestamps must be UTC.",
        "We use pnpm here, not npm.",
        "No, the timeout is in milliseconds, not seconds.",
        "Use the logging module instead of print.",
        "No. Validation belongs in the model, not in the view.",
        "From now on write docstrings in Google style.",
        "No, never push directly to main.",
        "No, don't catch the exception, let it propagate.",
        "No, the cache key must include the tenant id.",
        "No, don't install requests, use urllib.",
        "Don't touch the migrations folder, those are already applied in production.",
        "please don't amend commits - it breaks the workflow",
    ],
)
def test_a_rule_is_a_durable_correction(text):
    reading = read(text)
    assert (reading.gate, reading.durable, reading.quote) == ("correction", True, text)


def test_a_general_statement_that_directs_no_one_is_only_a_candidate():
    assert not read("Every service always logs errors as events.").durable


def test_a_rule_is_cut_out_of_dictation():
    rule = "dont use floats for money ever just keep integer cents because rounding bit us before"
    text = f"ok so um i was looking at this and i dont love it like {rule} anyway go run the tests"
    assert (read(text).what, read(text).durable) == (rule, True)


@pytest.mark.parametrize("manner", ["rejection", "interrupt", "mid_turn"])
@pytest.mark.parametrize("text", ["Keep money in integer cents.", "Leave the migrations alone."])
def test_a_plain_rule_is_a_correction_only_when_it_stops_the_agent(text, manner):
    reading = read(text, manner)
    assert (reading.gate, reading.durable, reading.tags) == ("correction", True, [manner])
    assert read(text).gate == "request"


@pytest.mark.parametrize("manner", ["prompt", "rejection"])
@pytest.mark.parametrize(
    "text",
    [
        "Why did you use floats instead of ints?",
        "Should we use floats or cents?",
        "what does this function do",
        "Is it true that we never use floats?",
        "Can you run the tests again?",
        "No, run the tests first.",
        "commit and push",
        "don't commit yet",
        "no thanks",
        "Stop. Show me the diff.",
    ],
)
def test_questions_and_errands_are_not_candidates(text, manner):
    assert read(text, manner) is None


@pytest.mark.parametrize(
    "text",
    [
        "No, that's not what I meant.",
        "The total is still wrong for empty carts.",
        "No, go with option 2 instead.",
        "No, don't use the cache for now.",
        "No, maybe we should use a queue instead.",
        "why don't you just inline the helper?",
        "no, the parser is defined there but never called",
        "No, use pagination",
        "we don't need that test",
        "No, we don't need the second fixture.",
        "no, use the other file",
        "No, don't touch that file.",
        "Could you use a lookup table instead of nested conditions?",
        "we don't need a plugin system",
    ],
)
def test_pushback_that_states_no_rule_is_only_a_candidate(text):
    assert (read(text).gate, read(text).durable) == ("correction", False)


RULE = "Never use tabs in templates."


@pytest.mark.parametrize(
    "text",
    [
        f"look at this\n```\n{RULE}\n```",
        f"I got this feedback:\n{RULE}",
        f"> {RULE}",
        f"Tabs in templates\n\nLow Severity\n\n{RULE}",
        f"it broke:\n{RULE}\nTraceback (most recent call last):\n  File",
        f"see src/a.py:3:9: {RULE}",
        f"The render_page function mixes two kinds of indentation, which could confuse the "
        f"template engine. Consider converting them all. {RULE}",
    ],
)
def test_pasted_text_is_not_the_users(text):
    assert "Never" not in " ".join(typed_passages(text))


@pytest.mark.parametrize("paste", ["```\nboom\n```\n", "ValueError: boom\n  more\n\n", "> a\n"])
def test_words_after_a_paste_are_the_users(paste):
    assert read(paste + RULE).quote == RULE


def test_an_element_inside_a_sentence_is_the_users():
    text = "No, don't use <b>bold</b> for headings, use <my-title> instead."
    assert read(text).quote == text


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("I'll assume the timeout is in seconds.", "assumption"),
        ("Since no currency was specified, I assumed USD.", "assumption"),
        ("I'll fall back to the local cache when Redis is down.", "fallback"),
        ("I skipped the flaky test_upload test.", "skip"),
        ("I'll leave pagination for later.", "deferral"),
    ],
)
def test_silent_decisions(text, tag):
    [reading] = read_reply(f"The parser is done. {text} Should I run the tests?")
    assert (reading.gate, reading.quote, reading.tags) == ("silent", text, [tag])
    assert reading.durable


@pytest.mark.parametrize(
    "text",
    [
        "Should I assume the timeout is in seconds?",
        "I'll assume the timeout is in seconds. Is that right?",
        "As you asked, I'll skip the validation.",
        "The old code assumes that the list is sorted.",
        "```\n# I'll assume the timeout is in seconds\n```",
    ],
)
def test_what_is_asked_or_described_is_not_silent(text):
    assert not list(read_reply(text))


def test_an_agents_own_routine_blocks_no_gate():
    said = [
        "I'll skip the rest as out of scope.",
        "That last remark I'm skipping - it is harmless.",
        "This is small, so I'll skip the formal plan.",
        "You didn't specify a version, so let me look at the tags.",
        "Skipping 40 lines",
        "I'm using the release checklist because this ships today.",
    ]
    assert [one.durable for text in said for one in read_reply(text)] == [False] * len(said)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Don't use floats for money, keep integer cents", "money in integer cents, no floats", 1),
        ("Let's use SQLite for the cache because it is small", "keep the cache in sqlite", 1),
        ("Use tabs, not spaces", "Use spaces, not tabs", 0),
        ("Log request bodies", "Never log request bodies", 0),
        ("The upload client timeout is in seconds", "The upload client timeout is in minutes", 0),
    ],
)
def test_sameness(one, other, expected):
    assert is_same_gist(gist(one), gist(other)) == expected


SENTENCES = st.lists(st.sampled_from(["tabs", "cache", "not", "log", "queue", "json", "utc"]))


@given(st.lists(SENTENCES.map(" ".join), max_size=8), SENTENCES.map(" ".join))
def test_the_index_finds_what_comparing_with_all_would(texts, wanted):
    index = GistIndex()
    for text in texts:
        index.add(text, text)
    expected = [text for text in texts if gist(text) and is_same_gist(gist(text), gist(wanted))]
    assert list(index.find(wanted)) == expected


PIECES = st.sampled_from(
    [
        *("No, ", "don't use ", "floats ", "instead of ", "cents", ". ", "?", "\n", "\n\n", "İ"),
        *("```", "<a>", "</a>", "<system-reminder>", "</system-reminder>", "error: ", "x" * 330),
        *("I'll assume ", "because ", "1. ", "always keep ", "anyway ", ":", "\u2028", "\r\n"),
    ]
)


@given(st.lists(PIECES, max_size=25).map("".join), st.sampled_from(["prompt", "rejection"]))
def test_a_quote_is_always_one_unbroken_span(text, manner):
    for reading in filter(None, [read(text, manner), *read_reply(text)]):
        assert reading.what in reading.quote
        assert reading.quote in text
