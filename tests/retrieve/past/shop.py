"""A small history with something for each kind of search to find."""

from types import SimpleNamespace

CLIENT = """class Client:
    def send(self, request):
        body = request.body
        return post(body, timeout=30)

    def close(self):
        self.socket.shutdown()
"""
POOLED = CLIENT.replace("post(body,", "keepalive_sockets.borrow().post(body,")
REASON = "Idle sockets were dropped by the proxy, so uploads hung."
EXPORTER = "def export_{0}(rows):\n    return {0}_writer(rows)\n"


def revert(repo, commit, body="", subject=None):
    """Revert a commit with git's own message, and a body if one is given."""
    said = repo.git("log", "-1", "--format=%s", commit)
    repo.git("revert", "--no-commit", commit)
    first = subject or f'Revert "{said}"\n\nThis reverts commit {commit}.'
    return repo.commit(f"{first}\n\n{body}")


def add_exporter(repo, name):
    listed = (repo.root / "shop/registry.py").read_text()
    files = {
        f"shop/exporters/{name}.py": EXPORTER.format(name),
        "shop/registry.py": f"{listed}register('{name}')\n",
        "docs/formats.md": f"{listed}{name}\n",
    }
    return repo.commit(f"Add a {name.upper()} exporter", files)


def make(repo):
    """Commit the history, and return its commits by name."""
    made = SimpleNamespace()
    first = {"shop/client.py": CLIENT, "shop/registry.py": "\n", "shop/old.py": "RATE = 1\n"}
    made.start = repo.commit("Start the shop", first | {"shop/tax.py": "zanzibar_levy = 3\n"})
    repo.git("tag", "v1.0")
    made.csv = add_exporter(repo, "csv")
    made.pool = repo.commit("Pool connections to the gateway", {"shop/client.py": POOLED})
    made.unpool = revert(repo, made.pool, REASON)
    made.gone = repo.commit("Simplify", {"shop/tax.py": "flat = 3\n"})
    made.rate = repo.commit("Double it (#41)", {"shop/old.py": "RATE = 2\n"})
    repo.git("tag", "-a", "-m", "Release", "v1.1")
    repo.git("mv", "shop/old.py", "shop/discounts.py")
    made.moved = repo.commit("Tidy up")
    made.json = add_exporter(repo, "json")
    repo.edit("shop/client.py", "timeout=30", "timeout=3")
    made.hurry = repo.commit("Adjust defaults for pve-01")
    test = "def test_refunds_are_rounded():\n    assert True\n"
    made.tested = repo.commit("More checks", {"tests/test_shop.py": test})
    made.notes = repo.commit("Release 1.2", {"CHANGELOG.md": "- Loyal buyers pay less (#41)\n"})
    repo.git("tag", "v1.2")
    made.last = repo.commit("Parse NOT in filters", {"shop/filters.py": "NEGATION = 1\n"})
    return made
