"""The table of commands and their dispatch. Only the command that runs is imported and built."""

import sys
from importlib import import_module
from pathlib import Path

from typer.core import TyperCommand, TyperGroup
from typer.main import get_install_completion_arguments

from greplica_git.cli.command import HELP, build, run, shared_options
from greplica_git.errors import GreplicaError

# The words of each command, and its `module.function` in this package.
SECTIONS = {
    "History": {
        "git ingest": "ingest.ingest",
        "git watch": "watch.watch",
        "git coupled": "retrieve.coupled",
        "git risk": "retrieve.risk",
    },
    "Asking": {
        "graph context": "retrieve.context",
        "graph why": "retrieve.why",
        "graph impact": "retrieve.impact",
        "graph query": "graph.query",
        "graph read": "graph.read",
        "graph log": "graph.log",
        "graph export": "graph.export",
        "graph view": "pages.view",
        "board": "pages.board",
    },
    "Writing and repairing": {
        "proposal validate": "proposal.validate",
        "proposal apply": "proposal.apply",
        "proposal schema": "proposal.schema",
        "graph audit anchors": "audit.anchors",
        "graph audit docs": "audit.docs",
        "claim add": "claim.add",
        "claim show": "claim.show",
        "claim confirm": "claim.confirm",
        "claim reanchor": "claim.reanchor",
        "claim retire": "claim.retire",
        "claim forget": "claim.forget",
    },
    "Decisions": {
        "session mine": "session.mine",
        "review": "review.review",
        "review approve": "review.approve",
        "review reject": "review.reject",
        "review withdraw": "review.withdraw",
        "review undo": "review.undo",
        "recall": "rules.recall",
        "sync": "rules.sync",
        "gate": "rules.gate",
        "report": "rules.report",
    },
    "Set-up": {
        "init": "setup.init",
        "hook install": "setup.install",
        "hook uninstall": "setup.uninstall",
        "mcp": "setup.mcp",
        "model install": "model.install",
        "model remove": "model.remove",
        "share": "setup.share",
        "doctor": "setup.doctor",
        "graph rebuild": "graph.rebuild",
        "reset": "setup.reset",
    },
}
COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}
# These answer from history, so after `init` they first ingest new commits.
_FOLLOWING = {*SECTIONS["Asking"], "git coupled", "git risk"} - {"board"}
# The MCP tool that does a command's work, for an agent whose sandbox will not let it write.
_TOOLS = {
    **dict.fromkeys(("proposal apply", "claim add"), "apply"),
    **dict.fromkeys(("claim confirm", "claim reanchor", "claim retire"), "repair"),
    **{f"graph {name}": name for name in ("context", "why", "impact", "query")},
    "git coupled": "coupled",
    "git risk": "risk",
    "graph audit anchors": "audit",
    "proposal validate": "validate",
    "recall": "recall",
}
_OVERVIEW = """\
Usage: greplica [-C PATH] COMMAND [--json] [--help]

A memory for coding agents. Start with `greplica init`.

{}

`greplica --install-completion` sets up your shell to complete commands and flags, and
`--show-completion` prints the script instead. `--version` prints the version.

Exit status: 0 fine, 1 a finding (invalid, stale, blocked), 2 could not run."""


def dispatch(words: list[str]) -> int:
    name, rest = _split(words)
    if name in COMMANDS:
        return run(load(name), rest, follows=name in _FOLLOWING, tool=_TOOLS.get(name))
    if words in ([], ["--install-completion"], ["--show-completion"]):
        _serve_shell(words)
    if rest == ["--version"]:
        from importlib.metadata import version

        print("greplica-git", version("greplica-git"))
    elif not rest or set(HELP) & set(rest):
        print(_overview(name))
    else:
        choices = ", ".join(_next_words(name))
        raise GreplicaError(f"no command in `greplica {' '.join(words)}`; choose from {choices}")
    return 0


def load(name: str) -> TyperCommand:
    module, _, function = COMMANDS[name].partition(".")
    return build(name, getattr(import_module(f"greplica_git.cli.{module}"), function))


def _split(words: list[str]) -> tuple[str, list[str]]:
    """Split words into the longest command prefix and its arguments. -C and --json may lead."""
    name, early, rest = "", list[str](), words
    while rest:
        if rest[0] == "--json" or rest[0].startswith("-C"):
            taken = 2 if rest[0] == "-C" else 1
            early, rest = early + rest[:taken], rest[taken:]
        elif rest[0].strip() and _under(longer := f"{name} {rest[0]}".strip()):
            name, rest = longer, rest[1:]
        else:
            break
    return name, early + rest


def _under(group: str) -> list[str]:
    return [name for name in COMMANDS if not group or f"{name} ".startswith(f"{group} ")]


def _next_words(group: str) -> list[str]:
    return [*{name.removeprefix(group).split()[0]: 0 for name in _under(group) if name != group}]


def _overview(group: str) -> str:
    blocks = []
    for title, section in SECTIONS.items():
        names = [name for name in _under(group) if name in section]
        if rows := [f"  {name:<21}{load(name).get_short_help_str(80)}" for name in names]:
            blocks.append("\n".join([f"{title}:", *rows]))
    return _OVERVIEW.format("\n\n".join(blocks))


def _serve_shell(words: list[str]) -> None:
    """Install completion, or answer a shell's request in the environment. Typer then exits."""
    top = _tree("")
    top.params += get_install_completion_arguments()
    program = "greplica-git" if Path(sys.argv[0]).stem == "greplica-git" else "greplica"
    if top.main(words, program, standalone_mode=False):
        raise GreplicaError("this shell has no completion; use bash, zsh, fish or PowerShell")


def _tree(name: str) -> TyperCommand | TyperGroup:
    if not (words := _next_words(name)):
        return load(name)
    return TyperGroup(
        commands={word: _tree(f"{name} {word}".strip()) for word in words},
        params=load(name).params if name in COMMANDS else shared_options(),
        invoke_without_command=True,
    )
