"""Components, flows and hidden coupling, derived from a repository's layout and co-change."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from greplica_git.ingest.structure.cochange import changes
from greplica_git.ingest.structure.components import ComponentFinder, parts
from greplica_git.schema.objects import Claim, CommitRecord, Component, Edge, Flow, edge

# Components come from no more commits than a default ingest reads, so a longer window leaves
# them and their ids as they are.
_COMPONENT_COMMITS = 2000
# What changed together before this says little of today's code.
_COUPLING_COMMITS = 10_000


class Structure(NamedTuple):
    components: list[Component]
    flows: list[Flow]
    claims: list[Claim]
    edges: list[Edge]  # The claims' `about` and `evidenced_by` edges are among them.


def derive(
    files_at_head: list[str], commits: list[CommitRecord], source_id: Callable[[str], str]
) -> Structure:
    """Derive the structure. `commits` are oldest first, with their paths as they are at HEAD."""
    from greplica_git.ingest.structure import coupling
    from greplica_git.ingest.structure.flows import flows

    files = set(files_at_head)
    found = parts(sorted(files), changes(commits[-_COMPONENT_COMMITS:], files))
    components = [part.component for part in found]
    edges = [
        edge("contains", ("component", part.parent), ("component", part.component["id"]))
        for part in found
        if part.parent
    ]
    history = changes(commits[-_COUPLING_COMMITS:], files)
    named_flows, touches = flows(found, history)
    edges += touches
    owners = ComponentFinder(components)
    claims = []
    for pair in coupling.couplings(history):
        claim = coupling.claim(pair)
        claims.append(claim)
        edges += _about(claim, (pair.file, pair.partner), owners)
        edges += coupling.evidence(pair, claim["id"], source_id)
    return Structure(components, named_flows, claims, edges)


def about(claims: Iterable[Claim], components: Iterable[Component]) -> list[Edge]:
    """Return an `about` edge from each claim to the innermost component of each of its anchors."""
    owners = ComponentFinder(components)
    return [
        found
        for claim in claims
        for found in _about(claim, (anchor["file"] for anchor in claim["code_anchors"]), owners)
    ]


def _about(claim: Claim, paths: Iterable[str], owners: ComponentFinder) -> list[Edge]:
    ids = dict.fromkeys(map(owners.of, paths))
    return [edge("about", ("claim", claim["id"]), ("component", id_)) for id_ in ids if id_]
