"""An ingest does no work twice, and none whose result it would throw away."""

from collections import Counter

import pytest

from greplica_git.code import prebuild, syntax
from greplica_git.code.calls.readers import reader_choice
from greplica_git.code.file_version import FileVersion
from greplica_git.code.tree import CommitTree
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.history import messages
from tests.ingest.histories import BASE, CACHE, CACHE_MESSAGE, ingested, places, with_retry


def counted(monkeypatch, owner, name, key):
    calls, real = Counter(), getattr(owner, name)

    def counting(*arguments):
        calls[key(*arguments)] += 1
        return real(*arguments)

    monkeypatch.setattr(owner, name, counting)
    return calls


def test_a_commit_whose_lines_are_gone_is_not_worded(repo, monkeypatch):
    with_retry(repo)
    repo.commit(
        "feat: ignite the engine twice", {"app.py": "def start(e):\n    return e.twice()\n"}
    )
    repo.commit(CACHE_MESSAGE, {"app.py": BASE, "cache.py": CACHE})
    worded = counted(monkeypatch, messages, "statements", lambda message, _: message.subject)
    assert places(ingested(repo), "cache")
    assert CACHE_MESSAGE in worded and "feat: ignite the engine twice" not in worded


def test_two_readers_of_one_list_parse_each_file_once(repo, memory, monkeypatch):
    files = {f"part{number}.py": f"def step{number}():\n    pause()\n" for number in range(6)}
    repo.commit("Start", {"first.py": BASE})
    memory.ingest()
    head = repo.commit("Add the parts", files)
    parsed = counted(monkeypatch, syntax, "parse", lambda path, *_: path)
    linked = counted(monkeypatch, reader_choice, "read_links", lambda path, *_: path)
    found = Repo.find(repo.root)
    one, other = (CommitTree(found, Workspace(found, 1).cache_file, head) for _ in range(2))
    forwards = prebuild._parsed(prebuild._link_cache(one), files)
    backwards = prebuild._parsed(prebuild._link_cache(other), reversed(files))
    assert len([*zip(forwards, backwards, strict=True)]) == len(files)
    prebuild.extend(other)
    assert [list(one.symbols(path)) for path in files] == [[f"step{n}"] for n in range(6)]
    assert parsed == linked == dict.fromkeys(files, 1)


@pytest.mark.parametrize(
    ("path", "source", "kept"),
    [
        ("a.c", b'/* one\n two */ three("// four"); // five', b"three four"),
        ("a.go", b"one(`/* two */`) // three", b"one two"),
        ("a.sh", b'one "${#two}" # three', b"one two"),
        ("a.py", b'"""One."""\ndef two():\n    r"""Three.\n    """  # four', b"def two r"),
        ("a.py", b'one = """two"""\nthree(\n    """four""",\n)', b"one two three four"),
        ("a.txt", b"one # two", b"one two"),
    ],
)
def test_comments_are_told_from_code_without_a_parser(path, source, kept):
    code = syntax.without_comments(path, source)
    assert b" ".join(syntax.symbols.names_in(code)) == kept


def test_a_large_switch_of_branch_does_not_parse_a_file_for_each_claim(repo, memory, monkeypatch):
    names = ["charge", "refund", "settle", "invoice", "dispute", "payout"]
    code = "".join(f"def {name}(cents):\n    return cents\n\n\n" for name in names)
    repo.commit("Start", {"pay.py": code})
    for name in names:
        guard = f"def {name}(cents):\n    if cents < {name}_minimum:\n        raise ValueError\n"
        code = code.replace(f"def {name}(cents):\n", guard)
        fork = repo.commit(f"Fix {name} of too few cents, which banks refuse", {"pay.py": code})
    repo.commit("Round", {"pay.py": code.replace("return cents", "return round(cents)")})
    assert memory.ingest()["created"]["claims"] >= len(names)
    repo.git("switch", "-qc", "older", fork)
    repo.commit("Add a rate", {"pay.py": f"{code}RATE = 2\n"})

    parsed = counted(monkeypatch, FileVersion, "parse", lambda version, *_: version.blob)
    monkeypatch.setattr(prebuild, "_MIN_CHANGED_FILES_TO_SHARE", 1)
    memory.ingest()
    assert 0 < max(parsed.values()) <= 2
