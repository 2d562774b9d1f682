"""The graph is a typed copy of the index, made when a reader finds it behind."""

import json
import subprocess
import sys
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from greplica_git import Memory, graph
from greplica_git.graph import engine
from greplica_git.graph.builder import build
from greplica_git.graph.graph_queries import GraphReader
from greplica_git.schema.objects import component_paths, edge
from greplica_git.store.index.object_queries import ProjectionRows
from tests.repos import claim, proposal

pytestmark = pytest.mark.usefixtures("build_process")

AWKWARD = ["NULL", " lead", "trail ", 'a"b', '""', "a\\", "\\n", "a,b", "a\r\nb", "\n", "\r", "x\r"]
AWKWARD += ["[1,2]", "{a: 1}", "1", "'", "2026-01-01", "123e4567-e89b-12d3-a456-426614174000"]
TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1)
ODD = ["", None, True, 0, 0.0, -1, 1 << 70, 1e300, 1e-300, 0.1 + 0.2, [], {"a": [1]}, "7"]
VALUES = st.lists(TEXT | st.integers() | st.floats(allow_nan=False, allow_infinity=False))
CODE = {"app/cache.py": "class Cache:\n    def evict(self):\n        self.items.pop(0)\n"}


@pytest.fixture
def filled(repo, memory):
    repo.commit("feat(cache): evict the oldest entry when the cache is full", CODE)
    memory.ingest()
    memory.apply(proposal(claim("mine", "app/cache.py#evict", "app", "app/cache.py")))


def ask(memory, cypher):
    with graph.read(memory._open().store) as opened:
        return opened.query(cypher)


def looks(repo):
    stat = (repo.store / "graph.kuzu").stat()
    return stat.st_ino, stat.st_mtime_ns


def test_the_engine_is_the_one_asked_for(request):
    assert engine.VERSION.startswith("ladybug") == request.config.getoption("--ladybug")


@pytest.mark.parametrize("python", ["3.11", "3.13", "3.14"])
@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_each_system_installs_the_one_engine_that_has_wheels_there(python, platform):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    system = {"python_version": python, "sys_platform": platform}
    needed = map(Requirement, project["dependencies"])
    engines = [
        r.name for r in needed if r.name in ("kuzu", "ladybug") and r.marker.evaluate(system)
    ]
    assert engines == ["ladybug" if python == "3.14" and platform != "linux" else "kuzu"]


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(st.lists(TEXT, max_size=40), VALUES)
def test_any_text_and_any_metadata_come_back(tmp_path_factory, texts, values):
    ids = sorted({*texts, *AWKWARD})
    flow = {"id": "\ufeffflow", "name": "Flow"}
    components = [{"id": id, "name": id, "code_anchor": id} for id in ids]
    said = [
        dict.fromkeys(("support", "confidence", "reason", "other"), value)
        for value in [*values, *ODD, *AWKWARD]
    ]
    edges = [
        edge("touches", ("flow", flow["id"]), ("component", ids[0]), metadata) | {"id": f"e{n:04}"}
        for n, metadata in enumerate(said)
    ]
    objects = [("flow", flow), *(("component", each) for each in components)]
    everything = ProjectionRows(
        [(type, "active", json.dumps(value)) for type, value in objects],
        [(*list(each.values())[:-1], json.dumps(each["metadata"])) for each in edges],
        {},
    )
    path = build(tmp_path_factory.mktemp("it's [odd]"), everything)
    with engine.connect(path, read_only=True) as query:
        assert GraphReader(query).nodes("component") == components
        found = GraphReader(query).edges("touches")
        assert json.dumps(found, sort_keys=True) == json.dumps(edges, sort_keys=True)
        paths = dict(query("MATCH (c:Component) RETURN c.id, c.paths"))
        assert paths == {each["id"]: component_paths(each) or None for each in components}


def test_a_claim_with_one_anchor_twice_has_one_baseline_for_both(tmp_path):
    """A store may have this from a time when two of its anchors moved to one place."""
    evict = {"file": "cache.py", "symbol": "evict"}
    stored = claim("twice") | {
        "code_anchors": [evict, evict, {"file": "cache.py", "symbol": "fill"}],
        "placements": [
            {
                "anchors": [evict, {"file": "cache.py", "symbol": "fill"}],
                "baselines": [[{"symbol": "Cache.evict"}], [{"symbol": "Cache.fill"}]],
            }
        ],
        "authored": False,
        "history": [],
    }
    path = build(tmp_path, ProjectionRows([("claim", "active", json.dumps(stored))], [], {}))
    with engine.connect(path, read_only=True) as query:
        found = query("MATCH (:Claim)-[a:anchored_to]->(s:Symbol) RETURN a.position, s.name")
    assert sorted(found) == [[0, "Cache.evict"], [1, "Cache.evict"], [2, "Cache.fill"]]


def test_anchors_are_relationships_to_files_and_qualified_symbols(memory, filled):
    through = "MATCH (f:File)-[:defines]->(s:Symbol)<-[:anchored_to]-(c:Claim)"
    found = ask(memory, f"{through} WHERE c.id = 'mine' RETURN f.path, s.name")
    assert found == [["app/cache.py", "Cache.evict"]]
    whole = "MATCH (:Claim {id: 'mine'})-[a:anchored_to]->(f:File) RETURN a.position, f.path"
    assert sorted(ask(memory, whole)) == [[1, "app"], [2, "app/cache.py"]]
    (mine,) = (each for each in memory.read()["claims"] if each["id"] == "mine")
    assert (
        mine["code_anchors"]
        == claim("", "app/cache.py#evict", "app", "app/cache.py")["code_anchors"]
    )


def test_lists_numbers_and_dates_are_typed(repo, memory, filled):
    touch = {"kind": "touches", "from": "f", "to": "c", "metadata": {"support": 4, "lift": 2.5}}
    component = {"id": "c", "name": "C", "code_anchor": "app, app/cache.py"}
    memory.apply(proposal(components=[component], flows=[{"id": "f", "name": "F"}], edges=[touch]))
    found = ask(memory, "MATCH ()-[t:touches]->(c) RETURN t.support + 1, t.lift * 2, c.paths")
    assert found == [[5, 5.0, ["app", "app/cache.py"]]]
    cited = "MATCH (c:Claim)-[:evidenced_by]->(s) WHERE NOT c.authored RETURN s.time"
    assert ask(memory, cited) == [[datetime(2023, 11, 14, 23, 13, 20)]]
    with graph.read(memory._open().store) as opened:
        assert opened.histories() == {"mine": memory.show("mine")["history"]}


def test_a_write_leaves_the_file_alone_and_a_reader_replaces_it_once(repo, memory, filled):
    assert not (repo.store / "graph.kuzu").exists()
    memory.read()
    first = looks(repo)
    added = memory.add("Eviction is first in, first out.")["id"]
    assert looks(repo) == first
    assert added in {each["id"] for each in Memory(repo.root, wait=0).read()["claims"]}
    second = looks(repo)
    memory.read()
    assert first != second == looks(repo)
    assert not (repo.store / "graph.new").exists()


def test_a_write_does_not_wait_for_a_reader_of_the_graph(repo, memory, filled):
    with graph.read(memory._open().store) as opened:
        Memory(repo.root, wait=0).retire(["mine"])
        assert "mine" in {each["id"] for each in opened.claims()}
    assert "mine" not in {each["id"] for each in memory.read()["claims"]}


def test_it_is_opened_read_only(memory, filled):
    with pytest.raises(RuntimeError, match=r"(?i)read-only"):
        ask(memory, "CREATE (:File {path: 'x'})")


def test_each_worktree_sees_only_its_own_findings(repo, memory, filled, tmp_path):
    linked = Memory(repo.worktree(tmp_path / "linked", "side").root)
    repo.edit("app/cache.py", "pop(0)", "pop()")
    memory.audit()
    counting = "MATCH (:Claim {id: 'mine'})-[r:needs_review]->() RETURN r.reason"
    assert ask(memory, counting) == [["file_content_changed"]]
    assert ask(linked, counting) == []


def test_what_runs_on_a_prompt_an_edit_or_a_write_never_loads_the_engine(repo, filled):
    program = """
import sys
from greplica_git import Memory
m = Memory()
m.ingest(), m.context("evict"), m.why("app/cache.py"), m.audit(), m.risk(), m.mine_sessions()
id = m.add("Evict first.", kind="decision", anchors=["app"], supersedes=["mine"], by="agent")["id"]
m.confirm([id]), m.show(id), m.decisions(), m.approve([id]), m.recall("evict"), m.sync(), m.gate()
sys.exit(bool({"kuzu", "ladybug"} & sys.modules.keys()))
"""
    subprocess.run([sys.executable, "-c", program], cwd=repo.root, check=True)
