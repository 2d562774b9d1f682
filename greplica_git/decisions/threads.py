"""Threads of decisions, linked where a later one supersedes or reverses an earlier one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from greplica_git.schema.results import DecisionThread, DescribedDecision
from greplica_git.text.words import content_words

LOOKBACK_DECISIONS = 50  # How many earlier decisions a correction is compared with.


def link(
    decisions: list[DescribedDecision], superseding: Iterable[tuple[str, str]]
) -> dict[str, DecisionThread]:
    """Return each decision's thread links. `superseding` has (newer id, older id) pairs."""
    what = {decision["id"]: decision["what"] for decision in decisions}
    by_id = {id: DecisionThread(thread=id, walks_back=[], walked_back_by=[]) for id in what}
    threads = {id: [id] for id in what}
    for newer, older in sorted({*superseding, *_reversals(decisions)}):
        if newer in by_id and older in by_id:
            by_id[newer]["walks_back"].append({"id": older, "what": what[older]})
            by_id[older]["walked_back_by"].append({"id": newer, "what": what[newer]})
            if threads[newer] is not threads[older]:
                threads[older] += threads[newer]
                threads.update(dict.fromkeys(threads[newer], threads[older]))
    for id, members in threads.items():
        by_id[id]["thread"] = members[0]
    return by_id


def _reversals(decisions: list[DescribedDecision]) -> Iterator[tuple[str, str]]:
    """Yield the id of each correction or reversal, with the earlier decision it best matches."""
    words = {decision["id"]: set(content_words(decision["what"])) for decision in decisions}
    earlier: defaultdict[str | None, list[DescribedDecision]] = defaultdict(list)
    for later in sorted(decisions, key=lambda decision: (decision["time"] or "", decision["id"])):
        on_branch = earlier[later["branch"]]
        del on_branch[:-LOOKBACK_DECISIONS]
        if "reversal" in later["tags"] or later["gate"] == "correction":
            ties = [(_word_overlap(later, old, words), n) for n, old in enumerate(on_branch)]
            strength, position = max(ties, default=(0, 0))
            if strength:
                yield later["id"], on_branch[position]["id"]
        on_branch.append(later)


def _word_overlap(
    later: DescribedDecision, old: DescribedDecision, words: dict[str, set[str]]
) -> int:
    """Return how many words two decisions share, or 0 if the overlap could be chance."""
    # Users repeat and refine their own rules far more often than they take them back.
    if old["by"] == "user" and "reversal" not in later["tags"]:
        return 0
    shared = len(words[later["id"]] & words[old["id"]])
    same_file = not set(later["files"]).isdisjoint(old["files"])
    same_session = later["session"] is not None and later["session"] == old["session"]
    if not (same_file or same_session):
        return 0
    return shared if shared >= (1 if same_file and same_session else 3) else 0
