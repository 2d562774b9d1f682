"""Reading a task's text for what it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.retrieve.matching import task_text

PYTHON = """Refunds crash

Traceback (most recent call last):
  File "/srv/site-packages/shop/web.py", line 12, in checkout
    cart.pay()
  File "C:\\Code\\shop\\cart.py", line 40, in pay
    raise ValueError(message)
ValueError: the basket has no lines left
"""


def frames(text):
    return [tuple(one) for one in task_text.parse_task(text).mentions if one.depth is not None]


def test_pythons_innermost_frame_is_its_last():
    assert frames(PYTHON) == [
        ("\\Code\\shop\\cart.py", 40, "pay", 0),
        ("/srv/site-packages/shop/web.py", 12, "checkout", 1),
    ]
    assert task_text.parse_task(PYTHON).messages == ["the basket has no lines left"]


@pytest.mark.parametrize(
    ("line", "path", "function"),
    [
        ("    at async Cart.pay (/app/src/cart.ts:40:7)", "/app/src/cart.ts", "pay"),
        ("\tat com.shop.Cart.pay(Cart.java:40)", "Cart.java", "pay"),
        ("\t/go/shop/cart.go:40 +0x1d", "/go/shop/cart.go", None),
        ("    #0 0x55d1 in pay src/cart.c:40", "src/cart.c", "pay"),
        ("             at ./src/cart.rs:40:9", "./src/cart.rs", None),
    ],
)
def test_other_languages_frames(line, path, function):
    assert frames(f"It crashes\n{line}") == [(path, 40, function, 0)]


def test_words_weigh_by_where_they_stand():
    text = "Title\n<!-- hint -->\n### Steps\nprose `quoted`\n```\nblock\n```\nnumpy: 1.26.4"
    weights = task_text.parse_task(text).weights
    assert sorted(weights, key=weights.get) == ["block", "prose", "quoted", "Title"]


def test_a_report_saved_on_windows_reads_the_same():
    assert task_text.parse_task(PYTHON.replace("\n", "\r\n")) == task_text.parse_task(PYTHON)


def test_only_the_ends_of_a_long_paste_are_read():
    filler = "noise\n" * task_text.CHARS_AT_EACH_END
    weights = task_text.parse_task(f"first\n{filler}middle\n{filler}last").weights
    assert {"first", "last"} <= weights.keys() and "middle" not in weights


@given(st.lists(st.sampled_from([*PYTHON.splitlines(), "```", "`", "a.b:9", "\t"]) | st.text()))
def test_any_text_is_read_and_nothing_is_made_up(lines):
    text = "\n".join(lines)
    found = task_text.parse_task(text)
    assert all(one.path in text for one in found.mentions)
    assert all(message in text for message in found.messages)
    assert found.named.keys() == found.weights.keys()


def test_a_sessions_output_repeated_lines_and_ticked_boxes_count_for_little():
    text = "Title\n- [x] searched\n>>> typed()\nprinted\n\nonce\ntwice\ntwice"
    weights = task_text.parse_task(text).weights
    assert weights["printed"] < weights["typed"] < weights["once"] == weights["twice"]
    assert "searched" not in weights
