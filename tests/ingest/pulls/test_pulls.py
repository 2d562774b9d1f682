import os
import time

import pytest

from greplica_git.git.repo import Repo
from greplica_git.ingest.sources.pulls.remote import find_project
from tests.ingest.pulls.github import GitHub
from tests.repos import holding

TOKEN = "a-token-of-no-known-shape"
TEMPLATE = "## Description\n\nPlease say what this changes because reviewers need the context.\n"


@pytest.fixture
def serve(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    servers = []
    yield lambda: servers.append(GitHub()) or servers[-1]
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def github(serve, repo, home):
    server = serve()
    settings = home / ".config" / "greplica-git" / "config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text(f'[github]\nhosts = ["{server.url}"]\n')
    repo.commit("Start", {".github/pull_request_template.md": TEMPLATE, "app.py": "import os\n"})
    repo.git("remote", "add", "origin", "git@127.0.0.1:team/shop.git")
    return server


def work(repo, name, subject="wip"):
    return repo.commit(subject, {f"{name}.py": f"def {name}(order):\n    return order.{name}()\n"})


def reason(name):
    return f"The {name} is kept in integer cents because floats lose money on large orders."


def squash(repo, github, name, **fields):
    commit = work(repo, name, f"wip (#{len(github.pulls) + 1})")
    github.merged(f"feat: store the {name} in cents", reason(name), commit, repo.clock, **fields)


def told(memory):
    """The symbols that each pull request's claims are anchored to, by its number."""
    graph = memory.read()
    refs = {s["id"]: s["ref"] for s in graph["sources"] if s["kind"] == "pull_request"}
    anchors = {c["id"]: {a.get("symbol") for a in c["code_anchors"]} for c in graph["claims"]}
    return {
        int(refs[edge["to_id"]].rpartition("/")[2]): anchors[edge["from_id"]]
        for edge in graph["edges"]
        if edge["to_id"] in refs
    }


def test_merges_squashes_and_rebases_are_matched(repo, memory, cli, github):
    squash(repo, github, "price")
    repo.git("switch", "-qc", "topic")
    work(repo, "tax")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #2 from team/topic", "topic")
    github.merged(
        "feat: store the tax in cents", reason("tax"), repo.git("rev-parse", "@"), repo.clock
    )
    work(repo, "unrelated")
    _, tip = work(repo, "refund", "one"), work(repo, "refund_fee", "two")
    github.merged(
        "feat: store the refund in cents", reason("refund"), tip, repo.clock, ["one", "two"]
    )
    github.page_size = 2
    assert cli("git", "ingest", "--prs").status == 0
    assert told(memory) == {1: {"price"}, 2: {"tax"}, 3: {"refund", "refund_fee"}}
    assert memory.audit()["stale"] == []


def test_templates_checklists_comments_and_bots_say_nothing(repo, memory, github):
    squash(repo, github, "price")
    github.pulls[0]["body"] = (
        f"{TEMPLATE}\n<!-- Hidden because it is a hint. -->\n{reason('price')}\n\n"
        "## Checklist\n\n- [x] Tests must pass because CI says so\n"
    ).replace("\n", "\r\n")
    squash(repo, github, "tax", user={"login": "helper", "type": "Bot"})
    squash(repo, github, "fee", merged_at=None)
    memory.ingest(prs=True)
    (stored,) = memory.read()["claims"]
    assert stored["text"] == f"Store the price in cents. {reason('price')}"
    assert any(cited["date"] for cited in memory.show(stored["id"])["evidence"])


def test_null_fields_are_no_fault(repo, memory, github):
    squash(repo, github, "price", user=None, merge_commit_sha=None)
    squash(repo, github, "tax")
    github.pulls[1] |= {"body": None, "title": None}
    memory.ingest(prs=True)
    assert told(memory) == {1: {"price"}}


def test_a_request_that_repeats_its_commit_adds_evidence(repo, memory, github):
    title = "feat: store the price in cents"
    commit = work(repo, "price", f"{title} (#1)\n\n{reason('price')}")
    github.merged(title, reason("price"), commit, repo.clock)
    memory.ingest()
    memory.ingest(prs=True)
    (stored,) = memory.read()["claims"]
    kinds = [cited["source"]["kind"] for cited in memory.show(stored["id"])["evidence"]]
    assert sorted(kinds) == ["git_history", "pull_request"]


def test_an_unchanged_list_costs_one_conditional_request(repo, memory, github):
    squash(repo, github, "price")
    memory.ingest(prs=True)
    assert memory.ingest(prs=True)["memory_commit"] is None
    assert [status for _, _, status in github.seen] == [200, 304]
    squash(repo, github, "tax")
    memory.ingest(prs=True)
    assert told(memory) == {1: {"price"}, 2: {"tax"}}


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [
        (401, {}, "credentials"),
        (403, {}, "refused access"),
        (404, {}, "cannot find"),
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9000}, "limit"),
        (429, {"retry-after": 3000}, "limit"),
        (200, {}, "did not answer as GitHub"),
    ],
)
@pytest.mark.parametrize("failing", [1, 2])
def test_the_next_run_picks_up_what_a_fault_left(
    repo, memory, cli, github, status, headers, cause, failing
):
    for name in ("price", "tax", "fee"):
        squash(repo, github, name)
    github.page_size, github.faults = 1, {failing: (status, headers, {"message": "No."})}
    outcome = cli("git", "ingest", "--prs", "--json")
    assert (outcome.status, outcome.json["commits"]) == (0, 4)
    assert cause in outcome.err
    assert len(told(memory)) == failing - 1
    memory.ingest(prs=True)
    assert told(memory) == {1: {"price"}, 2: {"tax"}, 3: {"fee"}}


def test_a_short_pause_and_a_renamed_repository_are_followed(repo, memory, github):
    squash(repo, github, "price")
    github.faults = {
        1: (429, {"retry-after": 0}, {}),
        2: (502, {"retry-after": 0}, {}),
        3: (301, {"Location": f"{github.url}/repositories/7/pulls"}, {}),
    }
    memory.ingest(prs=True)
    assert told(memory) == {1: {"price"}}


def test_history_is_ingested_when_nothing_answers(repo, cli, github):
    github.shutdown()
    github.server_close()
    outcome = cli("git", "ingest", "--prs", "--json")
    assert (outcome.status, outcome.json["commits"], "cannot reach" in outcome.err) == (0, 1, True)


@pytest.mark.parametrize("lure", ["redirect", "link", "remote", "repository settings"])
def test_the_token_goes_nowhere_else(repo, cli, github, serve, home, lure):
    other = serve()
    squash(repo, github, "price")
    squash(repo, github, "tax")
    if lure == "redirect":
        github.faults = {1: (302, {"Location": f"{other.url}/repos/team/shop/pulls"}, {})}
    elif lure == "link":
        github.page_size, github.link_base = 1, other.url
    else:
        (home / ".config" / "greplica-git" / "config.toml").unlink()
        repo.git("remote", "set-url", "origin", f"{other.url}/team/shop.git")
        if lure == "repository settings":
            repo.write({".greplica/config.toml": f'[github]\nhosts = ["{other.url}"]\n'})
    outcome = cli("git", "ingest", "--prs", "--github-token", TOKEN)
    assert (outcome.status, other.seen) == (0, [])
    assert "left for the next" in outcome.err


@pytest.mark.parametrize("variable", ["GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"])
def test_the_token_is_sent_and_never_kept(repo, cli, github, monkeypatch, variable):
    squash(repo, github, "price")
    github.pulls[0]["body"] += f" It was run with {TOKEN} as the key."
    monkeypatch.setenv(variable, TOKEN)
    outcome = cli("git", "ingest", "--prs")
    assert github.seen[0][1]["Authorization"] == f"Bearer {TOKEN}"
    assert TOKEN not in outcome.out + outcome.err
    files = [path for path in repo.store.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


def test_no_request_is_made_unasked(repo, memory, github):
    memory.ingest()
    assert github.seen == []


@pytest.mark.parametrize(
    ("remote", "hosts", "api"),
    [
        ("https://me:secret@github.com/team/shop.git", (), "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/team/shop", (), "https://api.github.com"),
        (
            "git@git.example.com:team/shop.git",
            ("git.example.com",),
            "https://git.example.com/api/v3",
        ),
        ("https://firm.ghe.com/team/shop", ("firm.ghe.com",), "https://api.firm.ghe.com"),
    ],
)
def test_the_api_of_a_remote(repo, remote, hosts, api):
    repo.git("remote", "add", "origin", remote)
    assert find_project(Repo.find(repo.root), hosts)[1:] == ("team/shop", api)


def test_mining_afresh_by_itself_keeps_pull_requests_and_calls_nobody(repo, memory, github):
    squash(repo, github, "price")
    github.pulls[0]["body"] = f"{TEMPLATE}\n{reason('price')}"
    memory.ingest(prs=True)
    squash(repo, github, "refund")
    memory.ingest(prs=True)
    before, calls = memory.read()["claims"], len(github.seen)
    for pattern in ("/legacy/", "/older/"):
        repo.write({".greplica/config.toml": f'ingest.exclude = ["{pattern}"]\n'})
        assert memory.ingest()["commits"] == 3
        assert told(memory) == {1: {"price"}, 2: {"refund"}}
    assert (memory.read()["claims"], len(github.seen)) == (before, calls)
    memory.forget([one["id"] for one in before if "price" in one["text"]])
    assert not holding(repo.store, "price is kept")
