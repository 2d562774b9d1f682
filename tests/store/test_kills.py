"""A command that is killed at any moment leaves all of its work or none."""

import json
import random
import subprocess
import sys
import time
from collections import Counter

from tests.decisions.transcripts.transcripts import SHOP, Claude
from tests.repos import claim, proposal


class Works:
    """Each method prepares one command, and returns its words and a check of what it left."""

    def __init__(self, repo, memory, folder):
        self.repo, self.memory, self.folder = repo, memory, folder

    def apply(self, n):
        source = {"id": f"s{n}", "kind": "session", "ref": "x"}
        claims = [claim(f"c{n}.{k}", "knob.py#turn", evidenced_by=f"s{n}") for k in range(3)]
        path = self.folder / "proposal.json"
        path.write_text(json.dumps(proposal(*claims, sources=[source])))

        def parts(graph):
            ids = {node["id"] for node in graph["claims"] + graph["sources"]}
            cited = {edge["from_id"] for edge in graph["edges"] if edge["to_id"] == f"s{n}"}
            return [f"s{n}" in ids, *(c["id"] in found for c in claims for found in (ids, cited))]

        return ("proposal", "apply", path), parts

    def ingest(self, n):
        commits = [
            self.repo.commit(
                f"feat(pace): wait {n}{k} seconds between delivery attempts",
                {f"pace{n}_{k}.py": f"def pause_{n}_{k}():\n    return sleep({n}{k})\n"},
            )
            for k in range(2)
        ]
        return ("git", "ingest"), lambda graph: [
            commit in {source["ref"] for source in graph["sources"]} for commit in commits
        ]

    def audit(self, n):
        ids = [f"a{n}.{k}" for k in range(2)]
        self.memory.apply(proposal(*(claim(id, "knob.py#turn") for id in ids)))
        self.repo.write({"knob.py": f"def turn():\n    return {n}\n"})
        return ("graph", "audit", "anchors"), lambda graph: [
            any(e["kind"] == "needs_review" and e["from_id"] == id for e in graph["edges"])
            for id in ids
        ]

    def mine(self, n):
        rule = f"don't use floats for money{n}, keep integer cents{n}"
        said = Claude(self.repo.root, f"s{n}").working().user(f"No, {rule}").edit()
        path = said.save(self.folder / f"{n}.jsonl")

        def parts(graph):
            found = [c["id"] for c in graph["claims"] if rule in c["text"]]
            assert len(found) <= 1
            return [bool(found), any(e["from_id"] in found for e in graph["edges"])]

        return ("session", "mine", "--from", path), parts


def test_nothing_acknowledged_is_lost_and_nothing_is_half_there(repo, memory, cli, tmp_path, soak):
    repo.commit("Start", SHOP | {"knob.py": "def turn():\n    return None\n"})
    memory.ingest()
    chance, works = random.Random(8), Works(repo, memory, tmp_path)
    durations, kept, kills, n = {}, [], Counter(), 0
    while kills.total() < (200 if soak else 8):
        name, n = ("apply", "ingest", "audit", "mine")[n % 4], n + 1
        words, parts = getattr(works, name)(n)
        command = [sys.executable, "-m", "greplica_git", *words]
        start = time.monotonic()
        with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) as process:
            try:
                # The first third of a run is Python starting. The first run of each is left whole.
                process.wait(durations[name] * chance.uniform(0.3, 1) if n > 4 else None)
                durations[name] = time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.kill()
            acknowledged = bool(process.stdout.read())
        there = parts(memory.read())
        assert all(there) or not (acknowledged or any(there)), (name, n, there)
        if process.returncode < 0:
            kills[name, "done" if all(there) else "undone"] += 1
        if not (name == "apply" and all(there)):
            assert cli(*words).status == (name == "audit")
        kept += [parts] if name != "audit" else []
    graph = memory.read()
    assert all(all(parts(graph)) for parts in kept)
    memory.rebuild()
    assert memory.read() == graph
    print(dict(sorted(kills.items())))
