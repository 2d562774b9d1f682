"""How well commits match a query: by their messages, and the best of their files."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from greplica_git.retrieve.past.history_query import MESSAGE_FIELDS, QueryHits
from greplica_git.store.history_db import (
    SLOT_BITS,
    HistoryDb,
    IndexedChange,
    IndexedCommit,
    TermField,
)

# What a term counts for in each field of a commit of usual size.
_STRENGTHS = {
    TermField.SUBJECT: 1.0,
    TermField.BODY: 0.7,
    TermField.NOTICES: 0.7,
    TermField.PATH: 0.55,
    TermField.CHANGELOG: 0.8,
    TermField.TESTS: 0.7,
    TermField.SYMBOLS: 0.6,
    TermField.ADDED: 0.5,
    TermField.REMOVED: 0.5,
    TermField.EDITED: 0.25,
}
_REPEAT_SHARE = 0.25  # What the diff adds to a term that the message has too.
_OTHER_FILE_SHARE = 0.5  # For a term that is not in the commit's best file.
_USUAL_TERMS, _USUAL_FILES = 120, 6
_MIN_SCORE_SHARE = 0.3  # Of the best score. Below it, a result is noise.
_ROUTINE_WEIGHT = 0.6  # For a merge, a release, a bot's commit or a reformatting.
# A match has over this share of the query's weight, or the weight of so many of the rarest words.
_MIN_SHARE, _ENOUGH_RARE_WORDS = 0.5, 2.5


class CommitMatch(NamedTuple):
    score: float  # About 1 if its subject has the whole query.
    is_relevant: bool
    fields: set[TermField]
    files: dict[int, float]  # How well each of its parts matches.


def best_matches(
    db: HistoryDb, hits: QueryHits, many: int, only_parts: Collection[int] | None = None
) -> dict[IndexedCommit, CommitMatch]:
    """Return the relevant commits among the `many` likeliest, best and then newest first."""
    found = db.commits(likeliest(hits, many))
    scored = {
        found[n]: match._replace(score=match.score * _weight(found[n]))
        for n, match in score_commits(hits, found, db.changes(found), only_parts).items()
        if match.is_relevant
    }
    least = _MIN_SCORE_SHARE * max((match.score for match in scored.values()), default=0)
    order = sorted(scored, key=lambda one: (round(scored[one].score, 3), one.order), reverse=True)
    return {commit: scored[commit] for commit in order if scored[commit].score >= least}


def likeliest(hits: QueryHits, many: int) -> list[int]:
    """Return the commits with the most of a query's weight, before their sizes are looked up."""
    scores: defaultdict[int, float] = defaultdict(float)
    for one in hits.terms:
        for fields in (_STRENGTHS, MESSAGE_FIELDS, [TermField.SUBJECT]):
            for n in one.commits(fields):
                scores[n] += one.weight
    return sorted(scores, key=lambda n: (scores[n], n), reverse=True)[:many]


def score_commits(
    hits: QueryHits,
    commits: Mapping[int, IndexedCommit],
    changes: Mapping[int, list[IndexedChange]],
    only_parts: Collection[int] | None = None,
) -> dict[int, CommitMatch]:
    """Score some commits. With `only_parts`, the words of their other files do not count."""
    sizes: defaultdict[int, int] = defaultdict(int)
    for n in commits:
        for change in changes.get(n, ()):
            sizes[change.part] += change.terms
    said: defaultdict[int, dict[int, float]] = defaultdict(dict)  # By commit, then by term.
    done: defaultdict[int, defaultdict[int, dict[int, float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    fields: defaultdict[int, set[TermField]] = defaultdict(set)
    for at, one in enumerate(hits.terms):
        for field in _STRENGTHS:
            for part in [part for part in one.parts.get(field, ()) if part >> SLOT_BITS in commits]:
                n = part >> SLOT_BITS
                if field in MESSAGE_FIELDS:
                    size = commits[n].body_terms * (field == TermField.BODY)
                    own, strength = said[n], _damping(size, _USUAL_TERMS)
                elif only_parts is None or part in only_parts:
                    own, strength = done[n][part], _damping(commits[n].files, _USUAL_FILES) ** 0.5
                    if field != TermField.PATH:
                        strength *= _damping(sizes[part], _USUAL_TERMS)
                else:
                    continue
                own[at] = max(own.get(at, 0), strength * _STRENGTHS[field])
                fields[n].add(field)
    return {n: _match(hits, said[n], done[n], sizes, found) for n, found in fields.items()}


def _match(
    hits: QueryHits,
    said: dict[int, float],
    done: Mapping[int, dict[int, float]],
    sizes: Mapping[int, int],
    fields: set[TermField],
) -> CommitMatch:
    terms = hits.terms
    files = {part: sum(terms[at].weight * own[at] for at in own) for part, own in done.items()}
    best_part = max(files, key=files.__getitem__, default=-1)
    best = done.get(best_part, {})
    score = covered = strong = 0.0
    lacks_none = not hits.unknown
    for at, one in enumerate(terms):
        elsewhere = max((own.get(at, 0) for own in done.values()), default=0)
        in_diff = max(best.get(at, 0), _OTHER_FILE_SHARE * elsewhere)
        less, more = sorted((said.get(at, 0), in_diff))
        score += one.weight * (more + _REPEAT_SHARE * less)
        strong += one.weight * more
        if one.asked.is_word:
            # Words in a huge diff, or scattered over many files, may be there by chance.
            in_file = _damping(sizes[best_part], _USUAL_TERMS) if at in best else 0
            covered += one.weight * (1 if at in said else max(in_file, more))
            lacks_none &= at in said or at in best
    is_relevant = (
        lacks_none
        or covered > _MIN_SHARE * hits.total
        or strong >= _ENOUGH_RARE_WORDS * hits.top_rarity
    )
    return CommitMatch(score / (hits.total or 1), is_relevant, fields, files)


def _weight(commit: IndexedCommit) -> float:
    return _ROUTINE_WEIGHT if commit.is_noise or commit.is_merge else 1


def _damping(size: int, usual: int) -> float:
    """Return 1 for the smallest things, and ever less for those that have words by chance."""
    return 1 / math.sqrt(1 + size / usual / 2)
