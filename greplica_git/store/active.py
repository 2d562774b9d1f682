"""The whole active graph, as `graph read` shows it."""

from greplica_git.schema.objects import EDGE_ENDS, NODE_TYPES, Json, nodes_of, public
from greplica_git.store.facts import family
from greplica_git.store.graph import Graph
from greplica_git.store.tables import table


def active_graph(graph: Graph) -> Json:
    found: Json = {
        "components": list(graph.nodes("component").values()),
        "flows": list(graph.nodes("flow").values()),
        "claims": [public(claim) for claim in graph.claims().values()],
        "sources": list(graph.nodes("source").values()),
    }
    ids = {node["id"] for _, node in nodes_of(found)}
    # A supersedes edge is left out with its target, so that no edge dangles.
    found["edges"] = [e for kind in EDGE_ENDS for e in graph.edges(kind) if e["to_id"] in ids]
    found["conflicts"] = [
        {"id": family(id), "rival": id} for id in sorted(ids) if id != family(id) in ids
    ]
    return found


def sizes(graph: Graph) -> dict[str, int]:
    """How many active nodes there are of each type."""
    counting = "MATCH (n:{}) WHERE n.status = 'active' RETURN count(n)"
    return {f"{kind}s": graph.query(counting.format(table(kind)))[0][0] for kind in NODE_TYPES}
