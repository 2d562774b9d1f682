"""The benchmarks are too slow to run here, but they must keep up with the code that they use."""

import subprocess
import sys
from pathlib import Path

from benchmarks import impact

ROOT = Path(__file__).parents[1]
NAMES = sorted(path.stem for path in ROOT.glob("benchmarks/[a-z]*.py"))


def test_every_benchmark_imports():
    assert "check" in NAMES
    statement = "import " + ", ".join(f"benchmarks.{name}" for name in NAMES)
    done = subprocess.run([sys.executable, "-c", statement], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_impact_can_ingest_without_the_code_graph(repo):
    repo.commit("Start", {"pay.py": "def charge(cents):\n    return cents + 1\n"})
    command = [sys.executable, "-c", impact.INGEST_WITHOUT_GRAPH, "-C", repo.root, "git", "ingest"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (repo.store / "index.sqlite").exists() and not [*repo.store.rglob("code.sqlite")]


def test_mutations_runs_on_a_tree_of_its_own(repo):
    repo.commit("Start", {"pay.py": "def charge(cents):\n    return cents + 1\n"})
    options = [repo.root, "--language", "python", "--mutations", "2"]
    command = [sys.executable, "-m", "benchmarks.mutations", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "python" in done.stdout, done.stderr
