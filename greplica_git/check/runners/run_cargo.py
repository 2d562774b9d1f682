"""`cargo test`, which on a stable toolchain reports only as text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from posixpath import join

from greplica_git.check.runners.runner import CaseOutcome, Runner, RunReport, State
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.testcases.finder import find_cases

_ENDS: dict[str, State] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_RESULT = re.compile(r"(?m)^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)")
_TARGET = re.compile(r"(?m)^ +Running (?:unittests )?(\S+)")
_FAILURE = re.compile(r"(?m)^---- (\S+) stdout ----\n((?:(?!---- |failures:).*\n)*)")
_OVERFLOW = re.compile(r"thread '(\S+)' .{0,20}has overflowed its stack")


class CargoTest(Runner):
    name, family = "cargo", "rust"
    usual_words = ("cargo", "test")

    def selection(self, tests: list[CoveringTest]) -> list[str]:
        if names := [test.symbol.rpartition(".")[2] for test in tests if test.symbol]:
            return ["--", *dict.fromkeys(names)]
        files = self.inner_files(tests)
        targets = [found[1] for f in files if (found := re.fullmatch(r"tests/(\w[^/]*)\.rs", f))]
        manifest = self.text(join(self.folder, "Cargo.toml"))
        if len(targets) == len(files) and not re.search(r"autotests|\[\[test\]\]", manifest):
            return [word for target in targets for word in ("--test", target)]
        modules = [_module(file) for file in files if file.startswith("src/")]
        is_filtered = len(modules) == len(files) and all(modules)
        return ["--", *(f"{module}::" for module in modules)] if is_filtered else []

    def reporting(self, report: Path) -> list[str]:
        return ["--no-fail-fast", "--tests", "--color=never"]

    def variables(self, root: Path, spare: Path) -> dict[str, str]:
        offline = {"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"}
        return offline | {"CARGO_TARGET_DIR": str(spare / "target"), "RUST_BACKTRACE": "0"}

    def cause(self, output: str) -> str:
        if "--offline" in output and "could not compile" not in output:
            return "a crate has not been fetched; run `cargo fetch`"
        return super().cause(output)

    def read(self, report: RunReport) -> Iterator[CaseOutcome]:
        namesakes: dict[str, list[CoveringTest]] = defaultdict(list)
        for file in dict.fromkeys(test.file for test in report.tests):
            for case in find_cases(file, self.tree.read(file) or b""):
                namesakes[case.name.rpartition(".")[2]].append(CoveringTest(file, case.name))
        pieces = iter(_TARGET.split(report.output)[1:])
        for target, text in zip(pieces, pieces, strict=True):
            said = dict(_FAILURE.findall(text))
            states = {name: _ENDS[end] for name, end in _RESULT.findall(text)}
            for overflow in _OVERFLOW.finditer(text):
                states[overflow[1]], said[overflow[1]] = "failed", overflow[0]
            for name, state in states.items():
                # A macro may turn a function into a module, with a test for each parameter.
                known = (test for word in name.split("::")[::-1] for test in namesakes[word])
                if test := next((t for t in known if self._holds(t.file, target, name)), None):
                    message = re.sub(
                        r"(?s)^.*?thread '.*?(?=panicked)|note: run.*", "", said.get(name, "")
                    )
                    yield CaseOutcome(test, f"{target} {name}", state, message.strip())

    def _holds(self, file: str, target: str, name: str) -> bool:
        """Return whether a file may define the test that a target reports under this name."""
        inner, target = self.inner(file), target.replace("\\", "/")
        return inner == target or _module(inner) in name.split("::")[:-1]


def _module(file: str) -> str:
    """Return the name of the module that a file is, or "" for the root of a crate."""
    stem = file.removesuffix(".rs").removesuffix("/mod").rpartition("/")[2]
    return "" if stem in ("lib", "main") else stem
