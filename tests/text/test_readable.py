"""Markup and tickets' marks, which a claim's text must not show."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.history.messages import parse, statements
from greplica_git.text.readable import readable, with_reason
from tests.ingest.histories import BASE, RETRY, about, previewed

MARKED = {
    "Use :py:meth:`~shop.Cart.add` or {meth}`Cart.put`.": "Use `shop.Cart.add` or `Cart.put`.",
    "See {ref}`lazy carts <design.lazy>` first.": "See lazy carts first.",
    "Both ``base`` and ``offset`` went.": "Both `base` and `offset` went.",
    "Totals round once (:issue:`12`, :pull:`13`).": "Totals round once.",
    "As `the manual <https://x.test/a>`_ says.": "As the manual says.",
    "Calls [`Cart::add`] and [`put`](crate::put).": "Calls `Cart::add` and `put`.",
    "Like {@link Cart#add the adder}, not {@code null}.": "Like `Cart.add`, not `null`.",
    "<p>It is <code>a</code> &amp; <b>b</b>.": "It is `a` & b.",
    "It does *not* read **the `env` file**.": "It does not read the `env` file.",
    "Heights may be negative: ```sh pick --height=-1 ```.": "Heights may be negative.",
    "Logs to +stdout+ in C++ (a+b+c).": "Logs to `stdout` in C++ (a+b+c).",
    "It clears the screen :).": "It clears the screen.",
}
PLAIN = [
    "Globs such as **/*.py and *.c or src/* match.",
    "It sets *err and **argv, then a[i](x) and `**kw`, `{n}` and `:a:`.",
    "`_private` and __init__ keep N*M*K slots (0, ...) in `<p>`.",
]


@pytest.mark.parametrize(("text", "plain"), [*MARKED.items(), *zip(PLAIN, PLAIN, strict=True)])
def test_markup_becomes_prose_and_code_stays(text, plain):
    assert readable(text) == plain


@given(st.lists(st.sampled_from([*MARKED, *PLAIN]), max_size=4))
def test_one_sentences_markup_does_not_reach_into_the_next(texts):
    assert readable(" ".join(texts)) == " ".join(map(readable, texts))


@pytest.mark.parametrize(
    "form",
    [
        "{}.  This fixes #420",
        "{}. This should fix issue #420 and #421.",
        "{}. Fix for issue #330.",
        "{} in order to fix #39",
        "{}, closes shop/cart#3 (#41)",
        "{} [Delivers #7104]",
        "{} (backport of #12) (!57)",
        "{} (GH4644)",
        "{} [sc-123]",
        "{}, fixes SHOP-12",
        "{} - SHOP-12",
        "Pull request #88: {}",
        "!57 {}",
        "[#7104] [SHOP-12] {}",
        "(SHOP-12) {}",
        "[Finishes #7104] {}",
        "Fixed #123 -- {}",
        "Issue 69 fixed. {}",
        "Bug 1234567 - {} r=dev",
        "8301234: {}",
        "GH4228 {}",
        "(fix): {}",
        "Merge branch 'seat' into 'main'\n\n{}\n\nSee merge request shop/cart!4",
    ],
)
def test_a_tickets_mark_goes_with_the_words_that_lead_to_it(form):
    said = "Lock the seat while paying"
    assert parse(form.format(said)).summary == said


@pytest.mark.parametrize(
    "subject",
    ["Hash the seat (SHA-256)", "Send prompts to GPT-4", "UTF-8 names are kept", "Close on EOF"],
)
def test_a_name_is_no_ticket(subject):
    assert parse(subject).summary == subject


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (
            "Fix seat locking broken by #92 (#93)",
            "Fixed seat locking broken by another change.",
        ),
        (
            "Fix seat locking (#9)\n\n* Fix seat locking when the gateway times out twice",
            "Fixed seat locking when the gateway times out twice.",
        ),
        (
            "Fix seat locking\n\nThis commit fixes seat locking when the gateway times out twice.",
            "Fixed seat locking when the gateway times out twice.",
        ),
        (
            "Lock the seat while paying\n\nThis avoids double sales. Gateways put the holder in\n"
            "INFO replies, because locks expire.",
            "Lock the seat while paying. This avoids double sales.",
        ),
        (
            "Lock the seat while paying\n\nexpire locks\n"
            "refuse a second payment for a locked seat since it doubles\nlog holders",
            "Lock the seat while paying. Expire locks; refuse a second payment for a locked seat "
            "since it doubles; log holders.",
        ),
    ],
)
def test_a_statement_is_whole_and_says_nothing_twice(message, text):
    assert statements(parse(message))[0].text == text


@pytest.mark.parametrize(
    ("subject", "reason", "text"),
    [
        ("fix: lock ``seat`` (#9)", "fix: lock seat", "fix: lock `seat` (#9)"),
        ("Lock seats. Pay once", "Pay once. Two paid.", "Lock seats. Pay once. Two paid."),
        ("Lock seats", "This fixes #420.", "Lock seats"),
        ("Lock seats", "{meth}`pay` ran twice. :issue:`4`", "Lock seats. `pay` ran twice."),
    ],
)
def test_a_reason_adds_only_what_its_subject_lacks(subject, reason, text):
    assert with_reason(subject, reason) == text


def test_a_claims_text_is_plain_and_its_quote_is_as_written(repo):
    comment = "Sleeps because {meth}`Gate.open` and [`Gate`] refuse eager callers."
    message = "Retry failed uploads in :func:`retry` up to ``three`` times.  This fixes #420"
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(message, {"app.py": f"{BASE}{RETRY}    # {comment}\n"})
    graph = previewed(repo)
    assert about(graph, "uploads")[0]["text"].endswith("in `retry` up to `three` times.")
    assert "because `Gate.open` and `Gate` refuse" in about(graph, "sleeps")[0]["text"]
    evidence = [edge for edge in graph["edges"] if edge["kind"] == "evidenced_by"]
    assert {edge["metadata"]["quote"] for edge in evidence} == {message, comment}


def test_why_quotes_a_squashed_fix_once_and_without_markup(repo, memory):
    subject = "fix: stop ``start`` from crashing"
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(f"{subject} (#7)\n\n* {subject}\n\n* wip", {"app.py": f"{BASE}    assert engine\n"})
    repo.commit("chore: grow", {"other.py": RETRY})
    memory.ingest()
    markdown = memory.why("app.py:3")["markdown"]
    assert "stop `start` from crashing (#7)" in markdown
    assert markdown.count("from crashing") == 1
