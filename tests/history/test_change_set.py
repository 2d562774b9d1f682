"""The views of a change set agree with each other, and with git."""

import pytest

from greplica_git.history.change_set import ChangeSet

BODY = "".join(f"def step_{n}():\n    return {n}\n" for n in range(20))


@pytest.mark.parametrize("committed", [False, True])
def test_each_view_has_the_same_files(repo, memory, committed):
    base = repo.commit("Start", {"a.py": BODY, "gone.py": "x = 1\n", "same.py": "y = 1\n"})
    repo.git("mv", "a.py", "b c.py")
    repo.write({"b c.py": BODY + "z = 1\n", "gone.py": None, "néw.py": "one = 1\ntwo = 2"})
    changes = ChangeSet(memory._open(), base, repo.commit() if committed else None)
    paths = {("a.py", "b c.py"), ("gone.py", "gone.py"), ("néw.py", "néw.py")}
    assert {(file.source, file.path) for file in changes.files} == paths
    assert {(edit.old_path, edit.path) for edit in changes.code_edits} == paths
    counts = {"b c.py": (1, 0), "gone.py": (0, 1), "néw.py": (2, 0)}
    assert {diff.path: diff.counts for diff in changes.diffs} == counts
    assert {e.path: (len(e.added()), len(e.removed())) for e in changes.code_edits} == counts
    sides = {(old and old.path, new and new.path) for old, new in changes.versions}
    assert sides == {("a.py", "b c.py"), ("gone.py", None), (None, "néw.py")}


def test_with_no_base_every_file_is_new(repo, memory):
    tip = repo.commit("Start", {"a.py": "x = 1\n", "logo.png": b"\x89\0\n\n"})
    diffs = ChangeSet(memory._open(), None, tip).diffs
    assert {diff.path: diff.counts for diff in diffs} == {"a.py": (1, 0), "logo.png": (0, 0)}
