"""Detection of proposed claims that nearly duplicate another claim."""

from collections.abc import Iterator

from greplica_git.schema.results import ProposalProblem
from greplica_git.store.index import Index
from greplica_git.text.gist import GistIndex
from greplica_git.text.words import content_words
from greplica_git.validate.shape import WrittenNode, problem

MAX_CLAIMS_COMPARED = 200


def candidates(index: Index, claims: list[WrittenNode]) -> dict[str, str]:
    """Return, by id, the text of the stored claims that share the most words with `claims`."""
    ids: set[str] = set()
    for claim in claims[:MAX_CLAIMS_COMPARED]:
        words = dict.fromkeys(content_words(claim.written.get("text") or ""))
        ids.update(index.search.most_alike(list(words), 5))
    return {id: claim["text"] for id, claim in index.objects.claims(ids).items()}


def near_duplicates(claims: list[WrittenNode], stored: dict[str, str]) -> Iterator[ProposalProblem]:
    """Yield a warning for each claim with the gist of a stored one, or of one before it."""
    seen = GistIndex[str]()
    for id, text in stored.items():
        seen.add(text, id)
    for claim in claims[:MAX_CLAIMS_COMPARED]:
        text = claim.written.get("text") or ""
        if twin := next((id for id in seen.find(text) if id != claim.id), None):
            message = f"says nearly the same as {twin!r}; add evidence to that, or supersede it"
            yield problem("near_duplicate", f"{claim.path}.text", message)
        seen.add(text, claim.id or claim.path)
