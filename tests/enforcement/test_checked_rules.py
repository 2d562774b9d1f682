"""Rules with checks, from a draft or an approval to the findings of `check` and the edit hook."""

import json

import pytest

from greplica_git import GreplicaError
from greplica_git.enforcement.suggestion import suggest_check
from tests.decisions.decided import decide
from tests.decisions.transcripts.transcripts import Claude

OLD = "def total(text):\n    return float(text)\n"
PLAIN = "def tax(text):\n    return int(text)\n"
RATE = "def rate():\n    log()\n    return float(read('rate'))\n"
FILES = {"billing/sum.py": OLD, "billing/tax.py": PLAIN, "plot.py": "a = float(b)\n", "NEWS": ""}
NO_FLOATS = {"forbid": ["float($X)"], "language": "python", "scope": ["billing/"]}


@pytest.fixture
def shop(repo, memory):
    repo.commit("Start", FILES | {"billing/sum.py": ""})
    repo.commit("Add totals", FILES)
    memory.ingest()
    decide(repo, "d.cents", "Keep money in cents.", why="Floats round.")
    return repo


def broken(memory):
    found = memory.check()["findings"]
    return [(each["file"], each["line"]) for each in found if each["kind"] == "rule_broken"]


def test_only_code_that_a_change_adds_in_scope_is_its_fault(shop, memory):
    files = FILES | {"billing/fee.py": RATE}
    shop.commit("Add a fee", files)
    memory.approve(["d.cents"], check=NO_FLOATS)
    again = "\ndef again(text):\n    return float(text)\n"
    added = {
        "copied": ({"billing/sum.py": OLD + again}, [("billing/sum.py", 5)]),
        "in a new file": (
            {"billing/new.py": "\ufeffa = 1\r\nb = float(a)\r\n"},
            [("billing/new.py", 2)],
        ),
        "in place of another": (
            {"billing/sum.py": "def fee(x):\n    float(x)\n"},
            [("billing/sum.py", 2)],
        ),
        "like one that stays": (
            {"billing/tax.py": "a = float(b)\n", "plot.py": "\na = float(b)\n"},
            [("billing/tax.py", 1)],
        ),
        "as text": ({"billing/tax.py": PLAIN + "# float(a)\nb = 'float(a)'\n"}, []),
        "out of scope": ({"plot.py": "float(c)\nfloat(d)\n"}, []),
        "edited": ({"billing/sum.py": OLD.replace("text", "words")}, []),
        "renamed": ({"billing/fee.py": RATE.replace("rate", "share")}, []),
        "moved": ({"billing/sum.py": None, "billing/tax.py": PLAIN + OLD}, []),
        "moved in": ({"plot.py": "", "billing/tax.py": "a = float(\n    b\n)\n"}, []),
    }
    found = {}
    for name, (changed, _) in added.items():
        shop.write(changed)
        found[name] = (changed, broken(memory))
        shop.write(files | dict.fromkeys(changed.keys() - files.keys()))
    assert found == added


def test_a_scope_without_tests_leaves_out_those_inside_a_rust_file(shop, memory):
    code = "fn f() { a.unwrap(); }\n#[cfg(test)]\nmod tests {\n    fn g() { b.unwrap(); }\n}\n"
    shop.write({"src/a.rs": code})
    memory.approve(["d.cents"], check={"forbid": ["$X.unwrap()"], "language": "rust"})
    assert broken(memory) == [("src/a.rs", 1), ("src/a.rs", 4)]
    done = memory.approve(["d.cents"], check={"scope": ["src/*.rs", "!tests/"]})
    assert broken(memory) == [("src/a.rs", 1)] and done["trials"]["d.cents"]["matches"] == 1


def test_a_file_that_cannot_be_searched_is_named(shop, memory, boundary):
    memory.approve(["d.cents"], check=NO_FLOATS)
    shop.write(
        {"billing/wide.py": "float(a)".encode("utf-16"), "billing/new.py": b"float(a) # \xe9"}
    )
    result = memory.check()
    assert [each["file"] for each in result["findings"]] == ["billing/new.py"]
    assert [(s["file"], "UTF-16" in s["reason"]) for s in result["skipped"]] == [
        ("billing/wide.py", True)
    ]


def test_a_finding_names_its_rule_and_a_trailer_accepts_it(shop, memory, cli):
    memory.approve(["d.cents"], check=NO_FLOATS)
    shop.commit("Add a rate", {"billing/rate.py": "rate = float(text)\n"})
    done = cli("check", "HEAD~1..HEAD", "--json")
    [finding] = done.json["findings"]
    assert (done.status, finding["kind"], finding["claim_id"]) == (1, "rule_broken", "d.cents")
    assert "The rule: Keep money in cents. Why: Floats round." in done.json["markdown"]
    shop.commit("Explain\n\nGreplica-Accept: d.cents A rate is no money.")
    assert memory.check("HEAD~2..HEAD")["accepted"][0]["reason"] == "A rate is no money."


def test_a_file_must_change_with_those_in_scope(shop, memory):
    memory.approve(
        ["d.cents"],
        check={"scope": ["*.py", "!tax.py", "!/plot*", "!docs/"], "also": ["NEWS", "*.lock"]},
    )
    shop.write({"billing/tax.py": "", "plot.py": "", "docs/conf.py": "", "NEWS": ""})
    assert broken(memory) == []
    shop.write({"billing/sum.py": None})
    assert broken(memory) == [("billing/sum.py", 1)]
    shop.write({"uv.lock": "A generated file counts."})
    assert broken(memory) == []


def test_the_edit_hook_tells_each_breach_but_not_of_code_that_was_cut(shop, memory, cli, started):
    def told(text):
        given = {"file_path": "billing/tax.py", "content": text}
        payload = {"session_id": "s", "tool_input": given}
        return cli("hook", "run", "claude", "edit", stdin=json.dumps(payload).encode()).out

    assert "breaks a rule" not in told(PLAIN + "a = float(c)\n")
    memory.approve(["d.cents"], check=NO_FLOATS)
    assert "`billing/tax.py:3` adds `a = float(c)`" in told(PLAIN + "a = float(c)\n")
    assert "Why: Floats round." in told(PLAIN + "a = float(d)\n")
    shop.commit("Add a rate", {"billing/tax.py": "rate = float(\n    a,\n    b,\n)\n"})
    assert "adds `rate = float(`" in told("rate = float(\n    a,\n)\n")
    shop.write({"billing/sum.py": ""})
    assert "breaks a rule" not in told(PLAIN + OLD)


def test_approving_shows_the_matches_and_edits_part_of_a_check(shop, memory, cli):
    approve = ("review", "approve", "d.cents")
    floats = ("--forbid", "float($X)", "--language", "py")
    assert (
        "In the 3 python files in scope, 2 lines match" in cli(*approve, *floats, "--dry-run").out
    )
    assert cli(*approve, "--forbid", "float(", "--language", "py").status == 2
    assert memory.decisions()["decisions"][0]["status"] == "unreviewed"
    memory.sync()
    cli(*approve, *floats)
    trial = cli(*approve, "--in", "billing/", "--json").json["trials"]["d.cents"]
    assert trial["check"] == NO_FLOATS and trial["commits_read"] == 1
    assert trial["today"] == [{"file": "billing/sum.py", "line": 2, "code": "return float(text)"}]
    assert [commit["subject"] for commit in trial["commits"]] == ["Add totals"]
    assert (shop.root / "AGENTS.md").read_text().count("Floats round. **Enforced.**") == 1
    cli(*approve, "--no-check")
    assert "Enforced" not in (shop.root / "AGENTS.md").read_text()
    assert memory.undo(["d.cents"])["decisions"][0]["check"] == NO_FLOATS


SUGGESTED = {
    "Never run git commit --amend.": {"forbid_command": ["git commit --amend"]},
    "Use pnpm, not npm": {"forbid_command": ["npm"]},
    "Don't run `make clean`, it wipes the cache.": {"forbid_command": ["make clean"]},
    "Do not use `float()` in `billing/`.": NO_FLOATS | {"forbid": ["float($$$)"]},
    "Never run `git push` without asking.": None,
    "Don't git push to main.": None,
    "Never use `utils` here.": None,
    "Always call `close()`.": None,
    "It does not git commit.": None,
}


def test_a_check_is_suggested_for_a_plain_ban_and_never_adopted_unasked(shop, memory):
    tree = memory._open().tree
    asked = ({"what": text, "files": [], "check": None} for text in SUGGESTED)
    assert {one["what"]: suggest_check(tree, one) for one in asked} == SUGGESTED
    decide(shop, "d.npm", "Never use npm.")
    [listed] = memory.decisions(search="npm")["decisions"]
    done = memory.approve(["d.npm"])
    assert (
        listed["suggested_check"]
        == done["suggested_checks"]["d.npm"]
        == {"forbid_command": ["npm"]}
    )
    assert done["decisions"][0]["check"] is None


def test_a_drafted_check_is_proved_and_waits_for_a_person(shop, memory, home):
    said = "Never use floats for money in billing."
    Claude(shop.root, "s1").user(said).install(home)

    def remember(check, breaks, passes):
        return memory.remember("Keep floats out.", said, check=check, breaks=breaks, passes=passes)

    for check, breaks, passes, cause in [
        (NO_FLOATS, "int(a)", "int(b)", "does not catch `int"),
        (NO_FLOATS, "float(a)", "float(b)", "catches `float"),
        ({"forbid_command": ["npm"]}, "npm test", "", "one that passes"),
        ({"scope": ["billing/"], "also": ["NEWS"]}, "billing/a.py NEWS", "plot.py", "not catch"),
    ]:
        with pytest.raises(GreplicaError, match=cause):
            remember(check, breaks, passes)
    remember(None, "", "")
    id = remember(NO_FLOATS, "a = float(b)", "a = Decimal(b)")["id"]
    assert [(d["id"], d["check"]) for d in memory.decisions(search="out")["decisions"]] == [
        (id, NO_FLOATS)
    ]
    shop.write({"billing/tax.py": "float(a)\n"})
    assert broken(memory) == []
    memory.approve([id])
    assert broken(memory) == [("billing/tax.py", 1)]
