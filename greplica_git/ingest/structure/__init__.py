"""What a repository's layout and its co-change say: components, flows and hidden coupling."""

from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.ingest.structure.changes import changes
from greplica_git.ingest.structure.components import Owners, parts
from greplica_git.schema.objects import Claim, CommitRecord, Component, Edge, Flow, edge

# Components come from no more commits than a default ingest reads, so a longer window leaves
# them and their ids as they are.
_COMPONENT_COMMITS = 2000


class Structure(NamedTuple):
    components: list[Component]
    flows: list[Flow]
    claims: list[Claim]
    edges: list[Edge]  # The claims' `about` and `evidenced_by` edges are among them.


def derive(files_at_head: list[str], commits: list[CommitRecord]) -> Structure:
    """`commits` are oldest first, with their paths as they are at HEAD."""
    files = set(files_at_head)
    found = parts(sorted(files), changes(commits[-_COMPONENT_COMMITS:], files))
    edges = [
        edge("contains", ("component", part.parent), ("component", part.component["id"]))
        for part in found
        if part.parent
    ]
    return Structure([part.component for part in found], [], [], edges)


def about(claims: Iterable[Claim], components: Iterable[Component]) -> list[Edge]:
    """An edge from each claim to the innermost component of each of its anchors."""
    owners = Owners(components)
    return [
        edge("about", ("claim", claim["id"]), ("component", owner))
        for claim in claims
        for owner in dict.fromkeys(owners.of(anchor["file"]) for anchor in claim["code_anchors"])
        if owner
    ]
