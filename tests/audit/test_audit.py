import pytest

from greplica_git.audit.anchor_audit import mentioned_changes
from greplica_git.schema.errors import GreplicaError
from tests.repos import claim, proposal

AUDIT = ("graph", "audit", "anchors")
NET = """\
TIMEOUT = 30


def connect(host):
    socket = open_socket(host, TIMEOUT)
    return socket


def ping(host):
    return send(host, "ping")
"""
DISK = "def save(path, data):\n    return write(path, data, 420)\n"


@pytest.fixture
def claims(repo, memory):
    repo.commit("Start", {"net.py": NET, "disk.py": DISK})
    anchors = {"connect": "net.py#connect", "ping": "net.py#ping", "save": "disk.py#save"}
    memory.apply(proposal(*(claim(id, anchor) for id, anchor in anchors.items())))


def stale(report):
    return {finding["claim_id"]: finding["commit"] for finding in report["stale"]}


def flagged(memory):
    edges = memory.read()["edges"]
    return {e["from_id"]: e["metadata"] for e in edges if e["kind"] == "needs_review"}


def test_an_empty_repository_is_clean(cli):
    assert cli(*AUDIT)[:2] == (0, "No claims to check.\n")


def test_a_finding_is_recorded_and_goes_when_the_code_comes_back(repo, memory, cli, claims):
    repo.edit("disk.py", "420", "384")
    commit = repo.commit()
    outcome = cli(*AUDIT, "--json")
    assert (outcome.status, outcome.json["checked"]) == (1, 3)
    recorded = {"reason": "file_content_changed", "file": "disk.py", "symbol": "save"}
    assert flagged(memory) == {"save": recorded | {"commit": commit}}
    repo.write({"disk.py": DISK})
    assert cli(*AUDIT).status == 0
    assert flagged(memory) == {}


def test_the_commit_is_the_one_that_changed_the_symbol(repo, memory, claims):
    def edit(old, new):
        repo.edit("net.py", old, new)
        return repo.commit()

    edit('"ping"', '"pong"')
    edit('"pong"', "'ping'")
    edit("    return socket", "    # Ready.\n    return socket")
    constant = edit("= 30", "= 60")
    grown = edit("'ping')\n", "'ping')\n    log(host)\n")
    edit("def ping", "def extra():\n    pass\n\n\ndef ping")
    repo.edit("disk.py", "420", "384")
    repo.edit("net.py", "pass", "return")
    report = memory.audit()
    assert stale(report) == {"connect": constant, "ping": grown, "save": None}
    assert [f["claim_id"] for f in report["stale"] if f["uncommitted"]] == ["save"]


def test_the_commit_is_found_through_a_merge_and_a_rename(repo, memory, claims):
    repo.git("switch", "-qc", "topic")
    repo.edit("net.py", '"ping"', '"pong"')
    on_topic = repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit("Reword", {"net.py": f"# Networking.\n{NET}"})
    repo.git("merge", "-q", "--no-edit", "topic")
    repo.git("mv", "net.py", "network.py")
    repo.commit("Rename")
    repo.edit("network.py", "def connect", "def dial")
    renamed = repo.commit()
    deleted = repo.commit("Delete", {"disk.py": None})
    repo.commit("Later", {"notes.txt": "x"})
    assert stale(memory.audit()) == {"ping": on_topic, "connect": renamed, "save": deleted}


def test_a_deleted_directory_names_its_commit(repo, memory):
    repo.commit("Start", {"old/a.txt": "a", "old/b.txt": "b"})
    memory.apply(proposal(claim("old", "old")))
    repo.commit("Drop one", {"old/a.txt": None})
    last = repo.commit("Drop the other", {"old/b.txt": None})
    assert stale(memory.audit()) == {"old": last}


def test_since_keeps_to_changed_files_and_clears_nothing_else(repo, memory, claims):
    repo.edit("disk.py", "420", "384")
    repo.commit()
    memory.audit()
    (repo.root / "disk.py").touch()
    repo.edit("net.py", "= 30", "= 60")
    report = memory.audit(since="HEAD")
    assert (report["checked"], list(stale(report))) == (2, ["connect"])
    assert sorted(flagged(memory)) == ["connect", "save"]
    assert sorted(stale(memory.audit(since="HEAD~1"))) == ["connect", "save"]
    with pytest.raises(GreplicaError, match="nowhere is not a commit"):
        memory.audit(since="nowhere")


def test_since_sees_code_that_was_followed_to_a_changed_file(repo, memory, claims):
    repo.commit("Move", {"disk.py": None, "store.py": DISK + "x = 1\n"})
    assert memory.audit(since="HEAD")["checked"] == 0
    for text in (DISK.replace("420", "384"), "x = 1\n"):
        repo.write({"store.py": text})
        assert list(stale(memory.audit(since="HEAD"))) == ["save"]


def test_since_reports_only_the_anchors_in_changed_files(repo, memory):
    repo.commit("Start", {"net.py": NET, "disk.py": DISK})
    memory.apply(proposal(claim("both", "net.py#ping", "disk.py#save")))
    repo.commit("Change", {"disk.py": DISK.replace("420", "384")})
    repo.edit("net.py", "= 30", "= 60")
    assert memory.audit(since="HEAD")["stale"] == []
    assert list(flagged(memory)) == ["both"]


def test_order_narrowing_and_the_cure_for_mined_claims(repo, memory, cli):
    repo.commit("Start", {"disk.py": DISK})
    why = "Slow proxies dropped the handshake, so connect must wait for TIMEOUT seconds."
    repo.commit(f"fix(net): wait longer in connect\n\n{why}", {"net.py": NET})
    memory.ingest()
    vague = claim("a.vague", "disk.py#save", text="Saving is not atomic.")
    exact = claim("z.exact", "disk.py#save", text="Files get the mode 420.")
    memory.apply(proposal(vague, exact))
    repo.commit("Tune", {"net.py": NET.replace("30", "60"), "disk.py": DISK.replace("420", "384")})
    first, second, *mined = memory.audit()["stale"]
    assert (first["claim_id"], first["mentions"], second["claim_id"]) == (
        "z.exact",
        ["420"],
        "a.vague",
    )
    assert mined and not any(finding["authored"] for finding in mined)
    assert "greplica git ingest" in cli(*AUDIT).out
    assert "greplica git ingest" not in cli(*AUDIT, "--authored").out
    assert mined[0]["claim_id"] in flagged(memory)


def test_the_output_fits_a_screen(repo, memory, cli):
    repo.commit("Start", {"a.py": "".join(f"def f{n}():\n    return 1\n" for n in range(60))})
    memory.apply(proposal(*(claim(f"c{n}", f"a.py#f{n}", text="Long. " * 40) for n in range(60))))
    repo.write({"a.py": "".join(f"def f{n}():\n    return 2\n" for n in range(60))})
    lines = cli(*AUDIT).out.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    assert "Checked 60 claims: 60 stale." in lines
    assert cli(*AUDIT, "--all").out.count("changed, not yet committed") == 60


def test_a_diff_is_short_and_redacted(repo, memory, claims):
    secret = "ghp" + "_" + "a1B2c3D4e5" * 4
    repo.edit(
        "disk.py", "    return", f'    token = "{secret}"\n' + "    step()\n" * 99 + "    return"
    )
    diff = memory.audit(diff=True)["stale"][0]["diff"]
    assert '+    token = "[REDACTED]"' in diff and secret not in diff
    assert len(diff.splitlines()) == 41 and diff.endswith("more lines")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_without_the_old_code_is_audited(repo, memory, cli, claims, tmp_path, option):
    memory.share("repo")
    repo.commit("Change", {"net.py": NET.replace("= 30", "= 60")})
    repo.commit("Move", {"disk.py": None, "store.py": f"# Files.\n{DISK}"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", option)
    report = cli(*AUDIT, "--json", "--diff", cwd=clone.root).json
    assert list(stale(report)) == ["connect"]
    assert "-TIMEOUT = 30\n+TIMEOUT = 60" in report["stale"][0]["diff"]
    assert report["moved"][0]["now"] == {"file": "store.py", "symbol": "save"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It waits 30 seconds.", ["30"]),
        ("`TIMEOUT` bounds the wait.", ["TIMEOUT"]),
        ("open_socket is called for the host.", []),
    ],
)
def test_mentions(text, expected):
    assert mentioned_changes(text, NET, NET.replace("30", "60")) == expected
