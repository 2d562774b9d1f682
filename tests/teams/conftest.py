import pytest

from greplica_git import Memory

CLIENT, MONEY = "app/client.py", "billing/money.py"
SEND, TOTAL = f"{CLIENT}#send", f"{MONEY}#total"


def retries(times):
    return {CLIENT: f"def send(request):\n    return request.run(retries={times})\n"}


@pytest.fixture(autouse=True)
def start(repo):
    repo.commit("Start", retries(3) | {MONEY: "def total(items):\n    return sum(items)\n"})


@pytest.fixture
def shared(repo, memory, start):
    memory.share("repo")
    repo.commit("Share the memory")


def add(where, text, anchor=SEND, **more):
    return Memory(where.root).add(text, anchors=[anchor], **more)["id"]


def standing(where, id):
    """A claim's status, or its state if it is active."""
    shown = Memory(where.root).show(id)
    return shown["state"] if shown["status"] == "active" else shown["status"]


def bring(repo, how, branch="topic"):
    """Take a branch's work into main, which has moved on meanwhile."""
    repo.git("switch", "-q", "main")
    repo.commit("Main moves on", {f"notes/{repo.clock}.txt": "Later.\n"})
    if how == "pick":
        repo.git("cherry-pick", "--allow-empty", f"main..{branch}")
    else:
        repo.git("merge", "-q", f"--{how}", "--no-commit", branch)
        repo.commit("Take the branch")


WAYS = ["no-ff", "squash", "pick"]
