"""A locale that is not UTF-8."""

import json
import os
import subprocess
import sys

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_file_with_an_accent_in_its_name_is_found(repo, memory):
    repo.commit("Start", {"café.py": "def price():\n    return 5\n"})
    memory.add("A crème costs 5 €.", anchors=["café.py#price"])

    def audit():
        command = [sys.executable, "-m", "greplica_git", "graph", "audit", "anchors", "--json"]
        done = subprocess.run(command, cwd=repo.root, env=os.environ | ASCII, capture_output=True)
        return [(found["file"], found["reason"]) for found in json.loads(done.stdout)["stale"]]

    assert audit() == []
    repo.edit("café.py", "5", "6")
    assert audit() == [("café.py", "file_content_changed")]
