"""How a conversation's task chooses what a read brings."""

import pytest

from tests.repos import claim, proposal

COMMENT = "The gateway drops frames over 4 KB, so a longer reply would be lost."
PARTS = {
    "refund": (
        "def refund(order):\n    return -order.total\n",
        "def refund(order):\n    if order.refunded:\n        return 0\n    return -order.total\n",
        "Fix double refunds\n\nA retried webhook refunded an order twice, because we kept no flag.",
    ),
    "avatar": (
        "def avatar(user):\n    return user.picture.url\n",
        "def avatar(user):\n    return user.picture.url if user.picture else None\n",
        "Fix the avatar of a guest\n\nThe profile page crashed, because a guest has no picture.",
    ),
    "download": (
        "def download(name):\n    return open(name)\n",
        "def download(name):\n    return open(basename(name))\n",
        "Fix path traversal in downloads (CVE-2026-0001)",
    ),
    "reply": (
        "def reply(text):\n    return text\n",
        f"def reply(text):\n    # {COMMENT}\n    return text[:4096]\n",
        "Fix #12",
    ),
}
WHOLE = {"file_path": "shop.py"}


@pytest.fixture
def fixes(repo, memory):
    """A file with a fix in each of four functions. Gives the start of each fix's id."""
    text, ids = "\n\n".join(before for before, _, _ in PARTS.values()), {}
    repo.commit("Start", {"shop.py": text})
    for name, (before, after, message) in PARTS.items():
        text = text.replace(before, after)
        ids[name] = repo.commit(message, {"shop.py": text})[:10]
    memory.ingest()
    memory.context("index")
    return ids


def named(text, fixes):
    return {name for name, id in fixes.items() if id in text}


def test_with_no_task_a_whole_file_brings_only_rules_and_security_fixes(memory, hook, fixes):
    fact = claim("c.fact", "shop.py#avatar", text="Pictures are square.")
    rule = claim("c.rule", "shop.py#refund", text="Amounts are in cents.", kind="decision")
    memory.apply(proposal(fact, rule))
    memory.approve("c.rule")
    text = hook("claude", "read", "Read", WHOLE)
    assert named(text, fixes) == {"download"} and "in cents" in text and "square" not in text


def test_the_task_chooses_and_subagents_share_it(repo, memory, hook, fixes):
    facts = {"avatar": "Pictures are square.", "refund": "A refund goes to the first card."}
    memory.apply(proposal(*(claim(f"c.{at}", f"shop.py#{at}", text=facts[at]) for at in facts)))
    hook("claude", "prompt", prompt="A retried webhook refunds an order twice. Key: hunter2zebra")
    hook("claude", "prompt", prompt="yes, go ahead")
    text = hook("claude", "read", "Read", WHOLE, agent_id="helper")
    assert named(text, fixes) == {"refund"} and "first card" in text and "square" not in text
    assert b"hunter2" not in (repo.store / "hooks.sqlite").read_bytes()


def test_a_claim_that_came_with_the_prompt_is_not_told_again(hook, fixes):
    told = hook("claude", "prompt", prompt="A retried webhook refunded an order twice")
    assert named(told, fixes) == {"refund"}
    assert not hook("claude", "read", "Read", WHOLE)


def test_a_comment_that_was_read_is_not_quoted(hook, fixes):
    asked = "Why does the gateway drop frames of a longer reply?"
    assert COMMENT in hook("claude", "prompt", prompt=asked, session_id="unread")
    below = hook("claude", "read", "Read", WHOLE | {"offset": 17}, session_id="below")
    assert named(below, fixes) == {"reply"} and COMMENT in below
    around = hook("claude", "read", "Read", WHOLE | {"offset": 15})
    assert named(around, fixes) == {"reply"} and COMMENT not in around
    assert COMMENT not in hook("claude", "prompt", prompt=asked)


@pytest.mark.parametrize(
    ("prompt", "is_told"),
    [
        ("An order is refunded twice", True),
        ("`refund` pays an order twice", False),
        ("An order is refunded twice by shop.py", False),
        ('Traceback:\n  File "/srv/shop.py", line 2, in refund\nAttributeError: refunded', True),
    ],
)
def test_a_prompt_is_not_told_the_place_that_it_names(hook, fixes, prompt, is_told):
    assert ("Likely places" in hook("claude", "prompt", prompt=prompt)) == is_told
