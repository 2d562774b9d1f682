"""Rules' checks as text: what one says, how to give it, and what a trial of it found."""

from collections.abc import Iterator

from greplica_git.render.undone_text import SHORT_ID_CHARS
from greplica_git.schema.objects import RuleCheck
from greplica_git.schema.results import CheckTrial
from greplica_git.text.counts import counted
from greplica_git.text.escaping import code, one_line

_MAX_LISTED = 5


def in_words(check: RuleCheck) -> str:
    """Say what a check demands, with code between backticks."""

    def either(items: list[str]) -> str:
        return " or ".join(map(code, items))

    def places(globs: list[str]) -> str:
        left_out = [glob[1:] for glob in globs if glob.startswith("!")]
        chosen = either([glob for glob in globs if not glob.startswith("!")]) or "any file"
        return chosen + f" but not {either(left_out)}" * bool(left_out)

    scope, parts = check.get("scope", []), []
    if "forbid" in check:
        where = f" in {places(scope)}" * bool(scope)
        parts.append(f"no new {either(check['forbid'])} ({check.get('language')}){where}")
    if "forbid_command" in check:
        parts.append(f"agents may not run {either(check['forbid_command'])}")
    if "also" in check:
        parts.append(f"a change to {places(scope)} must change {places(check['also'])}")
    return "; ".join(parts)


def as_options(check: RuleCheck) -> str:
    """Return the options of `review approve` that give this check, quoted for a shell."""
    import shlex

    given = (
        ("--forbid", check.get("forbid", ())),
        ("--language", [check["language"]] if "language" in check else ()),
        ("--forbid-command", check.get("forbid_command", ())),
        ("--in", check.get("scope", ())),
        ("--also", check.get("also", ())),
    )
    # A value that starts with a dash would be taken for an option, if it stood alone.
    return " ".join(
        f"{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
        for name, values in given
        for value in values
    )


def trial_lines(trial: CheckTrial) -> Iterator[str]:
    """Yield what a check matches today and in recent commits."""
    check = trial["check"]
    if "forbid_command" in check:
        yield "Commands leave no trace in files or commits, so there are none to show."
    yield from (f"Warning: no file matches {code(glob)}." for glob in trial["unmatched_globs"])
    if "forbid" in check:
        files = counted(trial["files"], f"{check['language']} file")
        lines = counted(trial["matches"], "line matches", "lines match")
        yield f"In the {files} in scope, {lines} today" + (
            ", and may stay:" if trial["matches"] else "."
        )
        yield from _listed(
            [f"{one['file']}:{one['line']}  {one['code']}" for one in trial["today"]],
            trial["matches"],
        )
    elif "also" in check:
        yield f"Its scope has {counted(trial['files'], 'file')} today."
    if read := trial["commits_read"]:
        broken, recent = trial["commits"], counted(read, "commit")
        yield f"Of the last {recent}, {len(broken) or 'none'} would have broken it" + (
            ":" if broken else "."
        )
        rows = (
            f"{one['commit'][:SHORT_ID_CHARS]}  {one['subject']}  ({one['file']}:{one['line']})"
            for one in broken
        )
        yield from _listed(list(rows), len(broken))
    if trial["problem"]:
        yield f"This is not the whole count: {trial['problem']}."


def _listed(rows: list[str], total: int) -> Iterator[str]:
    yield from (f"  {one_line(row)}" for row in rows[:_MAX_LISTED])
    if total > _MAX_LISTED:
        yield f"  and {total - _MAX_LISTED:,} more"
