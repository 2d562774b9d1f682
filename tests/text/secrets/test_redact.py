import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greplica_git.text.secrets import REDACTED, redact, redact_base
from tests.text.secrets.shapes import HARMLESS, SECRETS, fill, written

SETTINGS = ("{}", "It ran with {} last night.", "Steps:\r\n\r\n    {}\r\n", "Run `{}` first.")
FRAGMENTS = [word for shape in SECRETS + HARMLESS for word in written(fill(shape)).split()]
FRAGMENTS += [REDACTED, "password", "token", "key"]


@pytest.mark.parametrize("shape", SECRETS)
def test_the_secret_goes_and_the_text_around_it_stays(shape):
    for seed, setting in enumerate(SETTINGS):
        marked = setting.format(fill(shape, seed))
        assert redact(written(marked)) == re.sub("«.*»", REDACTED, marked)


@pytest.mark.parametrize("shape", HARMLESS)
def test_what_is_no_secret_survives(shape):
    for seed, setting in enumerate(SETTINGS * 5):
        text = setting.format(fill(shape, seed))
        assert redact(text) == text


@pytest.mark.parametrize(
    ("shape", "share"), [("<A24>", 0.97), ("<A40>", 0.99), ("<B40>", 0.98), ("<L40>", 0.95)]
)
def test_a_random_value_needs_no_name(shape, share):
    found = [redact(f"Use {fill(shape, n)} here") == f"Use {REDACTED} here" for n in range(500)]
    assert sum(found) >= share * len(found)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from([*" \n=:;\"'@/", " ", ""]))))
def test_a_second_call_changes_nothing(parts):
    once = redact("".join(word + joint for word, joint in parts))
    assert redact(once) == once


def test_the_products_own_source_has_no_random_value():
    package = Path(__file__).parents[3] / "greplica_git"
    files = [path for path in package.rglob("*.py") if path.parent.name != "secrets"]
    texts = [redact_base(path.read_text("utf-8")) for path in files]
    assert texts and [text[:80] for text in texts if redact(text) != text] == []


def test_what_ids_are_made_from_stays_as_released():
    value = fill("<A32>")
    text = f"ghp_{value} xai-{value} mysql -p{value} redis://:PASSWORD@cache"
    assert redact_base(text) == f"{REDACTED} xai-{value} mysql -p{value} redis://:{REDACTED}@cache"


HOSTILE = """
from greplica_git.text.secrets import redact
for start, unit in [("", "aB3/"), ("", "[REDACTED]a"), ("", "://a:"), ("", "$6$"), ("", "zip "),
                    ("Cookie: ", "a=b; "), ("key=", "a."), ("/hooks/", "a/")]:
    redact(start + unit * (500_000 // len(unit)))
"""


def test_no_rule_stalls_on_repeated_text():
    """A quadratic pattern would need far longer. The timeout keeps that from hanging the suite."""
    assert subprocess.run([sys.executable, "-c", HOSTILE], timeout=200).returncode == 0
