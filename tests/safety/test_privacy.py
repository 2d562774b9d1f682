"""What is private stays so under default settings."""

import os
import stat
import tempfile
from pathlib import Path

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.agents.install import uninstall
from greplica_git.decisions.transcripts import promotion
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.git.repo import Repo
from greplica_git.store import settings
from tests.decisions.transcripts.transcripts import Claude
from tests.repos import Sandbox, holding
from tests.safety.payments import (
    CHOICE,
    CLIENT,
    FIXED,
    NEVER,
    PRIVATE,
    UNFIXED,
    decided,
    hook,
    is_shared,
    say,
    served,
    start,
    status,
    tool,
    users_settings,
)

OFF = {
    "decisions.session_mining": ("false", "true"),
    "ingest.follow": ("false", "true"),
    "guard.on_stop": ("false", "true"),
    "share.mode": ('"local"', '"repo"'),
}


@pytest.mark.parametrize("key", OFF)
def test_a_clone_cannot_turn_on_what_its_user_turned_off(repo, key):
    def settled(own, cloned):
        users_settings(f"{key} = {own}\n")
        repo.write({".greplica/config.toml": f"{key} = {cloned}\n"})
        return getattr(settings.load(Repo.find(repo.root)), settings.KEYS[key])

    off, on = OFF[key]
    assert settled(off, on) == settled(on, off) == settled(off, off) != settled(on, on)


def test_nor_let_in_the_paths_that_they_exclude(repo, memory):
    users_settings('ingest.exclude = ["/app/"]\n')
    repo.write({".greplica/config.toml": 'ingest.exclude = ["!/app/", "/legacy/"]\n'})
    memory.ingest()
    assert served(repo) == []


def test_words_stay_out_of_the_working_tree_of_a_user_who_shares_nothing(repo, memory, cli):
    users_settings('share.mode = "local"\n')
    repo.commit("Add settings", {".greplica/config.toml": 'share.mode = "repo"\n'})
    decided(repo, PRIVATE)
    assert "your own settings" in cli("share", "repo").err
    assert repo.git("status", "--porcelain") == ""


def test_a_hook_mines_nothing_for_a_user_who_turned_that_off(repo, memory, cli, started):
    repo.commit("Add settings", {".greplica/config.toml": "decisions.session_mining = true\n"})
    memory.ingest()
    hook(cli, repo, "stop")
    assert started == [("session", "mine")]
    users_settings("decisions.session_mining = false\n")
    hook(cli, repo, "stop")
    assert len(started) == 1


def test_an_ignored_file_is_neither_stored_nor_shown(repo, memory, cli, home):
    repo.commit("Ignore it", {".gitignore": ".env\n"})
    repo.write({".env": "MAIL_HOST=first.corp.invalid\n"})
    talk = Claude(repo.root).user("Set up mail.").edit(".env", "MAIL_HOST=typed.corp.invalid")
    talk.user("No, never open or edit .env, because it holds the production logins.")
    talk.edit(".env", "MAIL_HOST=typed.corp.invalid").install(home)
    (id,) = memory.mine_sessions()["promoted"]
    repo.write({".env": "MAIL_HOST=second.corp.invalid\n"})
    failed, audited = tool(repo.root, "audit")
    assert not failed and id in audited
    said = audited + cli("claim", "show", id).out + cli("review", "--list", "--json").out
    assert "corp.invalid" not in said and not holding(repo.store, "corp.invalid")


def test_an_ignored_files_headings_do_not_become_anchors(repo, memory, home):
    repo.commit("Ignore it", {".gitignore": "plans.md\n"})
    repo.write({"plans.md": "# Buying Acme\n\nWe sign in March.\n"})
    talk = Claude(repo.root).user("Tidy up.").edit("plans.md", "We sign in March.")
    talk.user("No, never reword plans.md, because it is the lawyers' text.").install(home)
    memory.mine_sessions()
    assert [one["code_anchors"] for one in memory.read()["claims"]] == [[{"file": "plans.md"}]]


def test_nor_do_its_names_reach_the_store(repo, memory):
    repo.commit("Ignore it", {".gitignore": "local.py\n"})
    code = "ACME_HOST = 1\n\n\ndef dial():\n    return ACME_HOST\n"
    repo.write({"local.py": code})
    memory.add("It dials.", anchors=["local.py#dial"])
    for text, stale in ((f"# A comment.\n{code}", 0), (code.replace("1", "2"), 1)):
        repo.write({"local.py": text})
        assert len(memory.audit()["stale"]) == stale
    assert not holding(repo.store, "ACME_HOST")


def test_an_untracked_edit_that_an_earlier_release_staged_is_dropped(repo, memory, home):
    talk = Claude(repo.root).working().user(CHOICE).edit(".env", "HOST=typed.corp.invalid")
    talk.install(home)
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(TranscriptPaths, "is_tracked", lambda *_: True)
        memory.mine_sessions()
    assert holding(repo.store, "corp.invalid")
    (repo.store / "version").unlink()
    assert memory.decisions(staged=True)["waiting"] == 1
    assert not holding(repo.store, "corp.invalid")


def test_code_that_moves_into_an_untracked_file_has_no_diff(repo, memory):
    memory.add("Sending checks the session.", anchors=[f"{CLIENT}#send"])
    repo.write({CLIENT: None, "app/draft.py": FIXED.replace("has ended", "of corp.invalid")})
    (finding,) = memory.audit(diff=True)["stale"]
    assert (finding["now"]["file"], finding["diff"]) == ("app/draft.py", "")
    repo.git("add", "app/draft.py")
    assert "corp.invalid" in memory.audit(diff=True)["stale"][0]["diff"]


@pytest.mark.parametrize("share_first", [True, False])
def test_another_projects_words_wait_for_a_person(repo, memory, cli, tmp_path, share_first):
    memory.share("repo" if share_first else "local")
    (old,) = decided(repo, PRIVATE, session="old", days_ago=3)
    decided(repo, NEVER)
    memory.share("repo")
    cli("review", "--html", page := tmp_path / "review.html")
    assert "Acme" not in f"{served(repo)} {memory.report()} {page.read_text()}"
    assert is_shared(repo, "never retry") and not is_shared(repo, "Acme")
    assert "before this clone existed" in cli("review", "--list").out and memory.gate()["passed"]

    memory.reject([old], note="Acme is not ours.")
    memory.share("repo")
    assert not is_shared(repo, "Acme")
    memory.approve([old])
    repo.commit("Share")
    teammate = repo.clone(tmp_path / "teammate")
    assert Memory(teammate.root).recall("Acme")["decisions"][0]["status"] == "approved"


def test_earlier_words_of_a_session_that_goes_on_are_served_and_not_shared(repo, memory):
    memory.share("repo")
    say(repo, PRIVATE, days_ago=3).touch()
    memory.mine_sessions()
    assert "Acme" in served(repo)[0] and not is_shared(repo, "Acme")


def test_an_earlier_sighting_adds_no_words_to_a_shared_claim(repo, memory):
    memory.share("repo")
    say(repo, NEVER.replace("From now on", "Remember this:"), session="old", days_ago=3)
    (id,) = decided(repo, NEVER)
    assert len(memory.show(id)["evidence"]) == 2
    assert is_shared(repo, "From now on") and not is_shared(repo, "Remember this")


def test_earlier_words_that_an_earlier_release_mined_are_not_shared(repo, memory):
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(promotion, "age_of", lambda *_: 0)
        decided(repo, PRIVATE, days_ago=3)
    (repo.store / "version").unlink()
    assert memory.share("repo")["copied"] == 0 and len(served(repo)) == 1


TAKEN_BACK = {
    "retired": lambda memory, id: memory.retire([id], note="Acme is private."),
    "rejected": lambda memory, id: memory.reject([id]),
    "withdrawn": lambda memory, id: (memory.approve([id]), memory.withdraw([id])),
}


@pytest.mark.parametrize("how", TAKEN_BACK)
def test_sharing_leaves_out_what_was_taken_back(repo, memory, tmp_path, how):
    private, kept = decided(repo, PRIVATE, NEVER)  # They are in one file.
    say(repo, CHOICE, session="s2")
    memory.reject([memory.mine_sessions()["candidates"][0]["id"]])
    TAKEN_BACK[how](memory, private)
    before = memory.show(private)["status"]
    memory.share("repo")
    assert not is_shared(repo, "Acme") and not is_shared(repo, "c-")
    assert [memory.share("repo")[key] for key in ("copied", "private_claims")] == [0, 1]
    repo.commit("Share")
    assert len(Memory(repo.clone(tmp_path / "team").root).show(kept)["evidence"]) == 1
    assert status(repo, private) == before
    memory.undo([private])
    assert status(repo, private) == "active" and is_shared(repo, "Acme")


def test_a_later_claim_keeps_the_source_that_came_with_a_private_one(repo, memory, tmp_path):
    memory.retire(decided(repo, PRIVATE))
    say(repo, PRIVATE, NEVER)
    (kept,) = memory.mine_sessions()["promoted"]
    memory.share("repo")
    repo.commit("Share")
    assert len(Memory(repo.clone(tmp_path / "team").root).show(kept)["evidence"]) == 1


@pytest.mark.parametrize("committed", [True, False])
def test_retiring_takes_a_shared_claim_back_until_it_is_committed(
    repo, memory, tmp_path, committed
):
    memory.share("repo")
    (id,) = decided(repo, PRIVATE)
    if committed:
        repo.commit("Share")
    memory.retire([id])
    repo.commit("Go on")
    assert (is_shared(repo, "Acme"), status(repo, id)) == (committed, "retired")
    assert served(repo.clone(tmp_path / "team")) == []


def test_a_claim_that_was_retired_on_another_branch_is_not_shared(repo, memory):
    (id,) = decided(repo, PRIVATE)
    repo.git("switch", "-qc", "topic")
    repo.commit("Work", {"a.txt": "a"})
    memory.retire([id])
    repo.git("switch", "-q", "main")
    memory.share("repo")
    assert not is_shared(repo, "Acme")


@pytest.mark.parametrize("made_before", [True, False])
def test_only_its_owner_can_read_the_store_or_its_copy(repo, home, made_before):
    usual = os.umask(0o022)
    try:
        if made_before:
            repo.store.mkdir()
        decided(repo, PRIVATE)
    finally:
        os.umask(usual)
    folders = repo.store, home / ".local/share/greplica-git/ledgers"
    assert all(holding(folder, "Acme") for folder in folders)
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700, 0o700]
    assert {stat.S_IMODE(file.stat().st_mode) for file in folders[1].rglob("*.json")} == {0o600}


def test_markdown_for_a_pull_request_mentions_nobody(cli, tmp_path):
    repo = Sandbox.create(tmp_path / "other")
    start(repo, "Fix a crash on a closed session, reported by @a-user and (@an-org/payments)")
    Memory(repo.root).ingest()
    repo.git("switch", "-qc", "topic")
    repo.commit("Simplify sending", {CLIENT: UNFIXED})
    for words in (("report", "--md"), ("git", "risk", "--md")):
        markdown = cli(*words, cwd=repo.root).out
        assert "`@a-user` and (`@an-org/payments`)" in markdown
        assert "@" not in "".join(markdown.split("`")[::2])


def test_the_view_is_one_file_in_the_store(repo, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "temporary"))
    temporary.mkdir()
    for command in (["board"], ["graph", "view"]):
        (file,) = {cli(*command, "--json").json["file"] for _ in range(2)}
    assert Path(file).parent == repo.store and list(temporary.iterdir()) == []


def test_uninstalling_the_last_agent_stops_all_that_runs_by_itself(repo, memory, cli, process):
    cli("init", "--agent", "claude", "--agent", "codex")
    assert process("git", "watch", "--daemon").status == 0
    try:
        assert cli("hook", "uninstall", "--agent", "codex", "--json").json["stopped"] == []
        assert cli("hook", "uninstall", "--json").json["stopped"] == ["watcher", "following"]
        assert not cli("git", "watch", "--status", "--json").json["running"]
    finally:
        cli("git", "watch", "--stop")
    log = memory.log()
    repo.commit("Add a limit because the gateway has one", {"app/limits.py": "LIMIT = 1\n"})
    cli("graph", "context", "limit")
    assert memory.log() == log


@pytest.mark.parametrize("in_project_too", [False, True])
def test_uninstalling_the_users_last_agent_stops_it_too(repo, cli, in_project_too):
    def stopped(*words):
        return cli("hook", "uninstall", *words, "--json").json["stopped"]

    cli("init", "--agent", "claude")
    cli("hook", "install", "--user", "--agent", "claude", "--agent", "codex")
    if not in_project_too:
        uninstall(repo.root)
    assert stopped("--user", "--agent", "codex") == []
    assert stopped("--user") == ([] if in_project_too else ["following"])


def test_the_users_hooks_are_uninstalled_from_any_folder(cli, tmp_path):
    cli("hook", "install", "--user", "--agent", "claude")
    done = cli("hook", "uninstall", "--user", "--json", cwd=tmp_path).json
    assert done["changes"] and done["stopped"] == []


def test_sharing_is_refused_for_a_user_who_turned_it_off(memory):
    users_settings('share.mode = "local"\n')
    with pytest.raises(GreplicaError, match=r"remove share\.mode from .*config\.toml"):
        memory.share("repo")
