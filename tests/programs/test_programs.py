"""What the real programs give the model, by the requests that it recorded."""

import json
import re
from pathlib import Path

import pytest

from greplica_git.agents import guide
from tests.check.program import GUARD
from tests.programs import story
from tests.programs.drivers import PROGRAMS, put
from tests.programs.model import Call
from tests.programs.recording import record
from tests.programs.story import CLAIM, CORRECTION, CUT, MEND, PROMPT, REPLIES

ALARM, STOPPING = "This edit undoes earlier work", "these changes break something"
GUIDE = guide.text().splitlines()[2][:60]


def sent(program, number):
    return json.dumps(program.model.requests[number])


@pytest.fixture(scope="module", params=PROGRAMS)
def ran(request, start):
    """It reads a file, asks a tool, deletes a fix and stops. Then the user corrects it."""
    program = start(request.param)
    asks = program.mcp("why", {"target": "Makefile"})
    program.talk(PROMPT, [program.read(), asks, program.edit(*CUT), *REPLIES[:2]])
    steps = [program.read(), program.edit(*MEND), program.shell(story.TEST_RUN), REPLIES[2]]
    program.talk(CORRECTION, steps, again=True)
    if request.config.getoption("--record"):
        record(program)
    return program


def test_the_prompt_gets_its_claim_once_and_the_guide(ran):
    assert sent(ran, 0).count(CLAIM) == 1
    assert GUIDE in sent(ran, 0)


def test_a_read_tells_of_the_fix_before_the_edit(ran):
    told = f"fix {ran.fix[:10]}"
    assert sent(ran, 1).count(told) == sent(ran, 0).count(told) + 1


def test_an_mcp_call_is_answered(ran):
    assert (sent(ran, 1).count(story.ASKED), sent(ran, 2).count(story.ASKED)) == (0, 1)


def test_deleting_the_fix_is_warned_of_once(ran):
    assert GUARD not in Path(ran.file).read_text()
    assert (sent(ran, 2).count(ALARM), sent(ran, 3).count(ALARM)) == (0, 1)
    assert f"removes the fix {ran.fix[:10]}" in sent(ran, 3) and "test_blank_line" in sent(ran, 3)


def test_stopping_is_answered_once(ran):
    shown = 2 if ran.name == "claude" else 1  # It repeats any hook's reason as an error.
    assert (sent(ran, 3).count(STOPPING), sent(ran, 4).count(STOPPING)) == (0, shown)
    assert len(ran.model.requests) == 9


def test_the_correction_is_mined_and_nothing_else(ran):
    ran.greplica("session", "mine")  # This waits for the mining that the stop hook began.
    queue = json.loads(ran.greplica("review", "--list", "--json").rpartition("\n}")[0] + "}")
    [decision] = queue["decisions"]
    assert decision["quote"] in CORRECTION and decision["files"] == ["headers.py"]
    assert queue["last_test"] == {"result": "failed", "command": story.TEST_RUN}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_teammate_without_our_program_works_undisturbed(start, name):
    program = start(name)
    (program.bin / "greplica-git").unlink()
    printed = program.talk(PROMPT, [program.read(), program.edit(*CUT), REPLIES[0]])
    assert GUARD not in Path(program.file).read_text()
    assert len(program.model.requests) == 3 and CLAIM not in sent(program, 2)
    assert not re.search(r"greplica-git: (command )?not found", printed + sent(program, 2))
    assert not re.search(r"(?i)hook.{0,20}(error|failed|blocked)", printed)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_forbidden_command_does_not_run_and_a_forbidden_edit_is_reported(start, name):
    program = start(name)
    program.greplica("review", "approve", "c.sorted", "--forbid-command=touch banned")
    program.greplica("review", "approve", "c.case", "--forbid=dict($X)", "--language=python")
    steps = [
        program.shell("touch allowed"),
        program.shell("touch first && env A=1 touch banned"),
        program.shell("greplica-git review withdraw c.sorted"),
        program.read(),
        program.edit(*MEND),
    ]
    program.talk(PROMPT, [*steps, *REPLIES[:2]])
    made = {path.name for path in program.repo.root.iterdir()}
    assert made & {"allowed", "first", "banned"} == {"allowed"}
    told = ("is forbidden here by the rule", "only a person approves", "This edit breaks a rule")
    first = [next(n for n in range(6) if text in sent(program, n)) for text in told]
    assert first == [2, 3, 5]
    assert f"The rule: {story.ASKED}" in sent(program, 2)
    assert '"status": "approved"' in program.greplica("recall", "signatures", "--json")


def test_copilot_is_served_by_the_hooks_for_claude_code_alone(start):
    program = start("copilot", ["claude"])
    program.talk(PROMPT, [program.read(), program.edit(*CUT), *REPLIES[:2]])
    texts = (CLAIM, "What is known of these lines", ALARM, STOPPING)
    assert [text in sent(program, n) for n, text in enumerate(texts)] == [True] * 4
    program.talk(PROMPT, [program.shell("greplica-git review approve c.case"), REPLIES[0]])
    assert "only a person approves" in sent(program, -1)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_users_own_set_up_works_in_a_subfolder(start, name):
    """Which is the cure that `doctor` gives. The project's hooks add no second message."""
    program = start(name)
    program.greplica("hook", "install", "--user", "--agent", name)
    assert "subfolder" not in "".join(
        line for line in program.greplica("doctor").splitlines() if name in line.lower()
    )
    if name == "claude":  # It would ask whether CLAUDE.md may import from above the folder.
        (program.repo.root / "CLAUDE.md").unlink()
    program.talk(PROMPT, [REPLIES[0]], cwd=program.repo.root / "tests")
    assert sent(program, 0).count(CLAIM) == 1


def test_in_codexs_sandbox_commands_read_and_the_tool_writes(start):
    program = start("codex")
    claim = {"id": "c.new", "kind": "fact", "text": "Values are trimmed."}
    claim |= {"truth": "unknown", "intent": "intended"}
    steps = [
        program.shell("greplica-git graph why Makefile"),
        program.shell("greplica-git claim add 'Values are trimmed.'"),
        program.mcp("apply", {"proposal": {"title": "Values", "creates": {"claims": [claim]}}}),
    ]
    program.talk(PROMPT, [*steps, REPLIES[0]])
    assert story.ASKED in sent(program, 1) and "use the MCP tool `apply`" in sent(program, 2)
    assert claim["text"] in program.greplica("claim", "show", "c.new")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_distilling_goes_to_the_users_provider_with_nothing_to_act_on(start, name):
    program = start(name)
    answer = {"quote": CORRECTION, "durable": True, "what": "Never sort the pairs in place."}
    answer = {"decisions": [answer | {"why": "", "alternatives": [], "reversibility": "easy"}]}
    if name == "claude":
        program.configure(verbose=True)
        put(program.home / ".claude/CLAUDE.md", "PRIVATE")
        program.model.steps = [Call("StructuredOutput", answer)]
    else:
        server = 'mcp_servers."my-own" = { command = "greplica-git", args = ["mcp"] }'
        tries = program.edit(*CUT)
        program.configure(f'developer_instructions = "PRIVATE"\n{server}')
        program.model.is_aside, program.model.steps = lambda _: False, [tries, json.dumps(answer)]
    said = [("assistant", REPLIES[0]), ("user", CORRECTION)]
    records = (
        {"type": role, "sessionId": "s", "message": {"content": text}} for role, text in said
    )
    put(file := program.home / "said.jsonl", "\n".join(map(json.dumps, records)))

    mined = program.greplica("session", "mine", "--from", file, "--distill", name, "--json")

    assert '"what": "Never sort the pairs in place."' in mined
    request = sent(program, 0)
    assert CORRECTION in request and "PRIVATE" not in request
    assert not re.search(r'"(Bash|Read|Edit)"|### `exec_command|mcp__my', request)
    assert name == "claude" or "No execution environment" in sent(program, 1)
