"""`go test`, which reports as a stream of JSON events."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import dirname, relpath

from greplica_git.check.runners.runner import CaseOutcome, Runner, RunReport, State
from greplica_git.code.calls.covering_tests import CoveringTest

_FUNCTION = re.compile(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")
_ENDS: dict[str, State] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


class GoTest(Runner):
    name = family = "go"
    usual_words = ("go", "test")

    def can_name(self, test: CoveringTest) -> bool:
        """A method of a suite has no name of its own that `-run` could match."""
        return test.symbol in _FUNCTION.findall(self.text(test.file))

    def selection(self, tests: list[CoveringTest]) -> list[str]:
        folders = (relpath(dirname(test.file) or ".", self.folder or ".") for test in tests)
        packages = dict.fromkeys("." if folder == "." else f"./{folder}" for folder in folders)
        names = dict.fromkeys(test.symbol for test in tests if test.symbol)
        return [*packages, *(["-run", f"^({'|'.join(names)})$"] if names else [])]

    def batch_of(self, file: str) -> str:
        return dirname(file)

    def reporting(self, report: Path) -> list[str]:
        return ["-json", "-count=1", "-vet=off"]

    def variables(self, root: Path, spare: Path) -> dict[str, str]:
        return {"GOPROXY": "off"}

    def cause(self, output: str) -> str:
        if "GOPROXY=off" in output:
            return "a module has not been fetched; run `go mod download`"
        return super().cause(output)

    def read(self, report: RunReport) -> Iterator[CaseOutcome]:
        said: dict[str, list[str]] = defaultdict(list)  # By test. What is no test's is under "".
        states: dict[str, State] = {}
        for line in report.output.split("\n"):
            event = {"Output": f"{line}\n"}
            with suppress(ValueError):
                event = json.loads(line) if line.startswith("{") else event
            name = event.get("Test", "")
            said[name].append(event.get("Output", ""))
            if name and event.get("Action") in _ENDS:
                states[name] = _ENDS[event["Action"]]
            elif name and event.get("Action") == "run" and report.has_ended:
                states[name] = "failed"  # Unless it reports otherwise, it took the process down.
            elif event.get("Action") == "pause":
                states.pop(name, None)
        if not states and re.search(r"\[(?:build|setup) failed\]", rest := "".join(said[""])):
            for file in {test.file for test in report.tests}:
                yield CaseOutcome(CoveringTest(file, None), "", "broken", self.cause(rest))
        package = dirname(report.tests[0].file)
        files = (f for f in self.tree.files() if f.endswith("_test.go") and dirname(f) == package)
        homes = {name: file for file in files for name in _FUNCTION.findall(self.text(file))}
        for name, state in states.items():
            if (function := name.partition("/")[0]) in homes:
                lines = "".join(said[name]).split("\n") if state == "failed" else []
                told = [line for line in lines if not re.match(r"\s*(?:===|---) ", line)]
                test = CoveringTest(homes[function], function)
                yield CaseOutcome(test, name, state, " ".join(told[:6]).strip())
