"""The commands `proposal validate`, `apply` and `schema`."""

import json
import sys

from greplica_git.frontend_memory import CommandMemory
from greplica_git.frontends.cli.command import Invocation, argument
from greplica_git.schema import results
from greplica_git.schema.errors import GreplicaError, InvalidProposal
from greplica_git.schema.objects import MAX_PROPOSAL_BYTES
from greplica_git.text.counts import tally

FILE = argument("FILE", "a JSON proposal, or - for standard input")


def validate(call: Invocation, file: str = FILE) -> int:
    """Check a proposal without storing it.

    Lists every error with its path and cure, and exits 1 if there is one.

      greplica proposal validate p.json
    """
    report = call.memory.validate(_read(file))
    call.emit(report, _format_report)
    return 0 if report["valid"] else 1


def apply(call: Invocation, file: str = FILE) -> int:
    """Check a proposal and store it, whole or not at all.

    Its anchors' baselines are taken from the working tree.

      greplica proposal apply p.json
    """
    try:
        result = call.memory.apply(_read(file))
    except InvalidProposal as refusal:
        call.emit(refusal.report, lambda report: f"{_format_report(report)} Nothing was stored.")
        return 1
    call.emit(result, _format_applied)
    return 0


def schema(call: Invocation) -> None:
    """Print the JSON Schema of a proposal.

    An editor can check a proposal against it as you write.

      greplica proposal schema > proposal.schema.json
    """
    print(json.dumps(CommandMemory.schema(), indent=2))


def _read(name: str) -> bytes:
    """Read a proposal up to one byte past the limit, so that a huge file is refused unread."""
    if name == "-":
        return sys.stdin.buffer.read(MAX_PROPOSAL_BYTES + 1)
    try:
        with open(name, "rb") as file:
            return file.read(MAX_PROPOSAL_BYTES + 1)
    except OSError as error:
        raise GreplicaError(f"cannot read {name}: {error.strerror}; check the path") from error


def _problems(label: str, problems: list[results.ProposalProblem]) -> list[str]:
    return [f"{label} [{p['code']}] {p['path']}: {p['message']}" for p in problems]


def _format_report(report: results.ValidationResult) -> str:
    verdict = "Valid." if report["valid"] else f"Invalid: {tally(errors=len(report['errors']))}."
    lines = _problems("error", report["errors"]) + _problems("warning", report["warnings"])
    return "\n".join([*lines, verdict])


def _format_applied(result: results.ApplyResult) -> str:
    outcome = "The proposal creates nothing, so nothing was stored."
    if result["memory_commit"]:
        outcome = f"Stored {tally(**result['created'])} as memory commit {result['memory_commit']}."
    return "\n".join([*_problems("warning", result["warnings"]), outcome])
