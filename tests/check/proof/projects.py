"""One small project for each runner. Each has a fix that a test guards, and one that none does."""

import json
from typing import NamedTuple

TITLE = """keeps "0" & it's $(touch pwned) [low]"""


class Project(NamedTuple):
    program: str  # What must be installed.
    source: str
    code: str  # With `{low}` and `{high}` where the fixes go.
    low: str
    high: str
    test_file: str
    tests: str  # With `{guard}` where the first fix's test goes.
    guard: str
    guard_name: str
    files: dict

    def commit_history(self, repo):
        """Return the ids of the guarded fix and the unguarded one."""

        def texts(low="", high="", guard=""):
            code = self.code.replace("{low}", low).replace("{high}", high)
            above = code if self.test_file == self.source else ""
            return {self.source: code, self.test_file: above + self.tests.replace("{guard}", guard)}

        ignored = {".gitignore": "node_modules\ntarget\nCargo.lock\n__pycache__\n"}
        repo.commit("Add clamp", self.files | ignored | texts())
        low = repo.commit("Fix negative sizes", texts(self.low, "", self.guard))
        return low, repo.commit("Fix huge sizes", texts(self.low, self.high, self.guard))


_PYTHON = (
    "lib/src/sizes/__init__.py",
    "def clamp(size):\n{low}    size = int(size)\n{high}    return size\n",
    "    if size < 0:\n        return 0\n",
    "    if size > 100:\n        return 100\n",
    "lib/tests/test_sizes.py",
)
PYTEST = Project(
    "python3",
    *_PYTHON,
    "import pytest\nfrom sizes import clamp\n\n\n"
    "def test_plain():\n    assert clamp(5) == 5\n{guard}",
    '\n\nclass TestLow:\n    @pytest.mark.parametrize("size", [0, -1], ids=["a.b c", "d::[e]"])\n'
    "    def test_negative(self, size):\n        assert clamp(size) == 0\n",
    "TestLow.test_negative",
    {"lib/pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-x"\n'},
)
UNITTEST = Project(
    "python3",
    *_PYTHON,
    "import unittest\nfrom sizes import clamp\n\n\nclass Sizes(unittest.TestCase):\n"
    "    def test_plain(self):\n        self.assertEqual(clamp(5), 5)\n{guard}",
    '\n    def test_negative(self):\n        """Says what it is."""\n'
    "        for size in (0, -1):\n            with self.subTest(size=size):\n"
    "                self.assertEqual(clamp(size), 0)\n",
    "Sizes.test_negative",
    {"lib/pyproject.toml": ""},
)


def _script(runner, head, check, guard_head=None, name=TITLE, is_module=False):
    export = "export { clamp }" if is_module else "module.exports = { clamp }"
    load = (
        "import { clamp } from '../size.js'"
        if is_module
        else "const { clamp } = require('../size.js')"
    )
    manifest = {"scripts": {"test": runner}, "type": "module" if is_module else "commonjs"}
    opening = guard_head or "test('{}', (t) => {{".format(TITLE.replace("'", "\\'"))
    return Project(
        runner.split()[0],
        "my app/size.js",
        "function clamp(size) {\n{low}  size = Math.trunc(size)\n{high}  return size\n}\n" + export,
        "  if (size < 0) return 0\n",
        "  if (size > 100) return 100\n",
        "my app/test/size.test.js",
        f"{head}\n{load}\n\ntest('plain', (t) => {{\n  {check.format(5, 5)}\n}})\n{{guard}}",
        f"\n{opening}\n  {check.format(-1, 0)}\n}})\n",
        name,
        {"my app/package.json": json.dumps(manifest), "package.json": "{}"},
    )


_ASSERT = "const assert = require('node:assert')\n"
_EQUAL, _EXPECT = "assert.strictEqual(clamp({}), {})", "expect(clamp({})).toBe({})"
_JEST = _script(
    "jest", "", _EXPECT, "test.each([1, 2])('keeps (%i) \"low\"', () => {", 'keeps (%i) "low"'
)
_MOCHA = _script("mocha", _ASSERT + "const test = it", _EQUAL)
GO = Project(
    "go",
    "mod/size/size.go",
    "package size\n\nfunc Clamp(size int) int {\n{low}\tsize = size * 1\n{high}\treturn size\n}\n",
    "\tif size < 0 {\n\t\treturn 0\n\t}\n",
    "\tif size > 100 {\n\t\treturn 100\n\t}\n",
    "mod/size/size_test.go",
    'package size\n\nimport "testing"\n\nfunc TestPlain(t *testing.T) {\n\tif Clamp(5) != 5 {\n'
    "\t\tt.Fail()\n\t}\n}\n{guard}",
    '\nfunc TestNegative(t *testing.T) {\n\tt.Run("a b", func(t *testing.T) {\n'
    '\t\tif got := Clamp(-1); got != 0 {\n\t\t\tt.Errorf("got %d", got)\n\t\t}\n\t})\n}\n',
    "TestNegative",
    {"mod/go.mod": "module example.com/sizes\n\ngo 1.19\n"},
)
CARGO = Project(
    "cargo",
    "crate/src/lib.rs",
    "pub fn clamp(size: i32) -> i32 {\n{low}    let size = size * 1;\n{high}    size\n}\n",
    "    if size < 0 {\n        return 0;\n    }\n",
    "    if size > 100 {\n        return 100;\n    }\n",
    "crate/src/lib.rs",
    "\n#[cfg(test)]\nmod tests {\n    use super::clamp;\n\n"
    "    #[test]\n    fn plain() {\n        assert_eq!(clamp(5), 5);\n    }\n{guard}}\n",
    "\n    #[test]\n    fn negative() {\n        assert_eq!(clamp(-1), 0);\n    }\n",
    "negative",
    {"crate/Cargo.toml": '[package]\nname = "sizes"\nversion = "0.1.0"\nedition = "2021"\n'},
)
PROJECTS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "node": _script("node --test", _ASSERT + "const { test } = require('node:test')", _EQUAL),
    "vitest": _script("vitest", "import { test, expect } from 'vitest'", _EXPECT, is_module=True),
    "jest": _JEST._replace(tests=_JEST.tests.replace("(t)", "()")),
    "mocha": _MOCHA._replace(
        tests=_MOCHA.tests.replace("(t)", "()"), guard=_MOCHA.guard.replace("(t)", "()")
    ),
    "ava": _script("ava", "import test from 'ava'", "t.is(clamp({}), {})", is_module=True),
    "go": GO,
    "cargo": CARGO,
}
