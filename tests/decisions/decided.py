"""Putting decisions into a memory, as transcript mining does."""

from greplica_git import Memory
from greplica_git.claims.apply import apply
from tests.repos import claim, proposal

CODE = {
    "pay.py": "def charge(cents):\n    return cents\n\n\ndef refund(cents):\n    return -cents\n",
    "log.py": "def write(line):\n    print(line)\n",
}


def decide(repo, id, text, *anchors, silent=False, supersedes=None, **details):
    source = {"id": f"source.{id}", "kind": "session", "ref": "claude:1"}
    evidence = {"reason": "said in a session", "quote": text}
    edge = {"kind": "evidenced_by", "from": id, "to": source["id"], "metadata": evidence}
    made = claim(id, *anchors, text=text, kind="decision", origin="session")
    if supersedes:
        made["supersedes"] = supersedes
    decision = {
        "gate": "silent" if silent else "correction",
        "by": "agent" if silent else "user",
        "aware": not silent,
        "quote": text,
        "files": [anchor.partition("#")[0] for anchor in anchors],
        "tags": [],
        **details,
    }
    document = proposal(made, sources=[source], edges=[edge])
    apply(Memory(repo.root)._open(), document, decisions={id: decision}, mining=True)


def ids(result):
    return [decision["id"] for decision in result["decisions"]]
