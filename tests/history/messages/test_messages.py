import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.history.messages import is_noise, parse, statements
from greplica_git.text.secrets import redact

STATED = {
    "feat(css): support nested imports in scoped blocks": "fact",
    "Fix crash in parse_header when the line is empty": "insight",
    "Add --no-color flag": "fact",
    "feat(lib): minify but keep pure annotations for bundlers": "fact",
    "cache: use a ring buffer instead of a linked list": "decision",
    "Feat(API)!: return 404 for a missing cart": "requirement",
    "feat: page results\n\nBREAKING-CHANGE: `list_orders` returns at most 50 rows.": "requirement",
    "Store prices in cents\r\n\r\nFloats lose money because sums\nround.": "decision",
    'Revert "cache the parsed headers"\n\nThis reverts commit abcdef1.\n\n'
    "It served stale cookies to other users.": "insight",
}
SILENT = [
    "fix typo",
    "wip",
    "chore(deps): update dependency left-pad to v2",
    "docs: explain the cache because people ask",
    "Merge branch 'main' into topic",
    "Bump version to 1.2.3",
    "fix bug",
    "Fixing issue 12: 'The button is missing on the page'",
    'Revert "cache the parsed headers"\n\nThis reverts commit abcdef1.',
]
PIECES = [
    *STATED,
    *SILENT,
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "* ",
    "```",
    "<!--",
    "-->",
    "# Why",
    "…",
    "(",
]
PIECES += [
    "Because it must never block. ",
    "Signed-off-by: A <a@example.com>",
    "TOKEN=abc123def456",
]


def texts(message):
    return " ".join(found.text for found in statements(parse(message)))


@pytest.mark.parametrize(("message", "kind"), STATED.items())
def test_each_style_gives_a_claim_of_its_kind(message, kind):
    assert [found.kind for found in statements(parse(message))] == [kind]


@pytest.mark.parametrize("message", SILENT)
def test_chores_and_empty_words_give_none(message):
    assert texts(message) == ""


def test_a_conventional_prefix_is_read_in_any_spelling():
    assert parse("test!: x")[2:6] == ("test", None, "x", True)
    assert parse("Feat(API): x")[2:6] == ("feat", "API", "x", False)


@pytest.mark.parametrize("label", ["IMPORTANT", "decision"])
def test_a_label_on_a_wrapped_line_is_part_of_its_sentence(label):
    said = f"The queue is bounded because the mark\n{label}: it stops a slow reader filling memory."
    assert " ".join(said.split()[1:]) in texts(f"Bound the queue of pending writes\n\n{said}")


def test_trailers_logs_code_and_squashed_steps_stay_out():
    text = texts(
        "Bound the queue of pending writes (#12)\n\n"
        "A slow reader filled memory because the queue had no limit.\n\n"
        "```\nqueue.push(item)\n```\n\nERROR out of memory\n\n"
        "* fix: address review\n\n* chore: lint\n\nCo-authored-by: A <a@example.com>\n"
    )
    assert text.endswith("A slow reader filled memory because the queue had no limit.")
    assert "#12" not in text


def test_a_revert_with_a_reason_says_what_was_tried():
    assert texts([*STATED][-1]) == (
        '"cache the parsed headers" was tried, and reverted because '
        "it served stale cookies to other users."
    )


@pytest.mark.parametrize(
    "secret",
    [
        'PASSWORD="two words"',
        "ghp_" + "a1B2" * 9,
        "https://me:hunter22@example.com",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_redacted(secret):
    message = parse(f"Read the key from the vault\n\nIt leaked because {secret} was in the image.")
    assert "[REDACTED]" in message.text
    assert not any(word in str(message) for word in ("two words", "a1B2", "hunter22", "MIIEow"))


@pytest.mark.parametrize(
    ("message", "author", "paths", "noise"),
    [
        ("feat: add carts", "renovate[bot]", ["a.py"], True),
        ("release: v1.2.0", "A", ["a.py"], True),
        ("Run black on everything", "A", ["a.py"], True),
        ("Update", "A", ["package-lock.json"], True),
        ("feat: add carts", "Abbot", ["a.py"], False),
    ],
)
def test_noise(message, author, paths, noise):
    assert is_noise(parse(message), author, "a@example.com", paths) == noise


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12).map("".join))
def test_any_message_parses_and_every_quote_is_verbatim(message):
    for found in statements(parse(message)):
        assert found.quote and found.quote in redact(message)
        assert "example.com" not in found.text


HOSTILE = """
from greplica_git.history.messages import is_noise, parse, statements
from greplica_git.decisions.transcripts.typed_text import typed_passages
from greplica_git.decisions.transcripts.sentence_kinds import read_prompt, read_reply
from greplica_git.text.secrets import redact
units = ["a", "a ", " ", "\\n", "a.", "a@", "a-", "(", "[", "`", "<a>", "<!--", "#1 ", "* ", "A_",
         "password=", 'key="', "http://a:", "-----BEGIN PRIVATE KEY-----", "no, ", "eyJa.", "a:"]
for unit in units:
    for start in ("", "fix: bound the queue\\n\\n"):
        text = start + unit * (1_000_000 // len(unit))
        message = parse(text)
        statements(message), is_noise(message, "A", "a", [])
    read_prompt(typed_passages(redact(text)), "prompt", follows_work=True), list(read_reply(text))
"""


def test_no_pattern_stalls_on_a_megabyte():
    """A quadratic pattern would need hours. The timeout only keeps that from hanging the suite."""
    assert subprocess.run([sys.executable, "-c", HOSTILE], timeout=400).returncode == 0


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("Output of chcp was not parsed as a number", "Fixed: Output of chcp"),
        ("Progress bar always at 100% for large files\n\nFixes #12", "Fixed: Progress bar"),
        (
            "fix: walk first parents only\n\nThe library's log follows every parent of a merge.",
            ". The problem: the library's log",
        ),
        (
            "Stream the export to disk\n\nCurrently the export holds every row in memory.",
            ". At the time, the export holds",
        ),
        (
            "Drop the pixel size variables\n\nThey are not needed because viewers resize images.",
            "variables. They are not needed",
        ),
    ],
)
def test_a_fault_is_not_told_as_today_nor_a_reason_as_past(message, said):
    assert said in texts(message)


def test_a_forms_empty_answer_is_no_breaking_change():
    assert not parse("feat: page results\n\nBREAKING CHANGE: None.").breaking
