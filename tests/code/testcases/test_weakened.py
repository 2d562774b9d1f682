import pytest

from greplica_git.code.testcases.weakened import find_weakened, scan

# For each language: a test's opening, an assertion, its close, and the opening of a skipped one.
STYLES = {
    "pytest": ("def test_pay():", "assert pay({})", "", "@pytest.mark.skip\ndef test_pay():"),
    "unittest": (
        "def test_pay(self):",
        "self.assertTrue(pay({}))",
        "",
        "def test_pay(self):\nself.skipTest('x')",
    ),
    "jest": ("it('pays', () => {", "expect(pay({})).toBe(1)", "})", "it.skip('pays', () => {"),
    "vitest": (
        "test(\n'pays',\n() => {",
        "await expect.poll(pay({})).toBe(1)",
        "})",
        "test.skipIf(ci)('pays', () => {",
    ),
    "table": (
        "test.each([\n'a',\n])('pays %s', () => {",
        "expect(pay({})).toBe(1)",
        "})",
        "test.skip.each([\n'a',\n])('pays %s', () => {",
    ),
    "deno": (
        "Deno.test({\nname: 'pays',\nfn() {",
        "assert(pay({}))",
        "}})",
        "Deno.test.ignore('pays', () => {",
    ),
    "go": (
        "func TestPay(t *testing.T) {",
        't.Errorf("{}")',
        "}",
        "func TestPay(t *testing.T) {\nt.Skip()",
    ),
    "rust": (
        "#[test]\nfn pays() {",
        "assert_eq!(pay({}), 1);",
        "}",
        "#[test]\n#[ignore]\nfn pays() {",
    ),
    "java": (
        "@Test\nvoid pays() {",
        "assertEquals(1, pay({}));",
        "}",
        '@Disabled("x")\n@Test void pays() {',
    ),
    "kotlin": (
        "@Test\nfun `it pays`() {",
        "assertTrue(pay({}))",
        "}",
        "@Ignore\n@Test\nfun `it pays`() {",
    ),
    "xunit": (
        "[Fact]\npublic void Pays() {",
        "Assert.True(Pay({}));",
        "}",
        '[Fact(Skip = "a bug")]\npublic void Pays() {',
    ),
    "rspec": ('it "pays" do', "expect(pay({})).to eq 1", "end", 'xit "pays" do'),
    "phpunit": (
        "public function testPay() {",
        "$this->assertTrue(pay({}));",
        "}",
        "public function testPay() {\n$this->markTestSkipped();",
    ),
    "xctest": (
        "func testPay() {",
        "XCTAssertTrue(pay({}))",
        "}",
        "func testPay() {\nthrow XCTSkip()",
    ),
    "gtest": (
        "TEST(Shop, Pays) {",
        "EXPECT_TRUE(pay({}));",
        "}",
        "TEST(Shop, Pays) {\nGTEST_SKIP();",
    ),
}


def kinds(before, after):
    return [
        finding["kind"]
        for finding in find_weakened({"file": (scan("file", before), scan("file", after))})
    ]


@pytest.mark.parametrize("style", STYLES)
def test_each_way_of_weakening_a_test(style):
    opening, assertion, close, skipped = STYLES[style]

    def source(opening=opening, values=(1, 2)):
        return "\n".join([opening, *map(assertion.format, values), close])

    assert kinds(source(), "") == ["removed"]
    assert kinds(source(), source().replace("\n", "\n// ").join(["// ", ""])) == ["removed"]
    assert kinds(source(), source(skipped)) == ["skipped"]
    assert kinds(source(), source(values=[1])) == ["assertions_dropped"]
    assert kinds(source(), source(values=[3, 4, 5])) == []
    assert kinds(source(), source().replace("\n", "\r\n    ")) == []
    assert kinds(source(), source(opening.replace("ay", "ayment"))) == []
    assert kinds("", source(skipped)) == []
    assert (
        find_weakened(
            {
                "a": (scan("file", source()), scan("file", "")),
                "b": (scan("file", ""), scan("file", source())),
            }
        )
        == []
    )


def test_an_assertion_that_cannot_fail_counts_as_dropped():
    before = "def test_a():\n    assert pay() == 1\n"
    assert kinds(before, "def test_a():\n    assert True\n") == ["assertions_dropped"]


def test_splitting_a_test_drops_nothing():
    before = "def test_a():\n    assert one()\n    assert two()\n"
    assert kinds(before, "def test_a():\n    assert one()\ndef test_b():\n    assert two()\n") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("describe('a', () => {\nit('b', f)", "describe.skip('a', () => {\nit('b', f)"),
        ("it('a', f)\nit('b', f)", "it.only('a', f)\nit('b', f)"),
        ("class A:\n def test_a(s): pass", "@unittest.skip('x')\nclass A:\n def test_a(s): pass"),
        ("def test_a(): pass", "pytestmark = pytest.mark.skip\ndef test_a(): pass"),
    ],
)
def test_turning_off_many_tests_at_once(before, after):
    assert kinds(before, after) == ["skipped"]
