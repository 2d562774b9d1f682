"""Paths that a repository leaves out."""

import pytest

from greplica_git import GreplicaError
from greplica_git.code.excluded import ExcludedPaths
from greplica_git.code.tree import WorkingTree
from greplica_git.git.repo import Repo
from tests.ingest.histories import BASE, CACHE, CACHE_MESSAGE, ingested, places, with_retry

SETTING = {".greplica/config.toml": '[ingest]\nexclude = ["/lib/"]\n'}
RULES = [
    SETTING,
    {".gitattributes": "lib/** linguist-vendored\n"},
    {"lib/.gitattributes": "\ufeff*.py text linguist-generated=true\r\n"},
]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_takes_effect_and_ends_at_the_next_ingest(repo, memory, rule):
    with_retry(repo)
    repo.commit(CACHE_MESSAGE, {"lib/cache.py": CACHE, "app.txt": "a"})
    assert places(ingested(repo), "manifests")
    repo.commit("chore: mark", rule)
    graph = ingested(repo)
    assert places(graph, "retry") and not places(graph, "manifests")
    assert "lib/cache.py" not in memory.context("remember the cache")["files"]
    assert memory.ingest()["memory_commit"] is None
    repo.commit("chore: unmark", dict.fromkeys(rule))
    assert places(ingested(repo), "manifests")


def test_the_setting_needs_no_commit(repo):
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(CACHE_MESSAGE, {"lib/cache.py": CACHE})
    assert places(ingested(repo), "manifests")
    repo.write(SETTING)
    assert not places(ingested(repo), "manifests")


def test_attributes_are_read_as_git_reads_them(repo):
    paths = ["a.js", "x/a.js", "x/own.js", "x/y/b.c", "y/b.c", "x/b.c", "a b.c", "[v]/d.c", "v/d.c"]
    repo.write(dict.fromkeys(paths, "a"))
    repo.write(
        {
            ".gitattributes": "*.js linguist-generated\n#*.c linguist-generated\n"
            '"a b.c" linguist-generated\n/y/*.c linguist-generated\n',
            "x/.gitattributes": "own.js -linguist-generated\ny/* linguist-generated=false\n",
            "[v]/.gitattributes": "d.c linguist-generated\n",
        }
    )
    told = repo.git("check-attr", "linguist-generated", "--", *paths).splitlines()
    excluded = ExcludedPaths(WorkingTree(Repo.find(repo.root), None), ())
    assert list(map(excluded, paths)) == [line.endswith(": set") for line in told]


def test_a_bad_pattern_is_named(repo, memory):
    repo.commit("Start", {"app.py": BASE, ".greplica/config.toml": "[ingest]\nexclude = ['a\\']"})
    with pytest.raises(GreplicaError, match=r"ingest\.exclude has"):
        memory.ingest()
