"""The names around a diff's changes, as the index of history finds them."""

import pytest

from greplica_git.git.diffs import FileDiff
from greplica_git.history.search.enclosing import enclosing_names

METHOD = b"""class Pool {
  void close() {
  }
  public static <T> List<T> borrow(
      T key
  ) {
    if (ready(key)) {
// A comment at the margin.
      take(key);
"""


def names(heading, line=1, text=b""):
    hunks = b"\n@@ -%d +%d @@ %b\n-      old\n+      new" % (line, line, heading)
    return enclosing_names(FileDiff("a", "a", False, "blob", hunks), lambda _: text)


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        (b"static CURLcode *send_all(struct a *b,", b"send_all"),
        (b"struct pool *make(int size)", b"make"),
        (b"struct pool {", b"pool"),
        (b"void Pool::drain(int x)", b"drain"),
        (b"func (c *Client) Run() {", b"Run"),
        (b"export const load = async (id) => {", b"load"),
        (b"pub async fn fetch<T>(url: T) {", b"fetch"),
        (b"total = add(a, b)", None),
        (b"a " + b"* " * 90, None),  # A pattern that backtracks would never end.
    ],
)
def test_a_heading_gives_its_name(heading, name):
    assert names(heading) == {name} - {None}


def test_a_method_is_found_inside_its_class():
    assert names(b"class Pool {", 9, METHOD) == {b"Pool", b"borrow"}
