import pytest

from greplica_git import GreplicaError
from greplica_git.git.repo import Repo
from greplica_git.store import settings

FILE = ".greplica/config.toml"
TEXT = "# Café\n[context]\nbudget = 300\n"


def save_for_user(text):
    settings.user_file().parent.mkdir(parents=True)
    settings.user_file().write_text(text)


def test_the_repository_overrides_the_user(repo):
    save_for_user("[context]\nbudget = 100\n[ingest]\nmax_commits = 5\n")
    repo.write({FILE: TEXT})
    assert settings.load(Repo.find(repo.root)) == settings.Settings(
        context_budget=300, ingest_max_commits=5
    )


@pytest.mark.parametrize(
    "saved",
    [TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.rstrip(), "context.budget\t=\t300  \n\n"],
)
def test_the_way_it_is_saved_does_not_count(repo, saved):
    repo.write({FILE: saved})
    assert settings.load(Repo.find(repo.root)).context_budget == 300


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (TEXT.encode("cp1252"), "save it as UTF-8"),
        ("[share]\nmode = “repo”\n", "line 2"),
        ('[context]\nbudget = "300"\n', "a whole number"),
        ('[decisions]\nsession_mining = "false"\n', "without quotes"),
        ("#" * (settings.MAX_SETTINGS_BYTES + 1), "limit of 1 MB"),
    ],
    ids=["utf-16", "cp1252", "curly quotes", "number", "boolean", "large"],
)
def test_a_bad_file_is_named_with_its_cause(repo, saved, cause):
    repo.write({FILE: saved})
    with pytest.raises(GreplicaError, match=rf"config\.toml.*{cause}"):
        settings.load(Repo.find(repo.root))


def test_only_the_user_names_a_command_or_a_host(repo, cli):
    repo.write({FILE: '[decisions]\ndistill_command = ["x"]\n[github]\nhosts = ["x"]\ntypo = 1\n'})
    assert settings.load(Repo.find(repo.root)) == settings.Settings()
    warnings = cli("graph", "context", "x").err
    assert warnings.count("is ignored here") == 2
    assert "unknown setting github.typo" in warnings
