"""Detection of proposed claims that nearly duplicate another claim."""

import re
from collections.abc import Iterator, Mapping

from greplica_git.schema.results import ProposalProblem
from greplica_git.store.index import Index
from greplica_git.text.words import content_words
from greplica_git.validate.shape import WrittenNode, problem

MAX_CLAIMS_COMPARED = 200
_MIN_WORD_OVERLAP = 0.75
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without)\b|n['’]t\b", re.IGNORECASE)


def candidates(index: Index, claims: list[WrittenNode]) -> dict[str, str]:
    """Return, by id, the text of the stored claims that share the most words with `claims`."""
    ids: set[str] = set()
    for claim in claims[:MAX_CLAIMS_COMPARED]:
        words = dict.fromkeys(content_words(claim.written.get("text") or ""))
        ids.update(index.search.most_alike(list(words), 5))
    return {id: claim["text"] for id, claim in index.objects.claims(ids).items()}


def near_duplicates(
    claims: list[WrittenNode], stored: Mapping[str, str]
) -> Iterator[ProposalProblem]:
    seen = {id: _gist(text) for id, text in stored.items()}
    for claim in claims[:MAX_CLAIMS_COMPARED]:
        gist = _gist(claim.written.get("text") or "")
        twins = (
            id for id, other in seen.items() if id != claim.id and _is_near_duplicate(gist, other)
        )
        if twin := next(twins, None):
            message = f"says nearly the same as {twin!r}; add evidence to that, or supersede it"
            yield problem("near_duplicate", f"{claim.path}.text", message)
        seen[claim.id or claim.path] = gist


def _gist(text: str) -> tuple[set[str], bool]:
    """Return a text's stemmed content words, and whether it contains a negation."""
    return {word.rstrip("s") for word in content_words(text)}, bool(_NEGATION.search(text))


def _is_near_duplicate(one: tuple[set[str], bool], other: tuple[set[str], bool]) -> bool:
    shared = len(one[0] & other[0])
    return (
        one[1] == other[1] and shared > 0 and shared >= _MIN_WORD_OVERLAP * len(one[0] | other[0])
    )
