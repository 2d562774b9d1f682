"""Only what git tracks is excerpted into a ledger file."""

from pathlib import Path

import pytest

from greplica_git import GreplicaError
from greplica_git.code.tracked import ExcerptPolicy
from tests.repos import holding
from tests.teams.conftest import add, standing

PRIVATE = "ORDERS_HOST=orders.private.invalid\n"


def ignored(repo):
    repo.commit("Ignore", {".gitignore": "local.env\n"})


def excluded(repo):
    repo.write({".git/info/exclude": "*.env\n"})


def untracked(repo):
    pass


def assumed_unchanged(repo):
    repo.commit("Add", {"local.env": "ORDERS_HOST=\n"})
    repo.git("update-index", "--assume-unchanged", "local.env")


def no_longer_tracked(repo):
    repo.commit("Add", {"local.env": "ORDERS_HOST=\n"})
    repo.git("rm", "-q", "--cached", "local.env")


def encrypted(repo):
    repo.git("config", "filter.crypt.clean", "tr a-y b-z")
    repo.commit("Add", {".gitattributes": "*.env filter=crypt\n", "local.env": PRIVATE})


def linked(repo):
    (repo.root / "local.env").symlink_to("real.env")
    repo.commit("Link", {".gitignore": "real.env\n"})


def leaks(repo):
    return [p.name for p in repo.root.glob(".greplica/ledger/*") if "private" in p.read_text()]


@pytest.mark.parametrize("share_first", [True, False])
@pytest.mark.parametrize(
    "hide", [ignored, excluded, untracked, assumed_unchanged, no_longer_tracked, encrypted, linked]
)
def test_a_hidden_file_is_never_quoted_and_still_goes_stale(repo, memory, hide, share_first):
    hide(repo)
    repo.write({"local.env": PRIVATE})
    if share_first:
        memory.share("repo")
    id = add(repo, "Settings come from the env file.", "local.env")
    memory.confirm([id])
    memory.share("repo")
    assert (leaks(repo), standing(repo, id)) == ([], "fresh")
    assert [event["action"] for event in memory.show(id)["history"]] == ["create", "confirm"]
    repo.write({"local.env": "ORDERS_HOST=elsewhere\n"})
    assert standing(repo, id) == "stale"


def test_a_file_that_is_tracked_only_later_keeps_its_earlier_content_to_itself(repo, memory):
    repo.write({"local.env": PRIVATE})
    add(repo, "Settings come from the env file.", "local.env")
    repo.commit("Add a blank one", {"local.env": "ORDERS_HOST=\n"})
    memory.share("repo")
    assert leaks(repo) == []


@pytest.mark.parametrize("was_shared", [True, False])
def test_what_an_earlier_release_copied_is_cleaned_on_first_use(repo, memory, was_shared):
    ignored(repo)
    repo.write({"local.env": PRIVATE})
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(ExcerptPolicy, "withhold", lambda *_: None)
        memory.share("repo" if was_shared else "local")
        id = add(repo, "Settings come from the env file.", "local.env")
    assert {"ledger", "index.sqlite"} <= holding(repo.store, "orders.private")
    assert len(leaks(repo)) == was_shared and holding(Path.home(), "orders.private")
    log = memory.log()
    (repo.store / "version").unlink()

    assert (standing(repo, id), memory.log()) == ("fresh", log)
    assert holding(repo.store, "orders.private") | holding(Path.home(), "orders.private") == set()
    assert leaks(repo) == []


def test_tracked_code_is_quoted_so_that_a_shallow_clone_can_show_the_diff(repo, shared):
    repo.edit("app/client.py", "3", "4")
    add(repo, "Requests are retried four times.")
    assert "retries=4" in next(repo.root.glob(".greplica/ledger/*")).read_text()


@pytest.mark.parametrize("pattern", [".*", ".greplica/", "*.json"])
def test_sharing_into_an_ignored_folder_is_refused_with_a_cure_that_works(repo, memory, pattern):
    repo.write({".gitignore": f"{pattern}\n"})
    with pytest.raises(
        GreplicaError, match=r"git ignores .*`!/\.greplica/` and `!/\.greplica/\*\*`"
    ):
        memory.share("repo")
    assert not (repo.root / ".greplica").exists()
    repo.write({".gitignore": f"{pattern}\n!/.greplica/\n!/.greplica/**\n"})
    assert memory.share("repo")["mode"] == "repo"


def test_a_folder_that_is_ignored_later_is_reported(repo, shared, cli):
    repo.write({".gitignore": ".greplica/\n"})
    assert "git ignores" in cli("claim", "add", "Money is kept in cents.").err
    assert cli("doctor").status == 1
