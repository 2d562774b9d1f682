import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from greplica_git.decisions.transcripts import promotion, scan, transcript_reader
from greplica_git.decisions.transcripts.discovery import TranscriptFile
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.store.staging import StagingDb
from tests.decisions.transcripts.transcripts import CENTS, GUESS, Claude, Codex, quotes, stored
from tests.repos import snapshot

CARDS = "No, never log the card number."
FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcript.jsonl"


def test_only_appended_lines_are_read_and_half_a_line_waits(claude, memory, path):
    whole = len(claude.working().data())
    data = claude.user(CENTS).data()
    path.write_bytes(data[:-20])
    assert memory.mine_sessions([path])["bytes_read"] == whole
    path.write_bytes(data)
    result = memory.mine_sessions([path])
    assert (result["bytes_read"], quotes(result)) == (len(data) - whole, [CENTS])
    assert result["candidates"][0]["files"] == ["shop/billing.py"]
    again = memory.mine_sessions([path])
    assert (again["sessions"], again["bytes_read"], again["candidates"]) == (0, 0, [])


@pytest.mark.parametrize("padding", [0, 30])
def test_a_truncated_or_replaced_file_is_read_again(claude, repo, memory, path, padding):
    memory.mine_sessions([claude.working().say("Fine. " * 2000).user(CENTS).save(path)])
    other = Claude(repo.root, "s2").working().user(CARDS).say("Fine. " * 100 * padding)
    assert quotes(memory.mine_sessions([other.save(path)])) == [CARDS]


def test_compressed_rollouts(codex, home, memory):
    plain = codex.working().user(CENTS).install(home)
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    assert memory.sessions_waiting() == 1
    plain.unlink()
    assert quotes(memory.mine_sessions()) == [CENTS]
    before = len(codex.data())
    codex.user(CARDS).install(home)
    result = memory.mine_sessions()
    assert (quotes(result), result["bytes_read"]) == ([CARDS], len(codex.data()) - before)


def test_bad_files_are_named_and_the_rest_is_mined(claude, cli, tmp_path):
    folder = tmp_path / "given"
    good = claude.working().user(CENTS).save(folder / "good.jsonl")
    good.write_bytes(b"\xef\xbb\xbf" + good.read_bytes().replace(b"\n", b"\r\n"))
    (folder / "deep.jsonl").write_bytes(b"[" * 100_000 + b"\n\xff\xfe\x00\n")
    (folder / "packed.jsonl.zst").write_bytes(b"not zstd at all")
    outcome = cli("session", "mine", "--from", folder, "--dry-run", "--json")
    assert (outcome.status, quotes(outcome.json)) == (0, [CENTS])
    assert "deep.jsonl" in outcome.err
    assert "packed.jsonl.zst" in outcome.err


def test_a_line_over_the_limit_is_skipped(claude, cli, path):
    claude.working().say("x" * transcript_reader.MAX_LINE_BYTES).user(CENTS).save(path)
    outcome = cli("session", "mine", "--from", path, "--dry-run", "--json")
    assert "transcript.jsonl:4 is over the limit" in outcome.err
    assert outcome.json["candidates"][0]["ref"].endswith(":5")


def test_a_dry_run_writes_nothing(claude, repo, home, memory):
    for said in (CENTS, CARDS):
        claude.working().user(said).install(home)
        before = snapshot(repo.root)
        assert quotes(memory.mine_sessions(dry_run=True)) == [said]
        assert memory.sessions_waiting() == 1
        assert snapshot(repo.root) == before
        memory.mine_sessions()


@pytest.mark.parametrize("step", [(promotion, "apply"), (StagingDb, "record_promotion")])
def test_a_kill_around_promotion_loses_and_doubles_nothing(claude, mine, memory, monkeypatch, step):
    def kill(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(*step, kill)
        mine(claude.working().user(CENTS).say(GUESS).edit())
    assert memory.mine_sessions()["bytes_read"] == 0
    assert [len(found) for found in stored(memory)] == [2, 2]


def newer(file):
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.unlink(),
        newer,
    ],
)
def test_damaged_staging_is_mined_again_without_doubling(claude, repo, home, memory, damage):
    claude.working().user(CENTS).say(GUESS).edit().install(home)
    memory.mine_sessions()
    damage(repo.store / "sessions.sqlite")
    assert len(memory.mine_sessions(dry_run=True)["candidates"]) == 2
    assert len(memory.mine_sessions()["candidates"]) == 2
    assert len(list((repo.store / "ledger").iterdir())) == 1


def test_two_miners_at_once(claude, home, memory, process):
    claude.working().user(CENTS).install(home)
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: process("session", "mine", "--json"), range(2)))
    assert sorted(outcome.json["sessions"] for outcome in outcomes) == [0, 1]
    assert [len(found) for found in stored(memory)] == [1, 1]


def samples(root):
    claude = Claude(root).working().queue("enqueue", content=CARDS).say(GUESS).queue("remove")
    claude.run("npm install", 1).run("npm install", 1).run("pnpm install")
    claude.reject().user("Keep money in integer cents.").edit("shop/client.py")
    codex = Codex(root).event("task_started").working().say(GUESS).user(CARDS)
    codex.call("exec_command", "Process running with session ID 1", cmd="pytest")
    codex.completed("FileChange", changes={"a.py": {"unified_diff": "+a"}})
    codex.event("turn_aborted").user(CENTS).edit().event("thread_rolled_back", num_turns=0)
    return [claude, codex]


def staged(places, path, *versions):
    with closing(StagingDb.open(None)) as staging:
        for data in versions:
            path.write_bytes(data)
            scan.scan(TranscriptFile(path, "stamp"), staging, places, ours=True)
        return [one.candidate for one in staging.undistilled()]


@pytest.mark.parametrize("agent", [0, 1])
def test_mining_in_pieces_gives_what_mining_at_once_does(repo, memory, path, agent):
    data, places = samples(repo.root)[agent].data(), TranscriptPaths(memory._repo)
    whole = staged(places, path, data)
    assert len(whole) >= 3
    assert staged(places, path, *(data[:cut] for cut in range(0, len(data), 61)), data) == whole


VALUES = st.recursive(
    st.sampled_from([None, True, -1, 10**30, 1.5, "", "\0", "\ud800", "/", "a" * 5000, CENTS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
    max_leaves=3,
)


def slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


@settings(FIXTURES, max_examples=300)
@given(st.integers(0, 1), st.lists(st.tuples(st.integers(0, 999), VALUES), min_size=5, max_size=40))
def test_no_field_of_any_type_breaks_an_adapter(repo, memory, path, agent, changes):
    records = json.loads(json.dumps(samples(repo.root)[agent].records))
    places = list(slots(records))
    for position, value in changes:
        holder, key = places[position % len(places)]
        holder[key] = value
    data = "\n".join(map(json.dumps, records)).encode()
    for candidate in staged(TranscriptPaths(memory._repo), path, data):
        assert json.dumps(candidate, ensure_ascii=False).encode()
        assert candidate["quote"].strip()
