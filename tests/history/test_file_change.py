"""The lines in which two versions of a file differ, however long it is."""

import random

import pytest

from greplica_git.history.file_change import EditedFile
from tests.check.program import FIXED


def constants(prefix, count):
    return "".join(f"{prefix}_{n} = {n}\n" for n in range(count))


def test_additions_at_both_ends_of_a_long_file_undo_nothing_between_them(repo, memory, fix):
    text = "\n" * 6000 + FIXED + "\n" * 6000
    repo.commit("Make room", {"headers.py": text})
    memory.ingest()
    repo.write({"headers.py": f"FIRST = 1\n{text}LAST = 1\n"})
    assert memory.risk()["undone"] == []
    assert EditedFile("f", text.encode(), f"A\n{text}B\n".encode()).removed() == []


@pytest.mark.parametrize("seed", range(5))
def test_a_long_file_differs_in_just_the_lines_that_were_edited(seed):
    chance = random.Random(seed)
    old = [f"line {n}\n" if n % 3 else "}\n" for n in range(chance.randrange(12_000, 45_000))]
    new, edited = list(old), sorted(chance.sample(range(1, len(old), 6), 12))
    for at in reversed(edited):
        new[at : at + 1] = [f"new {at} {n}\n" for n in range(chance.randrange(4))]
    change = EditedFile("f", "".join(old).encode(), "".join(new).encode())
    assert change.removed() == edited
    assert change.added() == [at for at, line in enumerate(new) if line.startswith("new")]


def test_a_long_file_with_no_line_left_is_one_edit():
    change = EditedFile("f", constants("A", 15_000).encode(), constants("B", 15_000).encode())
    assert change.edits == [(range(15_000), range(15_000))]
