"""Finding a file's test cases and their extents."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.code import syntax
from greplica_git.code.testcases.finder import find_cases

PYTHON = '''\
@pytest.fixture
def app():
    return App()


@pytest.mark.parametrize(
    "value", [1, 2]
)
def test_plain(app, value):
    def test():
        return """
left
"""
    assert test()


class TestGroup:
    def helper(self):
        pass

    async def test_method(
        self,
    ):
        assert 1


def test_after():
    assert 2
'''
SCRIPT = """\
describe('group', () => {
  it('short', () => expect(1).toBe(1))
  // it('commented', () => {})
  test.runIf(isBuild)(
    'a long title',
    async () => {
      expect(2).toBe(2)
    },
  )
})
"""
TABLES = """\
test.each(['milk', "eggs :)"])('strings %s', (item) => {
  add(item)
})
describe.each([[1], [2]])('suite %i', () => {
  it.concurrent.each<[string, () => void]>([
    [/\\(/, curry(add)('no title')], // it's odd
  ])(
    'rows',
    async (item) => {},
  )
})
test.each`
  test | sum
  ${1} | ${'2'}
`('tagged $sum', ({ sum }) => {
  add(sum)
})
test.describe('a suite too', () => {
  test.skipIf('win32' === platform).for([1])('conditional', () => {
  })
})
test.beforeEach(async function setUp() {})
"""
DENO = """\
Deno.test("title", () => {
});
Deno.test.only(async function named() {
});
Deno.test({
  permissions: { name: "no title" },
  name: "among options",
  fn() {},
});
Deno.test({ ignore: true }, function afterOptions() {
});
Deno.test.ignore("before options", { only: true }, async (t) => {
  await t.step("step", () => {});
});
"""
GO = """\
func TestParse(t *testing.T) {
\tt.Run("inner", func(t *testing.T) {
\t})
}

func helper() {
}
"""
RUST = """\
mod tests {
    #[test]
    fn parses() {
        check("
}
");
    }
}
rgtest!(r16, |dir: Dir| {
    dir.create();
});
"""
JAVA = """\
public class ParserTest {
    @Test
    void parses() {
        check();
    }
}
"""
TCL = "start_server {} {\n    test {GET a key} {\n        r get a\n    } {1}\n}\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "test_a.py",
            PYTHON,
            [("test_plain", 6, 14), ("TestGroup.test_method", 21, 24), ("test_after", 27, 28)],
        ),
        ("a.spec.ts", SCRIPT, [("short", 2, 2), ("a long title", 4, 9)]),
        (
            "a.test.ts",
            TABLES,
            [
                ("strings %s", 1, 3),
                ("rows", 5, 10),
                ("tagged $sum", 12, 17),
                ("conditional", 19, 20),
            ],
        ),
        (
            "a_test.ts",
            DENO,
            [
                ("title", 1, 2),
                ("named", 3, 4),
                ("among options", 5, 9),
                ("afterOptions", 10, 11),
                ("before options", 12, 14),
            ],
        ),
        ("a_test.go", GO, [("TestParse", 1, 4)]),
        ("a.rs", RUST, [("parses", 2, 7), ("r16", 9, 11)]),
        ("ParserTest.java", JAVA, [("ParserTest.parses", 2, 5)]),
        ("a.tcl", TCL, [("GET a key", 2, 4)]),
        ("a_test.cc", "TEST(Parser, Empty)\n{\n  f();\n}\n", [("Parser.Empty", 1, 4)]),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_cases_have_their_names_and_lines(path, text, expected, ending):
    found = find_cases(path, text.replace("\n", ending).encode())
    assert [case[:3] for case in found] == expected


def test_a_title_is_a_symbol_however_it_is_given():
    symbols = syntax.parse("a.test.ts", (TABLES + DENO).encode()).symbols
    assert {name: each.spans for name, each in symbols.items() if name not in ("setUp", "fn")} == {
        "strings %s": ((1, 3),),
        "suite %i": ((4, 11),),
        "suite %i.rows": ((5, 10),),
        "tagged $sum": ((12, 17),),
        "a suite too": ((18, 21),),
        "a suite too.conditional": ((19, 20),),
        "title": ((23, 24),),
        "named": ((25, 26),),
        "among options": ((27, 31),),
        "afterOptions": ((32, 33),),
        "before options": ((34, 36),),
    }


@given(
    st.lists(st.sampled_from((PYTHON + TABLES + DENO + GO + RUST + JAVA).split("\n")), max_size=40)
)
def test_cases_of_any_text_are_in_order_and_apart(lines):
    for path in ("a.py", "a.ts"):
        found = find_cases(path, "\n".join(lines).encode())
        ends = [0, *(case.last for case in found)]
        assert all(
            end < c.first <= c.last <= len(lines) for end, c in zip(ends, found, strict=False)
        )


@pytest.mark.parametrize(
    ("path", "names"),
    [("a.spec.ts", ["builds"]), ("a.test.mjs", ["builds"]), ("ATest.php", ["testBuild", "builds"])],
)
def test_a_function_named_test_is_a_helper_in_javascript(path, names):
    code = b"function testBuild() {\n  build()\n}\ntest('builds', () => {\n  testBuild()\n})\n"
    assert [case.name for case in find_cases(path, code)] == names
