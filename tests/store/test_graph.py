"""Text goes through Kuzu unchanged, by both ways of writing it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from greplica_git.schema.objects import edge
from greplica_git.store import graph_writes
from greplica_git.store.graph import Graph, connect
from greplica_git.store.replay import Link, Node, State

AWKWARD = ["NULL", " lead", "trail ", 'a"b', '""', "a\\", "\\n", "a,b", "a\r\nb", "\n", "\ufeffx"]
AWKWARD += ["[1,2]", "{a: 1}", "1", "'", "2026-01-01", "123e4567-e89b-12d3-a456-426614174000"]
TEXTS = st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1), max_size=40)


@pytest.mark.parametrize("bulk", [False, True])
@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(TEXTS)
def test_any_text_comes_back(tmp_path_factory, bulk, texts):
    ids = sorted({*texts, *AWKWARD, *(f"n{n}" for n in range(1100 * bulk))})
    nodes = {id: Node("flow", "v", {"id": id, "name": id, "status": "active"}) for id in ids}
    edges = [edge("contains", ("flow", id), ("flow", ids[0]), {"note": id}) for id in ids]
    path = tmp_path_factory.mktemp("it's [odd]") / "graph.kuzu"
    graph_writes.build(path, State(nodes, [Link(made, "") for made in edges]))
    with connect(path, read_only=True) as connection:
        graph = Graph(connection, "")
        assert graph.nodes("flow") == {id: {"id": id, "name": id} for id in ids}
        assert list(graph.nodes("flow", ids)) == ids
        assert graph.edges("contains") == edges
