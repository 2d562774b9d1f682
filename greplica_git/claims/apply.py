"""The one way into the ledger: proposals and rulings become memory commits."""

import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from greplica_git.claims.private import Excerpts
from greplica_git.errors import GreplicaError, InvalidProposal
from greplica_git.schema.objects import (
    Creates,
    Decision,
    Placement,
    Proposal,
    Ruling,
    StoredClaim,
    as_written,
    baselines_of,
    counts,
)
from greplica_git.schema.results import Applied
from greplica_git.store import ledger
from greplica_git.store.index.objects import Objects
from greplica_git.store.redaction import redacted
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.validate.shape import Document

log = logging.getLogger(__name__)


def apply(
    ws: Workspace,
    document: "Document",
    *,
    decisions: Mapping[str, Decision] | None = None,
    mining: bool = False,
) -> Applied:
    """Store a proposal, or raise `InvalidProposal`. One that creates nothing stores nothing."""
    from greplica_git.validate.proposals import validate

    with ws.store.writing():
        checked = validate(ws, document, mining=mining)
        if checked.errors:
            raise InvalidProposal(checked.report())
        created = counts(checked.proposal["creates"])
        id = None
        if any(created.values()):
            id = _commit(ws, checked.proposal, checked.placements, decisions or {}, [])
    return {"memory_commit": id, "created": created, "warnings": checked.warnings}


def rule(ws: Workspace, title: str, rulings: list[Ruling]) -> str:
    """Store rulings, and return the memory commit's id.

    A mined claim is copied into the ledger with them, so that no later ingest moves or drops it.
    Retiring and undoing need no copy.
    """
    with ws.store.writing():
        kept = {ruling["claim"] for ruling in rulings if ruling["action"] not in ("retire", "undo")}
        with ws.store.read() as index:
            claims = index.objects.claims(kept, active=False).values()
            mined = [claim for claim in claims if "time" not in claim["history"][0]]
            creates = _copies(index.objects, mined)
        placements = {
            claim["id"]: claim["placements"][-1] for claim in mined if claim["placements"]
        }
        return _commit(ws, {"title": title, "creates": creates}, placements, {}, rulings)


def find_claims(ws: Workspace, names: Iterable[str]) -> list[StoredClaim]:
    """Claims of any status, each named by its id or by a start that only its id has."""
    with ws.store.read() as index:
        ids = list(dict.fromkeys(_full_id(index.objects, name) for name in names))
        found = index.objects.claims(ids, active=False)
    return [found[id] for id in ids]


def _full_id(objects: Objects, name: str) -> str:
    name = name.encode(errors="replace").decode()
    ids = objects.claims_starting(name, 4) if name else []
    if len(ids) > 1 and name not in ids:
        raise GreplicaError(f"{name} starts several claims' ids ({', '.join(ids)}); give more")
    if not ids:
        raise GreplicaError(f"there is no claim {name}; find its id with `greplica graph context`")
    return ids[0]


def _copies(objects: Objects, claims: list[StoredClaim]) -> Creates:
    ids = [claim["id"] for claim in claims]
    evidence = objects.leaving(ids, "evidenced_by", active=False)
    return {
        "components": [],
        "flows": [],
        "claims": [as_written("claim", claim) for claim in claims],
        "sources": list(objects.sources(edge["to_id"] for edge in evidence).values()),
        "edges": evidence + objects.leaving(ids, "about", active=False),
    }


def _commit(
    ws: Workspace,
    proposal: Proposal,
    placements: Mapping[str, Placement],
    decisions: Mapping[str, Decision],
    rulings: list[Ruling],
) -> str:
    named = {ruling["claim"] for ruling in rulings}
    named.update(id for e in proposal["creates"]["edges"] for id in (e["from_id"], e["to_id"]))
    with ws.store.read() as index:
        meant = {id: one.version for id, one in index.objects.identify(named).items()}
        latest = index.latest_time()
    where = {
        "author": ws.repo.ask("config", "user.name"),
        "commit": ws.repo.head(),
        "branch": ws.repo.branch(),
    }
    content = {key: value for key, value in where.items() if value} | {
        "proposal": redacted(proposal),
        "placements": placements,
        "decisions": redacted(dict(decisions)),
        "rulings": redacted(rulings),
        "meant": meant,
    }
    commit = ledger.seal(content, latest)
    if share := ws.settings.share_mode == "repo":
        from greplica_git.claims.sharing import obstacle

        Excerpts(ws.tree).withhold(baselines_of(commit))
        commit = ledger.sealed_again(commit)
        if fault := obstacle(ws.repo):
            log.warning("%s", fault)
    ws.store.append(commit, share=share)
    return commit["id"]
