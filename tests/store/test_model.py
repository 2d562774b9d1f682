"""The live graph, the rebuilt graph, the index and a plain model agree after every step."""

import shutil
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from greplica_git import InvalidProposal, Memory
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import to_public_claim
from tests.repos import Sandbox, claim, proposal

FUNCTIONS = ["a.py#f", "a.py#g", "b.py#h"]
PICK = st.integers(0, 99)


@dataclass
class Said:
    anchor: str
    baselines: set
    status: str = "active"
    is_ruled: bool = False
    replaces: str | None = None
    edges: set = field(default_factory=set)


class Machine(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.repo = Sandbox.create(folder / "repo")
        self.values = dict.fromkeys(FUNCTIONS, 0)
        self.save()
        self.repo.commit("Start")
        self.memory = Memory(self.repo.root)
        self.memory.apply(proposal(components=[{"id": "core", "name": "Core"}]))
        self.claims, self.flagged = {}, set()

    def save(self):
        files = {"a.py": "", "b.py": ""}
        for anchor, value in self.values.items():
            file, name = anchor.split("#")
            files[file] += f"def {name}():\n    return limit({value})\n"
        self.repo.write(files)

    def active(self):
        standing = [s for s in self.claims.values() if s.replaces and s.status != "rejected"]
        # Only a rule ends a rule.
        replaced = {
            s.replaces for s in standing if s.is_ruled or not self.claims[s.replaces].is_ruled
        }
        return [i for i, s in self.claims.items() if s.status == "active" and i not in replaced]

    def is_stale(self, id):
        return self.values[self.claims[id].anchor] not in self.claims[id].baselines

    def recheck(self, id):
        if not (id in self.active() and self.is_stale(id)):
            self.flagged.discard(id)

    @rule(anchor=st.sampled_from(FUNCTIONS), about=st.booleans(), replaces=st.none() | PICK)
    def apply(self, anchor, about, replaces):
        id, said = f"c{len(self.claims)}", Said(anchor, {self.values[anchor]})
        written = claim(id, anchor)
        if about:
            written["about"] = "core"
            said.edges.add(("about", id, "core"))
        # What would replace a rule waits for a person, and this model has no queue.
        unruled = [other for other, each in self.claims.items() if not each.is_ruled]
        if replaces is not None and unruled:
            written["supersedes"] = said.replaces = choose(unruled, replaces)
        self.memory.apply(proposal(written))
        self.claims[id] = said

    @precondition(lambda self: self.claims)
    @rule(pick=PICK)
    def cite(self, pick):
        id = choose(self.claims, pick)
        source = f"s.{id}.{len(self.claims[id].edges)}"
        edge = {"kind": "evidenced_by", "from": id, "to": source, "metadata": {"reason": "Seen."}}
        document = proposal(sources=[{"id": source, "kind": "session", "ref": "x"}], edges=[edge])
        if self.is_stale(id):
            with pytest.raises(InvalidProposal):
                self.memory.apply(document)
        else:
            self.memory.apply(document)
            self.claims[id].edges.add(("evidenced_by", id, source))

    @rule(anchor=st.sampled_from(FUNCTIONS), value=st.integers(0, 2), commit=st.booleans())
    def edit(self, anchor, value, commit):
        self.values[anchor] = value
        self.save()
        if commit:
            self.repo.commit(f"fix(core): limit {anchor[-1]} to {value} retries when it is offline")
            self.memory.ingest()

    @rule()
    def audit(self):
        self.flagged = set(filter(self.is_stale, self.active()))
        stale = {found["claim_id"] for found in self.memory.audit()["stale"]}
        assert stale & self.claims.keys() == self.flagged

    @precondition(lambda self: self.active())
    @rule(pick=PICK, anchor=st.none() | st.sampled_from(FUNCTIONS))
    def repair(self, pick, anchor):
        id = choose(self.active(), pick)
        said = self.claims[id]
        if anchor and said.is_ruled and not self.is_stale(id):
            with pytest.raises(GreplicaError, match="review approve"):
                self.memory.reanchor(id, [anchor])
            return
        if anchor:
            self.memory.reanchor(id, [anchor])
            said.anchor, said.baselines = anchor, set()
        else:
            self.memory.confirm([id])
        said.baselines.add(self.values[said.anchor])
        self.recheck(id)

    @precondition(lambda self: self.claims)
    @rule(pick=PICK, action=st.sampled_from(["approve", "reject", "retire"]))
    def pass_ruling(self, pick, action):
        id = choose(self.claims, pick)
        again = action == "retire" and self.claims[id].status == "retired"
        if action == "retire" and self.claims[id].is_ruled:
            with pytest.raises(GreplicaError, match="retiring is no ruling"):
                self.memory.retire([id])
            return
        getattr(self.memory, action)([id])
        self.claims[id].is_ruled |= action != "retire"
        self.claims[id].status = {"approve": "active", "reject": "rejected"}.get(action, "retired")
        if action == "retire" and not again:
            self.recheck(id)

    @rule()
    def rebuild(self):
        self.memory.rebuild()

    @invariant()
    def all_agree(self):
        graph, active = self.memory.read(), self.active()
        found = {c["id"]: c["code_anchors"] for c in graph["claims"] if c["origin"] != "mined"}
        assert found == {id: claim(id, self.claims[id].anchor)["code_anchors"] for id in active}
        edges = {(e["kind"], e["from_id"], e["to_id"]) for e in graph["edges"]}
        expected = {edge for id in active for edge in self.claims[id].edges}
        expected |= {("needs_review", id, id) for id in self.flagged.intersection(active)}
        assert {e for e in edges if e[1] in self.claims and e[0] != "supersedes"} == expected

        ids = [each["id"] for each in graph["claims"]]
        with self.memory._open().store.read() as index:
            claims = index.objects.claims([*self.claims, *ids])
            assert list(map(to_public_claim, claims.values())) == graph["claims"]
            cited = index.objects.edges_from(ids, "about") + index.objects.edges_from(
                ids, "evidenced_by"
            )
            assert cited == [e for e in graph["edges"] if e["kind"] in ("about", "evidenced_by")]

        copy = shutil.copytree(self.repo.root, self.folder / "copy", ignore=_derived)
        assert Memory(copy).read() == graph
        shutil.rmtree(copy)


def _derived(folder, names):
    return [
        name for name in names if name.startswith(("graph.kuzu", "index.sqlite", "cache.sqlite"))
    ]


def choose(ids, pick):
    return list(ids)[pick % len(ids)]


def test_the_store_does_what_the_model_does(tmp_path_factory, soak):
    run_state_machine_as_test(
        lambda: Machine(tmp_path_factory.mktemp("model")),
        settings=settings(
            max_examples=20 if soak else 3,
            stateful_step_count=50 if soak else 18,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
        ),
    )
