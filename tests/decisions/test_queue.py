import pytest

from greplica_git import Memory
from tests.decisions.decided import CODE, decide, ids
from tests.repos import claim, proposal


@pytest.fixture(autouse=True)
def code(repo):
    repo.commit("Start", CODE)


def test_riskiest_first_with_the_parts_of_the_risk(repo, memory, cli):
    for number in range(3):
        repo.commit("Churn", {"pay.py": CODE["pay.py"] + f"# {number}\n"})
    decide(repo, "d.quiet", "Log to stdout.", "log.py#write")
    decide(repo, "d.busy", "Keep money in cents.", "pay.py#charge")
    decide(repo, "d.hard", "Store amounts as integers.", reversibility="hard")
    decide(repo, "d.silent", "Assume euros.", "pay.py#charge", silent=True, why="No currency")
    memory.apply(proposal(claim("a.fact"), claim("d.own", kind="decision", origin="person")))

    listed = cli("review", "--list", "--json").json

    assert ids(listed) == ["d.silent", "d.hard", "d.busy", "d.quiet"]
    first = listed["decisions"][0]
    assert {key: first[key] for key in ("what", "why", "by", "aware", "files", "status")} == {
        "what": "Assume euros.",
        "why": "No currency",
        "by": "agent",
        "aware": False,
        "files": ["pay.py"],
        "status": "pending",
    }
    parts = {part["name"]: part["points"] for part in first["risk_parts"]}
    assert (parts, first["risk"]) == ({"silent": 50, "undo": 5, "churn": 4}, 59)
    assert first["evidence"][0]["quote"] == "Assume euros."
    assert "+50 the agent did not ask" in cli("review", "--list").out


def test_an_old_guess_follows_the_rules_but_on_its_own_branch(repo, memory, monkeypatch):
    monkeypatch.setattr("greplica_git.decisions.queue._RECENT_COMMITS", 1)
    repo.commit("Later")
    decide(repo, "d.old", "Assume euros.", silent=True, time="2001-01-01T00:00:00Z")
    decide(repo, "d.new", "Assume cents.", silent=True, time="2099-01-01T00:00:00Z")
    decide(repo, "d.remark", "Put that in the other file.", "pay.py#charge")
    decide(repo, "d.rule", "Never log card numbers.")
    assert ids(memory.decisions()) == ["d.new", "d.rule", "d.remark", "d.old"]
    assert len(memory.gate()["blocking"]) == 2
    assert ids(memory.decisions("main")) == ["d.new", "d.old", "d.rule", "d.remark"]


def test_ten_at_a_time(memory, cli):
    memory.apply(proposal(*(claim(f"d.{n:02}", kind="decision") for n in range(12))))
    listed = cli("review", "--list", "--json").json
    assert (len(listed["decisions"]), listed["waiting"]) == (10, 12)
    assert len(cli("review", "--json", "--limit", 50).json["decisions"]) == 12


def test_the_latest_ruling_stands_and_recall_marks_it(repo, memory, cli):
    decide(repo, "d.euros", "Assume euros for refunds.", "pay.py#refund", silent=True)
    decide(repo, "d.cents", "Refunds are in cents.", "pay.py#refund")
    assert memory.recall("refund") == {"decisions": []}

    assert cli("review", "approve", "d.eu").status == 0
    assert "d.euros" in [claim["id"] for claim in memory.read()["claims"]]
    assert cli("review", "reject", "d.euros", "--note", "Ask for the currency.").status == 0
    memory.rebuild()

    assert ids(memory.decisions()) == ["d.cents"]
    assert "d.euros" not in [claim["id"] for claim in memory.read()["claims"]]
    assert ids(memory.recall("refund")) == ["d.euros"]
    recalled = cli("recall", "refund").out
    assert "REJECTED" in recalled and "Ask for the currency." in recalled
    assert cli("recall", 'a"b NOT').out == "No ruled decision matches.\n"


def test_one_unknown_id_rules_on_nothing(repo, memory, cli):
    decide(repo, "d.one", "Assume euros.", silent=True)
    refused = cli("review", "approve", "d.one", "d.none")
    assert refused.status == 2 and "d.none" in refused.err
    assert ids(memory.decisions()) == ["d.one"]


def test_a_branch_sees_its_own_decisions_and_the_default_branch_all(repo, memory, cli):
    repo.git("switch", "-qc", "other")
    repo.commit("Log", {"log.py": "STREAM = 'stdout'\n"})
    repo.git("switch", "-qc", "topic", "main")
    repo.commit()
    decide(repo, "d.topic", "Assume euros.", silent=True, branch="topic")
    decide(repo, "d.other", "Log to stdout.", branch="other")
    assert ids(memory.decisions()) == ["d.topic"]
    assert ids(memory.decisions("other")) == ["d.other"]
    assert (cli("gate").status, cli("gate", "--branch", "other").status) == (1, 0)
    assert cli("gate", "--branch", "tpoic").status == 2

    repo.git("switch", "-q", "--detach")
    assert ids(memory.decisions()) == ["d.topic", "d.other"]
    assert cli("gate").status == 1

    repo.git("switch", "-q", "main")
    assert ids(memory.decisions()) == ["d.topic", "d.other"]
    assert ids(memory.decisions("main")) == []
    assert (cli("gate").status, memory.gate()["on_other_branches"]) == (0, 1)
    repo.git("merge", "-q", "topic")
    assert ids(memory.decisions("main")) == ["d.topic"]
    blocked = cli("gate")
    assert blocked.status == 1 and "d.topic" in blocked.out
    memory.reject(["d.topic"])
    assert cli("gate").status == 0


def test_renaming_a_branch_does_not_open_the_gate(repo, memory):
    repo.git("switch", "-qc", "draft")
    decide(repo, "d.one", "Assume euros.", silent=True, branch="draft")
    repo.git("branch", "-m", "final")
    assert not memory.gate()["passed"]


@pytest.mark.parametrize("checkout", [("--detach",), ("-c", "pull-7")])
def test_the_gate_works_in_a_clone_with_shared_files(repo, memory, tmp_path, checkout):
    memory.share("repo")
    repo.commit()
    repo.git("switch", "-qc", "topic")
    decide(repo, "d.one", "Assume euros.", "pay.py#charge", silent=True, branch="topic")
    repo.commit()
    repo.git("switch", "-q", "main")
    clone = repo.clone(tmp_path / "ci")
    assert Memory(clone.root).gate()["passed"]
    clone.git("switch", "-q", *checkout, "origin/topic")
    assert [d["id"] for d in Memory(clone.root).gate()["blocking"]] == ["d.one"]


def test_an_agent_cannot_open_the_gate_by_superseding(repo, memory):
    decide(repo, "d.old", "Assume euros.", silent=True)
    memory.apply(proposal(claim("d.new", kind="decision", text="Euros.", supersedes="d.old")))
    old, new = memory.decisions()["decisions"]
    assert not memory.gate()["passed"]
    assert old["walked_back_by"] == [{"id": "d.new", "what": "Euros."}]
    assert old["thread"] == new["thread"]


def test_a_correction_walks_back_the_guess_that_it_is_about(repo, cli):
    same = {"session": "source.one"}
    decide(repo, "d.a", "Fall back to euros.", "pay.py", silent=True, time="2025-01-01", **same)
    decide(repo, "d.b", "Skip the audit trail.", "pay.py", silent=True, time="2025-01-02", **same)
    decide(repo, "d.c", "Never default to euros.", "pay.py", time="2025-01-03", **same)
    found = {d["id"]: d for d in cli("review", "--json").json["decisions"]}
    assert [other["id"] for other in found["d.c"]["walks_back"]] == ["d.a"]
    assert found["d.b"]["walked_back_by"] == []
    assert "walked back by: d.c" in cli("review", "--list").out


def test_the_branch_shows_its_diff_tests_and_last_run(repo, memory, cli):
    tests = "def test_a():\n    assert charge(1)\n\n\ndef test_b():\n    assert refund(1)\n"
    repo.commit("Tests", {"tests/test_pay.py": tests, 'old "é" name.txt': "one\ntwo\nthree\n"})
    repo.git("switch", "-qc", "topic")
    repo.git("mv", 'old "é" name.txt', 'new "é" name.txt')
    repo.commit("Drop", {"tests/test_pay.py": tests.partition("\n\n\n")[0] + "\n"})
    token = "ghp_" + "a1B2" * 9
    repo.write({"pay.py": f"diff --git a/x b/x\nKEY = '{token}'\n", "big.txt": "line\n" * 5000})
    repo.git("add", "big.txt")
    decide(repo, "d.one", "Assume euros.", "pay.py", last_test="failed", test_command="pytest")
    for setting in ("diff.noprefix=true", "color.ui=always", "diff.external=false"):
        repo.git("config", *setting.split("="))

    review = memory.decisions(diff=True)

    files = {file["file"]: file for file in review["changes"]["files"]}
    assert list(files) == ["pay.py", "big.txt", 'new "é" name.txt', "tests/test_pay.py"]
    assert "+diff --git a/x b/x" in files["pay.py"]["diff"] and token not in str(review)
    assert (files["big.txt"]["added"], files["big.txt"]["truncated"]) == (5000, True)
    assert review["last_test"] == {"result": "failed", "command": "pytest"}
    assert "Weakened test: tests/test_pay.py: test_b: removed" in cli("review", "--list").out
    repo.git("switch", "-qf", "main")
    assert memory.decisions("topic")["changes"]["weakened_tests"][0]["test"] == "test_b"


def test_the_report_keeps_a_decision_as_text(repo, memory, cli):
    decide(repo, "d.one", "Assume a | b <img src=x>\n# ask @team", silent=True)
    decide(repo, "d.two", "Keep money in cents.")
    memory.approve(["d.two"], note="Agreed.")
    text = cli("report", "--md").out
    assert "| 55 | Assume a \\| b \\<img src=x> # ask `@team` | agent, **silent** |" in text
    assert "| approved | Keep money in cents.<br>Note: Agreed. |" in text
    assert "Gate: blocked" in text and memory.risk()["markdown"].strip() in text


def test_a_repository_with_no_commits(cli, tmp_path, repo):
    empty = repo.create(tmp_path / "empty").root
    for words in (["review", "--list"], ["gate"], ["recall", "x"], ["report", "--md"], ["sync"]):
        assert cli(*words, cwd=empty).status == 0
