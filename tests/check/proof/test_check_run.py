"""`check --run`: what is blamed on a change, what clears a finding, and what is never touched."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.check.proof.projects import UNITTEST
from tests.repos import snapshot

SOURCE, TESTS = UNITTEST.source, UNITTEST.test_file
GUARD = {"file": TESTS, "symbol": UNITTEST.guard_name}


@pytest.fixture
def fixes(repo, memory):
    ids = UNITTEST.commit_history(repo)
    memory.ingest()
    return ids


def add_test(repo, name, *lines, commit=True):
    body = "".join(f"        {line}\n" for line in lines)
    repo.write({TESTS: (repo.root / TESTS).read_text() + f"\n    def {name}(self):\n{body}"})
    return commit and repo.commit("Add a test")


def kinds(result, part="findings"):
    return [each["kind"] for each in result[part]]


def working_files(repo):
    files = snapshot(repo.root)
    return {p: stamp for p, stamp in files.items() if p.is_file() and repo.store not in p.parents}


def test_a_guard_that_passes_clears_what_the_syntax_suggests(repo, memory, fixes):
    repo.edit(SOURCE, "size < 0", "size < 1")
    assert kinds(memory.check()) == ["fix_removed"]
    result = memory.check(run=True)
    assert (result["passed"], result["run"]["passed"]) == (True, 2)
    assert [(n["kind"], n["tests"]) for n in result["notes"]] == [("fix_rewritten", [GUARD])]


def test_a_fix_and_its_failed_test_are_told_as_one(repo, cli, fixes):
    repo.edit(SOURCE, UNITTEST.low, "")
    outcome = cli("check", "--run")
    failed, removed = outcome.out.splitlines()[1:3]
    assert f"`{UNITTEST.guard_name}`, which guards the fix {fixes[0][:10]}: " in failed
    assert failed.endswith("-1 != 0") and "removes the fix" in removed
    assert (outcome.status, outcome.out.count("Greplica-Accept")) == (1, 1)


def test_a_test_that_never_guarded_or_was_edited_clears_nothing(repo, memory, fixes):
    repo.edit(SOURCE, UNITTEST.high, "")
    [found] = memory.check(run=True)["findings"]
    assert (found["kind"], found["commit"]) == ("fix_removed", fixes[1])
    assert found["message"].endswith("no test would catch this")
    repo.git("checkout", ".")
    repo.edit(SOURCE, UNITTEST.low, "")
    repo.edit(TESTS, "(0, -1)", "(0, 0)")
    assert "fix_removed" in kinds(memory.check(run=True))


def test_what_failed_already_or_fails_by_chance_is_not_blamed(repo, cli, fixes, tmp_path):
    add_test(repo, "test_old", "self.assertEqual(clamp(1), 2)")
    log = f"with open({str(tmp_path / 'runs')!r}, 'a') as log:"
    add_test(repo, "test_chance", log, "    log.write('x')", "    assert clamp(log.tell() + 1) % 2")
    repo.edit(SOURCE, "int(size)", "round(size)")
    outcome = cli("check", "--run", "--json")
    run = outcome.json["run"]
    assert (outcome.status, run["failed"], run["problems"]) == (0, 0, [])
    assert [test["symbol"] for test in run["already_failing"]] == ["Sizes.test_old"]
    assert [test["symbol"] for test in run["flaky"]] == ["Sizes.test_chance"]
    assert "python -m unittest (in lib)" in outcome.err


def test_a_test_that_fails_only_after_its_neighbour_is_blamed(repo, memory, fixes):
    add_test(repo, "test_state", "assert 'last' not in vars(__import__('siz' + 'es'))")
    repo.edit(SOURCE, "    size = int(size)", "    size = globals()['last'] = int(size)")
    assert [each["id"] for each in memory.check(run=True)["findings"]] == ["Sizes.test_state"]


def test_a_range_is_run_as_it_was_and_its_failure_can_be_accepted(repo, memory, fixes):
    repo.edit(SOURCE, "int(size)", "int(size) + 1")
    broken = repo.commit("Round up")
    repo.git("revert", "--no-edit", "HEAD")
    repo.write({"lib/tests/__init__.py": "raise SystemExit"})  # Untracked, and in no commit.
    [found] = memory.check(broken, run=True)["findings"][:1]
    assert (found["kind"], found["file"]) == ("test_failed", TESTS) and "!=" in found["message"]
    message = f"Greplica-Accept: {found['id']} It is meant."
    assert memory.check(broken, run=True, message=message)["accepted"][0]["id"] == found["id"]


def test_a_new_test_is_tried_on_the_old_code(repo, memory, fixes):
    add_test(repo, "test_fraction", "self.assertEqual(clamp(1.7), 1)", commit=False)
    add_test(repo, "test_wish", "self.assertEqual(clamp(3), 4)", commit=False)
    repo.edit(SOURCE, "int(size)", "round(size)")
    result = memory.check(run=True)
    assert [each["id"] for each in result["findings"]] == ["Sizes.test_fraction"]
    assert "Sizes.test_wish" in result["run"]["problems"][0]


def test_code_that_no_longer_imports_is_one_finding(repo, memory, fixes):
    repo.edit(SOURCE, "def clamp", "import absent_module\ndef clamp")
    [found] = memory.check(run=True)["findings"]
    assert found["kind"] == "test_failed" and "absent_module" in found["message"]


def test_what_a_run_teaches_is_used_to_choose_tests(repo, memory, fixes):
    far = (
        "import unittest\nimport sizes\n\nclass Far(unittest.TestCase):\n    def test_far(self):\n"
    )
    far += "        self.assertEqual(vars(sizes)['cla' + 'mp'](1.7), 1)\n"
    repo.commit("Add a test", {"lib/tests/test_far.py": far})
    test = {"file": "lib/tests/test_far.py", "symbol": "Far.test_far"}
    assert test not in memory.impact(f"{SOURCE}#clamp")["tests"]
    repo.edit(SOURCE, "int(size)", "round(size)")
    assert memory.check(run=True)["findings"][0]["tests"] == [test]
    impact = memory.impact(f"{SOURCE}#clamp")
    assert "failed" in impact["test_reasons"][impact["tests"].index(test)]
    assert "tests.test_far.Far.test_far" in impact["test_commands"][0]


def test_tests_that_load_the_real_checkout_prove_nothing(repo, memory, fixes):
    real = f"import sys\nsys.path.insert(0, {str(repo.root / 'lib' / 'src')!r})\n"
    repo.commit("Find the package", {TESTS: real + (repo.root / TESTS).read_text()})
    before = working_files(repo)
    audit = memory.audit_fixes(run=True)
    assert {fix["status"] for fix in audit["fixes"]} == {"unknown"}
    assert all("from the scratch copy" in fix["cause"] for fix in audit["fixes"])
    assert working_files(repo) == before
    repo.edit(SOURCE, UNITTEST.low, "")
    result = memory.check(run=True)
    assert kinds(result) == ["fix_removed"] and result["run"]["passed"] == 0
    assert "from the scratch copy" in result["run"]["problems"][-1]


def test_an_editable_install_gives_way_to_the_copy(repo, memory, fixes, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    (packages / "sizes.pth").write_text(str(repo.root / "lib" / "src"))
    audit = memory.audit_fixes(run=True, runner="../env/bin/python")
    assert sorted(fix["status"] for fix in audit["fixes"]) == ["guarded", "unguarded"]


@pytest.mark.parametrize("runner", ["no-such-runner", f"{sys.executable} -S -m pytest"])
def test_a_missing_runner_is_named_and_nothing_passes(repo, cli, fixes, runner):
    repo.edit(SOURCE, "int(size)", "round(size)")
    for command in (["check"], ["graph", "audit", "fixes"]):
        outcome = cli(*command, "--run", "--runner", runner, "--json")
        assert outcome.status == 2 and not outcome.json["run"].get("passed")
        assert runner.split()[0] in outcome.err and "--runner" in outcome.err
    assert {fix["status"] for fix in outcome.json["fixes"]} == {"unknown"}


@pytest.mark.parametrize(
    "words", [["--runner", "pytest"], ["--run", "--runner", "'a"], ["--run", "--budget", "0"]]
)
def test_bad_options_are_refused(repo, cli, fixes, words):
    repo.edit(SOURCE, "int(size)", "round(size)")
    assert cli("check", *words).status == 2


def test_a_spent_budget_is_said_and_fails_a_job(repo, cli, fixes, monkeypatch):
    repo.edit(SOURCE, "int(size)", "round(size)")
    outcome = cli("check", "--run", "--budget", "0.5")
    assert "The budget of 0.5 s was spent" in outcome.out and "pass" not in outcome.out
    monkeypatch.setenv("CI", "true")
    assert (outcome.status, cli("check", "--run", "--budget", "0.5").status) == (0, 2)


def test_a_failed_parameter_is_judged_though_its_test_is_too_slow(repo, memory, fixes, monkeypatch):
    monkeypatch.setattr("greplica_git.check.proof.scratch_runs._MAX_FIRST_WAIT_SECONDS", 6)
    test = "import time, pytest\nfrom sizes import clamp\n\n"
    test += "@pytest.mark.parametrize('size', [1.7, 600.1])\ndef test_whole(size):\n"
    test += "    time.sleep(size // 100 * 100)\n    assert clamp(size) == size // 1\n"
    repo.commit("Use pytest", {TESTS: test})
    repo.edit(SOURCE, "int(size)", "round(size)")
    result = memory.check(run=True)
    assert [each["id"] for each in result["findings"]] == ["test_whole"]
    assert "hangs or is slow" in result["run"]["problems"][0]


def test_a_test_that_hangs_is_stopped_and_named(repo, memory, fixes, monkeypatch):
    monkeypatch.setattr("greplica_git.check.proof.scratch_runs._MAX_FIRST_WAIT_SECONDS", 4)
    monkeypatch.setattr("greplica_git.check.proof.scratch_runs._HANG_SECONDS", 2)
    repo.edit(
        SOURCE,
        "    size = int",
        "    while size == 5:\n        __import__('time').sleep(1)\n    size = int",
    )
    [found] = memory.check(run=True)["findings"]
    assert found["id"] == "Sizes.test_plain" and "did not finish" in found["message"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_nothing_outlives_a_kill(repo, fixes, spare, tmp_path, number):
    daemon = "__import__('subprocess').Popen(['sleep', '600'], start_new_session=True)"
    record = f"open({str(tmp_path / 'pid')!r}, 'w').write(f'{{child.pid}} ')"
    add_test(repo, "test_slow", "clamp(1)", f"child = {daemon}", record, "child.wait()")
    repo.write({"notes.txt": "Put away."})
    repo.git("stash", "-u")
    repo.edit(SOURCE, "int(size)", "round(size)")
    repo.git("add", "-A")
    before = working_files(repo)
    words = [sys.executable, "-m", "greplica_git", "check", "--run"]
    with subprocess.Popen(
        words, cwd=repo.root, stderr=subprocess.PIPE, start_new_session=True
    ) as run:
        while not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
            assert run.poll() is None
            time.sleep(0.02)
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        started = [child, child.parent()]
        os.killpg(run.pid, number)
        run.communicate()
    assert [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert [*spare.iterdir()] == [] and working_files(repo) == before
