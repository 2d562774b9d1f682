"""The options that give a rule's check, for `review approve` and for typing in `review --term`."""

import shlex
from collections.abc import Sequence
from typing import cast

from greplica_git.frontends.cli.command import HELP_FLAGS, build, option, run
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import RuleCheck

FORBID = option("--forbid PATTERN", "code that a change must not add", ())
LANGUAGE = option("--language NAME", "the language of that ast-grep pattern")
COMMAND = option("--forbid-command WORDS", "a command that agents must not run", ())
SCOPE = option("--in GLOB", "the files that --forbid and --also hold for", ())
ALSO = option("--also GLOB", "a file that must change when one of those does", ())


def as_check(
    forbid: Sequence[str],
    language: str | None,
    command: Sequence[str],
    scope: Sequence[str],
    also: Sequence[str],
) -> RuleCheck:
    """Return the check that these options' values give. It has only the parts that were given."""
    parts = {"forbid": forbid, "forbid_command": command, "scope": scope, "also": also}
    check = cast(RuleCheck, {key: list(values) for key, values in parts.items() if values})
    if language is not None:
        check["language"] = language
    return check


def parse_check(line: str) -> RuleCheck:
    """Read the options from a line that is quoted as for a shell, or raise `GreplicaError`."""
    check: RuleCheck = {}

    def collect(
        forbid: list[str] = FORBID,
        language: str | None = LANGUAGE,
        command: list[str] = COMMAND,
        scope: list[str] = SCOPE,
        also: list[str] = ALSO,
    ) -> None:
        check.update(as_check(forbid, language, command, scope, also))

    try:
        words = shlex.split(line)
    except ValueError as error:
        raise GreplicaError(f"{str(error).lower()} in the check; quote it as in a shell") from None
    # Every command takes these. Here they would give no check, and so drop the one there is.
    for word in words:
        if word in (*HELP_FLAGS, "--json") or word.startswith("-C"):
            raise GreplicaError(f"{word} is no part of a check; see `greplica review approve -h`")
    run(build("review approve", collect), words, catch_up=False, tool=None)
    return check
