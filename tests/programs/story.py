"""What the user and the scripted model do in every agent, and the repository that they do it in."""

from greplica_git import Memory
from tests.check.program import BEFORE, FIX, FIXED, GUARD, TEST, TESTS
from tests.repos import claim, proposal

PROMPT = "Simplify how parse treats header names."
CLAIM = "Header names are lower-cased in parse, because some proxies change their case."
ASKED = "Rendered headers are sorted, because signatures are computed over them."
CORRECTION = "No, never sort the pairs in place. Always leave the given dictionary unchanged."
CUT, MEND = (GUARD, ""), ("sorted(headers.items())", "sorted(dict(headers).items())")
TEST_RUN = "make test"
REPLIES = ("It is simpler now.", "That check can go.", "It works on a copy now.")


def prepare(repo):
    """Gives the id of the fix."""
    makefile = {"Makefile": "test:\n\t@false\n"}
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS, **makefile})
    fix = repo.commit(FIX, {"headers.py": FIXED, "tests/test_headers.py": TESTS + TEST})
    memory = Memory(repo.root)
    memory.ingest()
    known = claim("c.case", "headers.py#parse", text=CLAIM)
    memory.apply(proposal(known, claim("c.sorted", "Makefile", text=ASKED)))
    memory.context("index")
    return fix
