"""A team works at random. Fresh clones of a commit agree, and have all that it was given."""

import json
import random
import shutil

from greplica_git import GreplicaError, Memory
from tests.decisions.decided import decide
from tests.repos import Sandbox

FUNCTIONS = ["app/a.py#f", "app/b.py#g", "lib/c.py#h"]


def code(anchor, value):
    file, name = anchor.split("#")
    return {file: f"def {name}():\n    return limit({value})\n"}


class Team:
    """Two clones and a worktree of the first, each always on a branch that it alone pushes."""

    def __init__(self, folder, first, seed):
        self.folder, self.chance, self.count = folder, random.Random(seed), 0
        first.commit("Code", {k: v for f in FUNCTIONS for k, v in code(f, 0).items()})
        Memory(first.root).share("repo")
        first.commit("Share")
        first.git("clone", "-q", "--bare", ".", folder / "origin")
        self.origin = Sandbox(folder / "origin")
        self.members = [self.origin.clone(folder / name) for name in ("one", "two")]
        self.members.append(self.members[0].worktree(folder / "linked", "unused"))
        for member in self.members:
            self.branch(member)

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def known(self, who):
        with Memory(who.root)._open().store.read() as index:
            ids = index.objects.claims_with_prefix("", 1000)
            return sorted(index.objects.claims(ids, active=False))

    def edit(self, who):
        who.write(code(self.chance.choice(FUNCTIONS), self.chance.randrange(4)))

    def add(self, who, supersedes=()):
        anchors = [self.chance.choice(FUNCTIONS)]
        Memory(who.root).add(self.name(), kind="decision", anchors=anchors, supersedes=supersedes)

    def guess(self, who):
        decide(who, f"d.{self.name()}", self.name(), self.chance.choice(FUNCTIONS), silent=True)

    def act_on_claim(self, who):
        if not (ids := self.known(who)):
            return self.add(who)
        id, memory = self.chance.choice(ids), Memory(who.root)
        action = self.chance.choice(["confirm", "reanchor", "retire", "approve", "reject", "add"])
        try:
            if action == "add":
                self.add(who, [id])
            elif action == "reanchor":
                memory.reanchor(id, [self.chance.choice(FUNCTIONS)])
            else:
                getattr(memory, action)([id])
        except GreplicaError as error:
            refusals = "write a new one", "retiring is no ruling", "is an approved rule whose code"
            assert any(refusal in str(error) for refusal in refusals)

    def branch(self, who):
        who.git("fetch", "-q")
        who.git("switch", "-q", "--no-track", "-c", self.name(), "origin/main")

    def rebase(self, who):
        who.git("fetch", "-q")
        who.git("rebase", "-q", "-Xtheirs", "origin/main")

    def revert(self, who):
        if who.git("rev-list", "--no-merges", "origin/main..HEAD", "--not", "HEAD^"):
            who.git("revert", "--no-commit", "HEAD")

    def land(self, who):
        how, branch = self.chance.choice(["--no-ff", "--squash", "rebase"]), self.current(who)
        if how == "rebase":
            self.rebase(who)
        else:
            self.branch(who)
            who.git("merge", "-q", "-Xtheirs", "--no-commit", how, branch)
            who.commit("Land it")
        who.git("push", "-q", "origin", "HEAD:main")

    def current(self, who):
        return who.git("branch", "--show-current")

    def step(self):
        who = self.chance.choice(self.members)
        work = [self.edit, self.add, self.guess, self.act_on_claim, self.act_on_claim]
        action = self.chance.choice(
            [*work * 2, self.branch, self.rebase, self.revert, *[self.land] * 3]
        )
        action(who)
        if who.git("status", "--porcelain"):
            who.commit(action.__name__)
        who.git("push", "-qf", "origin", "HEAD")
        self.check(who)

    def check(self, who):
        branch = self.current(who)
        laptop = self.origin.clone(self.folder / "laptop", "--branch", branch)
        job = self.origin.clone(self.folder / "job", "--single-branch", "--sparse")
        job.git("fetch", "-q", "origin", branch)
        job.git("switch", "-q", "--detach", "FETCH_HEAD")
        seen = self.view(laptop)
        assert self.view(job) == seen
        assert {id: status for id, (status, _) in seen["claims"].items()} == expected(laptop)
        # The author has more: rulings and claims of other branches. None of this commit's is gone.
        assert set(self.known(who)) >= seen["claims"].keys()
        for clone in (laptop, job):
            shutil.rmtree(clone.root)

    def view(self, clone):
        memory = Memory(clone.root)
        shown = [memory.show(id) for id in self.known(clone)]
        memory.sync()
        return {
            "claims": {c["id"]: (c["status"], [a["reason"] for a in c["anchors"]]) for c in shown},
            "rules": (clone.root / "AGENTS.md").read_text(),
            "gate": sorted(decision["id"] for decision in memory.gate()["blocking"]),
        }


def expected(clone):
    """Each claim's status, by a plain reading of the committed files."""
    files = [json.loads(path.read_text()) for path in clone.root.glob(".greplica/ledger/*")]
    files.sort(key=lambda file: file["time"])
    creates = [file["proposal"]["creates"] for file in files]
    held = {id for file in files for id, how in file["decisions"].items() if how.get("held")}
    ids = (claim["id"] for made in creates for claim in made["claims"])
    status = {id: "pending" if id[0] == "d" or id in held else "active" for id in ids}
    ruled = {}
    for ruling in (ruling for file in files for ruling in file["rulings"]):
        id, action = ruling["claim"], ruling["action"]
        if id in status and action in ("approve", "reject"):
            status[id], ruled[id] = "active" if action == "approve" else "rejected", action
        elif action == "retire" and status.get(id) == "active" and id not in ruled:
            status[id] = "retired"
    edges = (edge for made in creates for edge in made["edges"] if edge["kind"] == "supersedes")
    replaced = {
        old
        for new, old in ((edge["from_id"], edge["to_id"]) for edge in edges)
        if status[new] not in ("pending", "rejected")
        if ruled.get(old) != "approve" or ruled.get(new) == "approve"  # Only a rule ends a rule.
    }
    living = {id for id, now in status.items() if now in ("active", "pending")}
    return status | dict.fromkeys(replaced & living, "superseded")


def test_a_team_at_random(tmp_path, soak):
    for seed in range(10 if soak else 1):
        first = Sandbox.create(tmp_path / str(seed) / "first")
        team = Team(first.root.parent, first, seed)
        for _ in range(60 if soak else 24):
            team.step()
