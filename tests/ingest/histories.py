"""Histories to mine, and short ways to see what came of them."""

from pathlib import Path

from greplica_git import Memory
from greplica_git.schema.objects import anchor_text

FIXTURES = Path(__file__).parents[2] / "fixtures" / "repos"

BASE = "def start(engine):\n    return engine.ignite()\n"
RETRY = (
    "\n\ndef retry(action):\n"
    "    for attempt in range(3):\n"
    "        if outcome := action(attempt):\n"
    "            return outcome\n"
    "    raise TimeoutError(action)\n"
)
CACHE = "def remember(key, value):\n    STORE[key] = value\n    return expire_later(key)\n"
RETRY_MESSAGE = "feat: retry failed uploads three times before giving up"
CACHE_MESSAGE = "feat: keep downloaded manifests in an expiring cache"


def load(repo, name):
    repo.git("fast-import", "--quiet", stdin=(FIXTURES / f"{name}.fi").read_bytes())
    repo.git("reset", "-q", "--hard")


def with_retry(repo):
    """Two commits, of which the second gives a claim on `app.py#retry`. Returns its id."""
    repo.commit("Initial commit", {"app.py": BASE})
    return repo.commit(RETRY_MESSAGE, {"app.py": BASE + RETRY})


def previewed(repo, **options):
    return Memory(repo.root).ingest(dry_run=True, **options)["creates"]


def about(graph, word):
    return [claim for claim in graph["claims"] if word in claim["text"].lower()]


def places(graph, word):
    """The anchors of the one claim that has this word, or None if no claim has."""
    claims = about(graph, word)
    assert len(claims) <= 1, claims
    return [anchor_text(anchor) for anchor in claims[0]["code_anchors"]] if claims else None


def refs(graph):
    return sorted(source["ref"] for source in graph["sources"])


def cited(graph, word):
    """The commits that are evidence for the one claim that has this word."""
    (claim,) = about(graph, word)
    sources = {source["id"]: source["ref"] for source in graph["sources"]}
    edges = [
        e for e in graph["edges"] if (e["kind"], e["from_id"]) == ("evidenced_by", claim["id"])
    ]
    return {sources[edge["to_id"]] for edge in edges}


def history(repo):
    return sorted(repo.git("rev-list", "HEAD").split())


def ingested(repo, **options):
    """The graph after an ingest, which always leaves the audit clean."""
    memory = Memory(repo.root)
    memory.ingest(**options)
    assert memory.audit()["stale"] == []
    return memory.read()
