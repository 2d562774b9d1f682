"""The data behind the `graph view` page."""

from greplica_git import graph
from greplica_git.atlas import claims, code, modules, sources
from greplica_git.audit.findings import audit
from greplica_git.git import hosts, trees
from greplica_git.ingest.sources.pulls.remote import configured_hosts
from greplica_git.review import overview
from greplica_git.schema.results import Answer, Summary
from greplica_git.text.paths import is_generated
from greplica_git.workspace import Workspace


class Atlas(Answer):
    """All the data of the `graph view` page. Files, symbols and commits are cited by list index."""

    summary: Summary
    site: hosts.Site | None
    claims: list[claims.Placed]
    modules: list[modules.Module]
    flows: list[modules.Flow]
    counted: int  # How many commits the co-change figures are based on.
    files: list[code.File]
    symbols: list[code.Symbol]
    calls: list[int]  # Flat triples: caller, callee, and 1 if the call is certain.
    commits: list[code.Commit]
    sources: dict[int, sources.Source]  # By file.


def atlas(ws: Workspace) -> Atlas:
    report = audit(ws, record=False, diff=True)
    with graph.read(ws.store) as opened:
        summary = overview.standing(ws, report, opened.sizes()["claims"])
        placed = claims.placed(ws, opened, report)
        groups = modules.Groups(opened)
    anchored = {place["file"] for claim in placed for place in claim["places"]}
    paths = [
        path
        for path in sorted(trees.plainly_tracked(ws.repo))
        if path in anchored or not (is_generated(path) or ws.excluded(path))
        if ws.tree.blob(path)
    ]
    site = hosts.site(ws.repo, configured_hosts(ws.settings.github_hosts))
    changes = trees.since(ws.repo, site["revision"], None) if site else []
    differing = {each.path for each in changes if each.before[0] != ws.tree.blob(each.path)}
    found = code.Code(ws, paths, differing)
    for claim in placed:
        claims.connect(claim, groups, found)
    for file in found.files:
        file["module"] = groups.home(file["path"])
    with ws.store.read() as index:
        activity = modules.Activity(index.history, groups, found)
        counted = index.history.size()
    flows, embedded = activity.flows(), sources.embedded(ws.tree, found, placed)
    return {
        "summary": summary,
        "site": site,
        "claims": placed,
        "modules": activity.modules(),
        "flows": flows,
        "counted": counted,
        "files": found.files,
        "symbols": found.symbols,
        "calls": found.calls,
        "commits": found.commits(),
        "sources": embedded,
        "skipped": [],
    }
