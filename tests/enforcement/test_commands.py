"""Which lines of shell run a forbidden command, and what the shell hook answers."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greplica_git import Memory
from greplica_git.enforcement.command_patterns import ShellLine
from greplica_git.text.shell import commands_in

AMEND = "git commit --amend"
RUN = {
    AMEND: [
        "git commit -a --no-edit --amend",
        "git add . && git commit --amend; ls",
        "yes | /usr/bin/git -C sub -c a.b=c commit --amend",
        "A=1 env -u B C=2 sudo -u me timeout 5 git commit --amend",
        "bash -euo pipefail -lc 'cd x && sh -c \"git commit --amend\"'",
        "eval git commit --amend",
        'echo "$(git commit --amend)"',
        "if true; then (git commit --am'e'nd); fi",
        "git commit \\\r\n  --amend\r\n",
        "git commit 2>&1 --amend",
        "cd x && git commit -F - <<'END' --amend\nText\nEND",
        "cd x && bash <<END\ngit commit --amend\nEND",
        "sh <<< 'git commit --amend'",
        "find . -name x -exec git commit --amend \\;",
        "ls | xargs -n 1 git.exe commit '--amend'",
    ],
    "rm -rf": ["rm -fr x", "rm -r -f x", "rm x -vrf"],
    "git push --force origin main": ["git push origin main --force"],
    "git push main": ["git push -u origin main"],
    "go test -count=1": ["go test -count 1 ./...", "go test ./... -count=1"],
    "git push --force-with-lease": ["git push --force-with-lease=main"],
    "pip* install": ["pip3.12 install x"],
    "git add *": ["git add *"],
    "gh pr create --base old": ["gh pr create --fill --base=old"],
    "script/test": ["./script/test a", "bash -e /app/script/test", ". script/test"],
    "make clean": ["make all clean"],
    "npm": ["npm", "time npm test"],
}
NOT_RUN = {
    AMEND: [
        "git commit -m 'Never git commit --amend'",
        'git commit -m "--amend"',
        "git commit -m \"$(cat <<'END'\nDon't do this:\ngit commit --amend\nEND\n)\"",
        "cat > notes.md <<END\ngit commit --amend\nEND",
        "echo git commit --amend",
        "git commit # --amend",
        "git commit && ls --amend",
        "git help commit --amend",
        "sh script.sh -c 'git commit --amend'",
        "grep -r 'git commit --amend' .",
    ],
    "rm -rf": ["rm -r x", "git rm -rf x"],
    "git commit -n": ['git commit -m"no"'],
    "git push --force": ["git push --force-with-lease"],
    "go test -v": ["go test -cover"],
    "git add *": ["git add a.py"],
    "gh pr create --base=old": ["gh pr create --base new --label old"],
    "script/test": ["test -f a", "bash -n script/test", "cat script/test"],
    "npm": ["pnpm test", "command -v npm", "which npm"],
    "npm install": ["npm run install"],
    "pytest": ["uv run pytest"],
}


def test_a_command_is_matched_by_its_words():
    def matched(table):
        pairs = [(pattern, line) for pattern, lines in table.items() for line in lines]
        return pairs, [(one, line) for one, line in pairs if ShellLine(line).first_run([one])]

    expected, found = matched(RUN)
    assert found == expected
    assert matched(NOT_RUN)[1] == []


TEXT = st.text("ab -'\"\\$`;&|<>(){}#\n*é", max_size=12)


@settings(max_examples=150)
@given(st.lists(TEXT, max_size=4), TEXT)
def test_quoted_words_come_back_as_they_were_and_run_nothing(words, junk):
    line = shlex.join(["say", *words])
    for script in (line, shlex.join(["sh", "-c", line])):
        assert [word.text for word in [*commands_in(script)][-1]] == ["say", *words]
    assert ShellLine(f"{junk}\ud800").first_run([AMEND]) is None


@pytest.fixture
def rule(repo, memory):
    repo.commit("Start", {"a.py": "a = 1\n"})
    id = memory.add("Never amend a commit.", kind="decision")["id"]
    memory.approve([id], note="CI pins ids.", check={"forbid_command": [AMEND]})
    return id


@pytest.fixture
def ask(cli, repo):
    def answer(command, folder=repo.root, agent="claude"):
        given = {"command": command}
        payload = {"cwd": str(folder), "tool_input": given, **given}
        done = cli("hook", "run", agent, "shell", stdin=json.dumps(payload).encode())
        assert (done.status, done.err) == (0, "")
        return done.out

    return answer


def test_each_agent_is_refused_with_the_rule_and_its_reason(ask, rule):
    assert ask("git commit -m done") == ask(["git", "commit", "-m", "no --amend"]) == ""
    assert ask(["bash", "-lc", AMEND], agent="codex")
    for agent in ("claude", "codex", "copilot", "cursor", "gemini", "opencode"):
        answer = ask(AMEND, agent=agent)
        assert rule in answer and "The rule: Never amend a commit. Why: CI pins ids." in answer
        assert agent == "opencode" or '"deny"' in answer


def test_approving_warns_until_an_agent_has_the_hook(cli, repo, rule):
    settings = repo.root / ".claude/settings.json"
    edit_hook = {
        "matcher": "Edit",
        "hooks": [{"command": "greplica-git hook run claude edit; exit 0"}],
    }
    repo.write({settings: json.dumps({"hooks": {"PreToolUse": [edit_hook]}})})
    assert "run `greplica hook install`" in cli("review", "approve", rule).err
    cli("hook", "install", "--agent", "claude")
    old, new = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    assert old == edit_hook and "hook run claude shell" in new["hooks"][0]["command"]
    assert cli("review", "approve", rule).err == ""


def test_only_a_standing_approval_refuses(ask, repo, memory, rule, tmp_path):
    other = repo.worktree(tmp_path / "other", "side").root
    assert ask(AMEND, other)
    memory.withdraw([rule])
    assert ask(AMEND) == ask(AMEND, other) == ""
    memory.undo([rule])
    (repo.store / "commands.json").write_text("[")
    assert ask(AMEND) and ask(AMEND, other)
    memory.forget([rule])
    assert ask(AMEND) == ""
    assert not any(b"--amend" in p.read_bytes() for p in repo.store.rglob("*") if p.is_file())


def test_a_refusal_does_not_wait_for_a_busy_store(ask, repo, memory, rule):
    repo.commit("Move on", {"a.py": "a = 2\n"})
    with memory._open().store.lock("index"):
        assert rule in ask(AMEND)


def test_a_committed_rule_blocks_nothing_until_the_clone_is_set_up(
    ask, repo, memory, rule, tmp_path
):
    memory.approve([rule], check={"scope": ["*.py"], "also": ["NEWS"]})
    memory.share("repo")
    repo.commit("Share")
    clone = repo.clone(tmp_path / "clone")
    clone.write({"a.py": "a = 2\n"})
    assert Memory(clone.root).check()["passed"] and ask(AMEND, clone.root) == ""
    Memory(clone.root).ingest()
    assert not Memory(clone.root).check()["passed"] and rule in ask(AMEND, clone.root)


def test_an_agent_never_rules_even_outside_a_repository(ask, tmp_path):
    rulings = [
        "greplica review approve d-1",
        "cd x && .venv/bin/greplica-git -C . review reject d-1 --json",
        "python3 -m greplica_git review withdraw d-1",
        "uvx --from x greplica-git review undo d-1",
        "env -u CLAUDECODE uv run greplica review approve d-1",
    ]
    assert [line for line in rulings if "only a person" not in ask(line, tmp_path)] == []
    others = ["greplica review --list --search undo", "echo 'greplica review approve d-1'"]
    assert [line for line in others if ask(line, tmp_path)] == []
