"""Records of the code that a repair replaces, which let it follow that change across branches."""

from collections.abc import Iterable, Iterator

from greplica_git.audit.verdicts import STALE, ClaimJudge
from greplica_git.code.file_version import FileVersion
from greplica_git.schema.objects import Baseline, OldCode, Placement, StoredClaim
from greplica_git.store.replaced_code import hash_old_code


def find_old_code(
    judge: ClaimJudge, ended: list[StoredClaim], new: Iterable[Placement]
) -> list[OldCode]:
    """Return the code replaced by a repair that ends some claims, and may place `new` ones.

    The result is empty if a claim is ended for any reason other than a change to its code.
    """
    firsts = (baselines[0] for placement in new for baselines in placement["baselines"])
    of_new = [old for baseline in firsts for old in _uncommitted(judge, baseline)]
    of_ended = [[*_replaced(judge, claim)] for claim in ended]
    if not (of_new or all(of_ended)):
        return []
    return [*of_new, *(old for each in of_ended for old in each)]


def _replaced(judge: ClaimJudge, claim: StoredClaim) -> Iterator[OldCode]:
    for verdict in judge.claim(claim).verdicts:
        baseline = verdict.baseline
        if verdict.reason in STALE and "blob" in baseline:
            at_head = _at_head(judge, baseline)
            if at_head and judge.comparer.matches(baseline, at_head):
                yield from _describe_old_code(judge, baseline, at_head)
            elif (original := judge.comparer.original(baseline)).read():
                for old in _describe_old_code(judge, baseline, original):
                    yield old | {"committed": True}


def _uncommitted(judge: ClaimJudge, baseline: Baseline) -> Iterator[OldCode]:
    """Yield HEAD's code at a baseline that was taken of uncommitted work."""
    at_head = _at_head(judge, baseline)
    if "blob" in baseline and not (at_head and judge.comparer.matches(baseline, at_head)):
        yield from _describe_old_code(judge, baseline, at_head)


def _at_head(judge: ClaimJudge, baseline: Baseline) -> FileVersion | None:
    tree, file = judge.tree, baseline["file"]
    data = tree.library.blobs.committed(file)
    return None if data is None else tree.library.version(file, tree.repo.blob_id(data))


def _describe_old_code(
    judge: ClaimJudge, baseline: Baseline, before: FileVersion | None
) -> Iterator[OldCode]:
    file = baseline["file"]
    symbol = before.symbols.get(baseline.get("symbol", "")) if before else None
    span = symbol.main_span if symbol else None
    if old := hash_old_code(file, before.read() if before else None, span, judge.tree.read(file)):
        yield old
