"""Each runner for real: the printed command, `check --run` and the audit of fixes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.check.runners.run_go import GoTest
from greplica_git.check.runners.run_python import Unittest
from greplica_git.check.runners.run_script import title_pattern
from greplica_git.check.runners.runner import RunReport
from greplica_git.check.runners.runner_choice import commands_for
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.working_tree import WorkingTree
from greplica_git.git.repo import Repo
from tests.check.proof.projects import PROJECTS

PACKAGES = Path(__file__).parents[3] / ".venv" / "runners" / "node_modules"
IS_CI = bool(os.environ.get("CI"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_names_its_runner_however_it_is_saved(repo, encoding):
    manifest = '{"author": "é", "devDependencies": {"jest": "29"}}'.encode(encoding)
    repo.write({"package.json": manifest, "a.test.js": "test('one', () => {})"})
    tree = WorkingTree(Repo.find(repo.root), None)
    assert "jest" in commands_for(tree, [{"file": "a.test.js", "symbol": None}])[0]


@pytest.mark.parametrize("name", PROJECTS)
def test_a_runner_proves_what_is_guarded_and_what_is_broken(repo, memory, spare, name):
    project = PROJECTS[name]
    if (PACKAGES / name).exists():
        (repo.root / "node_modules").symlink_to(PACKAGES)
    elif not (IS_CI or shutil.which(project.program)):
        pytest.skip(f"{project.program} is not installed; see the README")
    low, high = project.commit_history(repo)
    memory.ingest()
    guard = {"file": project.test_file, "symbol": project.guard_name}

    audit = memory.audit_fixes(run=True)
    found = {fix["commit"]: (fix["status"], fix["cause"], fix["tests"]) for fix in audit["fixes"]}
    assert found == {low: ("guarded", None, [guard]), high: ("unguarded", None, [])}
    assert audit["run"]["problems"] == [] and name in audit["run"]["runners"][0]

    repo.edit(project.source, "size < 0", "size < -7")
    result = memory.check(run=True)
    [failed] = [each for each in result["findings"] if each["kind"] == "test_failed"]
    assert (failed["commit"], failed["tests"]) == (low, [guard])
    assert "-1" in failed["message"].rpartition(low[:10])[2] or name == "ava"
    assert result["run"]["problems"] == [] and [*spare.iterdir()] == []

    # The line that a person pastes runs the guard, and no other test of its file.
    repo.edit(project.source, "size < -7", "size == 5")
    command = commands_for(WorkingTree(Repo.find(repo.root), None), [guard])[0]
    variables = os.environ | {"PYTHONPATH": "src"}
    done = subprocess.run(command, shell=True, cwd=repo.root, env=variables, capture_output=True)
    said = (done.stdout + done.stderr).decode()
    assert done.returncode and not [*repo.root.rglob("pwned")], said
    assert re.search(r"(?i)negative|keeps", said), said
    assert not re.search(r"(?i)(?:fail|not ok|✖|✘|●|\d\)).*plain|plain.*fail", said), said


def needing_a_module(repo):
    repo.edit("mod/go.mod", "go 1.19\n", "go 1.19\n\nrequire example.com/absent v1.0.0\n")
    repo.edit("mod/size/size.go", "\nfunc", '\nimport _ "example.com/absent"\n\nfunc')
    hashes = (f"example.com/absent v1.0.0{end} h1:{'A' * 43}=\n" for end in ("", "/go.mod"))
    other = 'package size\n\nimport "testing"\n\nfunc TestOther(t *testing.T) { Clamp(1) }\n'
    repo.write({"mod/go.sum": "".join(hashes), "mod/size/other_test.go": other})


def needing_a_crate(repo):
    repo.edit("crate/Cargo.toml", '"2021"\n', '"2021"\n\n[dependencies]\nabsent-crate = "1"\n')


@pytest.mark.parametrize(
    ("name", "depend", "cure"),
    [("go", needing_a_module, "go mod download"), ("cargo", needing_a_crate, "cargo fetch")],
)
def test_a_dependency_that_was_never_fetched_is_named_as_the_cause(
    repo, memory, spare, name, depend, cure
):
    project = PROJECTS[name]
    if not (IS_CI or shutil.which(project.program)):
        pytest.skip(f"{project.program} is not installed; see the README")
    project.commit_history(repo)
    depend(repo)
    repo.commit("Add a dependency")
    memory.ingest()
    repo.edit(project.source, "size < 0", "size < -7")
    [problem] = memory.check(run=True)["run"]["problems"]
    assert problem.endswith(f"has not been fetched; run `{cure}`")


@pytest.mark.parametrize(
    ("files", "symbol", "commands"),
    [
        (
            {"-p/test_$(x).py": "def test_b(): pass"},
            "test_b",
            [
                "python -m pytest './-p/test_$(x).py::test_b'",
                "python -m pytest './-p/test_$(x).py'",
            ],
        ),
        (
            {"test_a.py": "class Base:\n  def test_b(self): pass", ".venv/bin/python": ""},
            "Base.test_b",
            [".venv/bin/python -m pytest test_a.py"],
        ),
        ({"net/a_test.go": "func (s *Suite) TestA() {}"}, "TestA", ["go test ./net"]),
        (
            {"a b/src/x.rs": "#[test]\nfn c() {}", "a b/Cargo.toml": ""},
            "c",
            ["(cd 'a b' && cargo test -- c)", "(cd 'a b' && cargo test -- x::)"],
        ),
        (
            {
                "app/a.spec.ts": "it('a\\tb', f)",
                "package.json": '\ufeff{"scripts": {"test": "vitest"}}',
                "app/package.json": "{}",
            },
            "a\\tb",
            ["npx vitest run app/a.spec.ts"],
        ),
        ({"a.spec.ts": "it('a', f)", "package.json": "[1"}, "a", []),
        (
            {
                "a.spec.ts": "import '@playwright/test'\ntest('a', f)",
                "package.json": '{"devDependencies": {"jest": "29"}}',
            },
            "a",
            [],
        ),
        ({"tests/data/sample.py": "def test_b(): pass"}, "test_b", []),
    ],
)
def test_the_commands_for_a_test(repo, files, symbol, commands):
    repo.write(files)
    places = [{"file": next(iter(files)), "symbol": symbol}]
    assert commands_for(WorkingTree(Repo.find(repo.root), None), places) == commands


@given(st.text("ab \"'`\\.*+?^$(){}[]|%s", min_size=1))
def test_a_title_matches_itself(title):
    assert re.fullmatch(title_pattern(title), title)


def test_unittest_is_read_past_what_a_test_s_child_prints(repo):
    test = CoveringTest("test_a.py", "A.test_b")
    runner = Unittest(WorkingTree(Repo.find(repo.root), None), "")
    output = "test_b (test_a.A.test_b) ... " + "waiting ... \n" * 200_000
    for end, states in (("", []), ("ok\n", ["passed"])):
        report = RunReport([test], repo.root, output + end, repo.root / "report", True)
        assert [found.state for found in runner.read(report)] == states


def test_a_go_test_that_prints_without_end_is_still_read(repo):
    repo.write({"loop_test.go": "package a\n\nfunc TestLoop(t *testing.T) {}\n"})
    test = CoveringTest("loop_test.go", "TestLoop")
    runner = GoTest(WorkingTree(Repo.find(repo.root), None), "")

    def event(action, output=""):
        return json.dumps({"Action": action, "Test": "TestLoop", "Output": output}) + "\n"

    output = event("run") + event("output", "again " * 30 + "\n") * 200_000 + event("fail")
    [found] = runner.read(RunReport([test], repo.root, output, repo.root / "report", True))
    assert (found.test, found.state, found.message[:11]) == (test, "failed", "again again")
