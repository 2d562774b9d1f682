import pytest

from tests.decisions.transcripts.transcripts import CENTS, GUESS, Claude, Codex, quotes
from tests.repos import Sandbox


def corrected(agent, cwd, session):
    return agent(cwd, session).edit().user(f"No, never log the {session} number.")


def mined(memory):
    return sorted(quote.split()[4] for quote in quotes(memory.mine_sessions(dry_run=True)))


def test_subfolders_worktrees_and_archives_are_found(repo, home, memory, tmp_path):
    repo.commit()
    other = repo.worktree(tmp_path / "elsewhere", "vat")
    (tmp_path / "link").symlink_to(repo.root)
    corrected(Claude, repo.root / "shop", "sub").install(home)
    corrected(Claude, other.root, "tree").install(home)
    corrected(Claude, repo.root, "named").install(home, "a-name-of-the-users")
    corrected(Codex, tmp_path / "link", "link").install(home)
    corrected(Codex, other.root, "old").install(home, "archived_sessions")
    assert mined(memory) == ["link", "named", "old", "sub", "tree"]
    assert memory.sessions_waiting() == 5
    memory.mine_sessions()
    assert memory.sessions_waiting() == 0


def test_only_cwd_establishes_the_repository(repo, home, memory):
    nested = Sandbox.create(repo.root / "vendor")
    ours = corrected(Claude, repo.root, "ours").install(home).parent
    corrected(Claude, f"{repo.root}-shop", "twin").install(home, ours.name)
    corrected(Claude, nested.root, "nested").install(home)
    corrected(Codex, "/srv/other", "other").install(home)
    corrected(Claude, repo.root, "result").save(ours / "ours/tool-results/a.jsonl")
    corrected(Claude, repo.root, "history").save(home / ".claude/history.jsonl")
    assert mined(memory) == ["ours"]
    assert memory.sessions_waiting() == 1


def test_a_session_that_moved_here_counts_from_then_on(repo, home, memory):
    claude = corrected(Claude, "/srv/other", "moved")
    claude.cwd = str(repo.root)
    claude.edit().user(CENTS).install(home)
    assert quotes(memory.mine_sessions(dry_run=True)) == [CENTS]


def test_a_subagent_can_guess_but_is_never_the_user(claude, home, memory):
    folder = claude.user("Add VAT.").install(home).parent
    claude.records = []
    claude.user(CENTS, isSidechain=True).say(GUESS, isSidechain=True).edit()
    claude.save(folder / "s1/subagents/agent-1.jsonl")
    result = memory.mine_sessions(dry_run=True)
    assert (result["sessions"], quotes(result)) == (1, [GUESS])


def test_a_long_folder_name_matches_on_its_start(home, tmp_path, cli):
    repo = Sandbox.create(tmp_path / ("long_" * 45))
    claude = Claude(repo.root).edit().user(CENTS)
    name = "".join(letter if letter.isalnum() else "-" for letter in claude.cwd)
    claude.install(home, f"{name[:200]}-9f3a")
    assert quotes(cli("session", "mine", "--dry-run", "--json", cwd=repo.root).json) == [CENTS]


@pytest.mark.parametrize("given", [False, True])
def test_mining_can_be_turned_off(claude, repo, home, memory, cli, given):
    path = claude.working().user(CENTS).install(home)
    repo.write({".greplica/config.toml": "[decisions]\nsession_mining = false\n"})
    outcome = cli("session", "mine", "--json", *(["--from", path] if given else []))
    assert (outcome.status, outcome.json["candidates"], memory.sessions_waiting()) == (0, [], 0)
    assert "session_mining" in outcome.err
    assert not repo.store.exists()


def test_the_command_lists_what_it_promoted(claude, home, cli):
    assert cli("session", "mine").out.startswith("Nothing new")
    claude.working().user(CENTS).user("No, that's not what I meant.").install(home)
    lines = cli("session", "mine").out.splitlines()
    assert lines[0] == "Read 1 session: 2 candidates."
    assert lines[1].endswith("correction  don't use floats for money, keep integer cents")


def test_a_missing_file_is_an_error(cli):
    outcome = cli("session", "mine", "--from", "absent.jsonl")
    assert outcome.status == 2
    assert "absent.jsonl is not a file or folder" in outcome.err


def test_an_ingest_mentions_what_is_waiting_and_mines_none_of_it(repo, home, memory, cli):
    Claude(repo.root).working().user(CENTS).install(home)
    assert "session mine`: 1 transcript." in cli("git", "ingest").err
    assert memory.mine_sessions()["sessions"] == 1
    assert "session mine" not in cli("git", "ingest").err
