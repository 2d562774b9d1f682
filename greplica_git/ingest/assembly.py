"""Making what was mined into a validated proposal, and that into a file of the mined layer."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, cast

from greplica_git.code.tree import CommitTree
from greplica_git.errors import GreplicaError
from greplica_git.git.branches import local_branches
from greplica_git.ingest import folding, structure
from greplica_git.ingest.claims import source_id
from greplica_git.ingest.helper import Derive
from greplica_git.ingest.mining import Mined
from greplica_git.ingest.notes import Notes, Progress, Tracked
from greplica_git.ingest.upkeep import taken_at
from greplica_git.schema.objects import (
    Claim,
    Component,
    Creates,
    Json,
    NodeType,
    Placement,
    Proposal,
    Segment,
    canonical,
    digest,
    no_objects,
    nodes_of,
)
from greplica_git.store.mined import read_segment
from greplica_git.validate.checks import Known, check

# A layer of this many files is folded into one.
MAX_FILES = 64


class Assembly:
    def __init__(self, tree: CommitTree, notes: Notes, mined: Mined, derive: Derive | None) -> None:
        """With `derive`, components, flows and coupling are worked out again."""
        self._tree, self._notes, self._mined = tree, notes, mined
        self._restructure = derive is not None
        self.is_base = self._restructure or bool(mined.dropped) or len(notes.files) >= MAX_FILES
        self.components: list[Component] = notes.progress["components"]
        self._creates = no_objects()
        self._creates["sources"] = mined.sources
        self._creates["edges"] = list(mined.evidence)
        about = [tracked["claim"] for tracked in mined.claims.values()]
        if derive:
            about = self._add_structure(derive)
        self._creates["claims"] = [tracked["claim"] for tracked in mined.claims.values()]
        self._creates["edges"] += structure.about(about, self.components)
        self._validate()

    def added(self) -> Proposal:
        """What memory does not yet have, which is what `proposal apply` would take."""
        old = set(self._notes.claims)
        for segment in self._earlier if self._restructure else ():
            for items in cast(dict[str, list[Json]], segment["proposal"]["creates"]).values():
                old.update(item["id"] for item in items)

        def is_new(item: Json) -> bool:
            return item["id"] not in old and not (
                item.get("kind") == "about" and item["from_id"] in old
            )

        lists = cast(dict[str, list[Json]], self._creates)
        creates = {name: list(filter(is_new, items)) for name, items in lists.items()}
        return {"title": self._title, "creates": cast(Creates, creates)}

    def file(self, progress: Progress) -> tuple[Segment, dict[str, Any]]:
        """The segment, and the notes that go with it."""
        mined, notes = self._mined, self._notes
        segment = self._segment()
        tables: dict[str, dict[str, Any]] = {
            "commits": mined.keys,
            "blobs": mined.blobs,
            "renames": mined.renames,
            "claims": mined.claims,
        }
        if self.is_base:
            segment = folding.fold(self._earlier, segment, mined.dropped)
            tables = {
                "commits": _without(notes.commits, mined.dropped) | mined.keys,
                "blobs": notes.blobs | mined.blobs,
                "renames": segment["renames"],
                "claims": _without(notes.claims, mined.dropped) | mined.claims,
            }
            for tracked in tables["claims"].values():
                tracked["commits"] = [c for c in tracked["commits"] if c not in mined.dropped]
        before = notes.files[-1].name if notes.files else ""
        stamp = digest(before, canonical(progress), *mined.keys, *mined.claims, length=16)
        segment["id"] = f"mined.{stamp}"
        return segment, {"progress": progress, **tables}

    @cached_property
    def _earlier(self) -> list[Segment]:
        return [read_segment(file) for file in self._notes.files]

    @property
    def _title(self) -> str:
        return f"History up to {str(self._tree.head)[:12]}"

    def _segment(self) -> Segment:
        mined = self._mined
        return {
            "id": "",
            "proposal": {"title": self._title, "creates": self._creates},
            "placements": {id: tracked["placements"] for id, tracked in mined.claims.items()},
            "set_aside": [id for id, tracked in mined.claims.items() if tracked.get("aside")],
            "commits": mined.records,
            "renames": mined.renames,
            "files": mined.symbols,
            "gone": [path for path, blob in mined.blobs.items() if not blob],
        }

    def _add_structure(self, derive: Derive) -> list[Claim]:
        """Put a new structure in place of the old. Returns the claims that need their `about`."""
        mined = self._mined
        records = folding.records([*self._earlier, self._segment()], mined.dropped)
        derived = derive(self._tree.files(), records)
        for segment in self._earlier:
            creates = segment["proposal"]["creates"]
            mined.dropped.update(node["id"] for node in (*creates["components"], *creates["flows"]))
        coupling = {id for id, t in self._notes.claims.items() if t["holds_by"] == "structure"}
        mined.dropped |= coupling
        mined.claims = _without(mined.claims, coupling)
        stated = _without(self._notes.claims, mined.dropped) | mined.claims
        mined.claims |= {claim["id"]: _of_structure(claim) for claim in derived.claims}
        self.components = self._creates["components"] = derived.components
        self._creates["flows"] = derived.flows
        self._creates["edges"] += derived.edges
        return [tracked["claim"] for tracked in stated.values()]

    def _validate(self) -> None:
        """Pass the one validator, and take the baselines that it gives."""
        claims = self._mined.claims
        active = [tracked["claim"] for tracked in claims.values() if not tracked.get("aside")]
        creates = self._creates | {"claims": active}
        checked = check(
            {"title": self._title, "creates": creates}, self._known(creates), self._tree
        )
        if checked.errors:
            first = checked.errors[0]
            raise GreplicaError(
                f"mining gave an invalid proposal ({first['path']}: {first['message']}); "
                "report this, and try `greplica git ingest --full`"
            )
        for id, placement in checked.placements.items():
            claims[id]["placements"] = [*self._worth_keeping(claims[id]["placements"]), placement]

    def _known(self, creates: Creates) -> Known:
        """The objects of earlier ingests that these refer to."""
        made = {node["id"] for _, node in nodes_of(creates)}
        there: dict[str, NodeType] = {c["id"]: "component" for c in self.components}
        there |= dict.fromkeys([*self._notes.claims, *self._mined.claims], "claim")
        if self._restructure:
            there |= dict.fromkeys(map(source_id, self._notes.commits), "source")
        ends = {id for edge in creates["edges"] for id in (edge["from_id"], edge["to_id"])}
        return Known({id: there[id] for id in ends - made if id in there})

    def _worth_keeping(self, placements: list[Placement]) -> list[Placement]:
        """The latest of each branch. This branch's serves those that left it before today."""
        latest = {
            branch: placement
            for placement in placements
            if (branch := taken_at(placement, "branch")) in self._branches
            and taken_at(placement, "commit") not in self._mined.dropped
        }
        return [placement for placement in placements if placement in latest.values()]

    @cached_property
    def _branches(self) -> set[str]:
        return local_branches(self._tree.repo)


def _of_structure(claim: Claim) -> Tracked:
    return {
        "claim": claim,
        "placements": [],
        "commits": [],
        "names": [],
        "holds_by": "structure",
        "trace": {},
    }


def _without(table: dict[str, Any], dropped: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in dropped}
