"""How many rules of public agent files can be given a check, and whether those checks hold.

python -m benchmarks.rules draw FOLDER        the draw, with the sentences and their labels
python -m benchmarks.rules planted FOLDER     planted violations and near misses
python -m benchmarks.rules history FOLDER     the 100 commits that followed
python -m benchmarks.rules transcripts FOLDER the commands that agents ran in entireio/cli

FOLDER has a clone, named OWNER+NAME, of each repository in fixtures/rule-checks/checks.toml.
`--only N` takes one rule, by its place in the draw, and may be repeated. `--show` prints each
finding with its label. Misses, and findings that have no label, are always printed.
`--revised` takes the checks that were given more spellings after their misses were read.
"""

import argparse
import json
import random
import re
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

from benchmarks.common import git
from benchmarks.guard import payload
from benchmarks.timing import GREPLICA, run
from greplica_git.enforcement.command_patterns import ShellLine

DATA = Path(__file__).parent.parent / "fixtures" / "rule-checks"
SEED, SAMPLE, COMMITS = 1, 40, 100
_AGENT_FILE = r"AGENTS\.md|CLAUDE\.md|\.github/copilot-instructions\.md|\.cursor/rules/.*"
_TRANSCRIPTS = "entireio/cli", "394f81fab87f71aa8938d91ff7a067c524ff344b"
_CHECKS = tomllib.loads((DATA / "checks.toml").read_text())
_TIPS: dict[str, str] = _CHECKS["repositories"]


class Rule(NamedTuple):
    number: str  # Its place in the draw.
    repository: str
    file: str
    sentence: str
    label: str
    check: dict[str, Any]  # Its table in checks.toml, or an empty one.


def labelled_rules(is_revised: bool) -> Iterator[Rule]:
    for line in (DATA / "labels.tsv").read_text().splitlines():
        if not line.startswith("#"):
            number, repository, file, sentence, label = line.split("\t")
            check = _CHECKS["rules"].get(number, {})
            if is_revised and "revised" in check:
                check = check | {"flags": check["revised"]}
            yield Rule(number, repository, file, sentence, label, check)


def clone_of(folder: Path, repository: str) -> Path:
    return folder.resolve() / repository.replace("/", "+")


def sentences(text: str) -> Iterator[tuple[str, str]]:
    """Yield the sentences outside headings and code, each after its paragraph's line and place."""
    paragraphs: list[tuple[int, list[str]]] = []
    is_code = is_open = False
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        is_code ^= line.startswith("```")
        if is_code or not line or line.startswith(("```", "#", "---")):
            is_open = False
        elif is_open and not re.match(r"[-*+] |\d+\. |\|", line):
            paragraphs[-1][1].append(line)
        else:
            paragraphs.append((number, [line]))
            is_open = True
    for number, lines in paragraphs:
        parts = re.split(r"(?<=[^\d][.!?]) +(?=[A-Z*`])", " ".join(lines))
        yield from ((f"{number}.{place}", part) for place, part in enumerate(parts, 1))


def draw(folder: Path, rules: list[Rule], show: bool) -> None:
    pool = []
    for repository, tip in sorted(_TIPS.items()):
        root, base = clone_of(folder, repository), f"{tip}~{COMMITS}"
        for file in git(root, "ls-tree", "-r", "--name-only", base).splitlines():
            if re.fullmatch(_AGENT_FILE, file):
                text = git(root, "show", f"{base}:{file}")
                pool += [(repository, file, *each) for each in sentences(text)]
    random.Random(SEED).shuffle(pool)
    for rule in rules:
        assert pool[int(rule.number) - 1][:3] == rule[1:4], f"rule {rule.number} is another one"
    labels = {int(rule.number): rule.label for rule in rules}
    for number, (repository, *_, sentence) in enumerate(pool[: max(labels)] * show, 1):
        print(number, labels.get(number, "no rule"), repository, sentence, sep="\t")
    print(f"{len(pool)} sentences of {len(_TIPS)} repositories")
    for some in (rules[:SAMPLE], rules):
        kinds = dict(Counter(rule.label for rule in some))
        print(f"{sum(bool(rule.check) for rule in some)} of {len(some)} rules have a check {kinds}")


class Project:
    """A scratch clone, at the commit that its rules were read at, with those rules approved."""

    def __init__(self, scratch: Path, source: Path, tip: str, rules: list[Rule]) -> None:
        self.root, self._scratch = scratch / "clone", scratch
        git(scratch, "clone", "-q", "--no-checkout", str(source), str(self.root))
        self.commits = git(self.root, "rev-list", "--first-parent", f"-n{COMMITS}", tip).split()
        self.commits.reverse()
        self._leave_out_absent_files(tip)
        git(self.root, "checkout", "-q", "-B", "benchmark", f"{tip}~{COMMITS}")
        git(self.root, "remote", "remove", "origin")
        self.ids: dict[str, str] = {}
        for rule in rules:
            text = f"Keep to line {rule.sentence} of the agent file, which is rule {rule.number}."
            id = self.ask("claim", "add", text, "--kind=decision", "--json")["id"]
            if self.ask("review", "approve", id, *rule.check["flags"], "--json", may_refuse=True):
                self.ids[rule.number] = id

    def _leave_out_absent_files(self, tip: str) -> None:
        """A mirror may lack its largest files, and git cannot check those out."""
        listed = (git(self.root, "ls-tree", "-rl", each) for each in (tip, f"{tip}~{COMMITS}"))
        if absent := {*re.findall(r" BAD\t(.*)", "".join(listed))}:
            git(self.root, "sparse-checkout", "set", "--no-cone", "/*", *(f"!/{f}" for f in absent))

    def ask(self, *words: str, stdin: str = "", may_refuse: bool = False) -> dict[str, Any]:
        """Run `greplica`, and return the JSON that it prints, if any."""
        output, home = self._scratch / "output", self._scratch / "home"
        done = run(self.root, (*GREPLICA, *words), str(home), stdin, str(output))
        if done.status not in (0, 1):
            print(f"  `{' '.join(words)}` failed: {done.stderr.strip()}")
            if not may_refuse:
                raise SystemExit(2)
            return {}
        return json.loads(output.read_text() or "{}")

    def findings(self) -> dict[str, list[dict[str, Any]]]:
        """Return what `check` finds in the last commit, for each rule."""
        found = self.ask("check", "HEAD^..HEAD", "--json")["findings"]
        broken = [each for each in found if each["kind"] == "rule_broken"]
        return {
            n: [each for each in broken if each["claim_id"] == id] for n, id in self.ids.items()
        }

    def hook(self, job: str, call: str) -> dict[str, str]:
        return self.ask("hook", "run", "claude", job, stdin=call).get("hookSpecificOutput", {})

    def refuses(self, command: str) -> str:
        """Return why the shell hook refuses a command, or nothing."""
        call = {"session_id": "s", "cwd": str(self.root), "hook_event_name": "PreToolUse"}
        tool = {"tool_name": "Bash", "tool_input": {"command": command}}
        answer = self.hook("shell", json.dumps(call | tool))
        is_denied = answer.get("permissionDecision") == "deny"
        return answer["permissionDecisionReason"] if is_denied else ""

    def commit(self) -> None:
        git(self.root, "add", "-A")
        tree = git(self.root, "write-tree", "--missing-ok").strip()
        commit = git(self.root, "commit-tree", tree, "-p", "HEAD", "-m", "A change").strip()
        git(self.root, "update-ref", "HEAD", commit)

    @contextmanager
    def restored(self) -> Iterator[None]:
        head = git(self.root, "rev-parse", "HEAD").strip()
        yield
        git(self.root, "reset", "-q", "--hard", head)


def projects(folder: Path, rules: list[Rule]) -> Iterator[tuple[Project, list[Rule]]]:
    """Yield each repository that has some of these rules, with those whose check was taken."""
    for repository, tip in _TIPS.items():
        if own := [rule for rule in rules if rule.repository == repository and rule.check]:
            with tempfile.TemporaryDirectory() as scratch:
                project = Project(Path(scratch).resolve(), clone_of(folder, repository), tip, own)
                yield project, [rule for rule in own if rule.number in project.ids]


def insertion(root: Path, site: str, code: str) -> tuple[Path, str, str]:
    """Return the edit that puts code after a line: a file, text that it has once, and new text."""
    file, line = site.split(":")
    text = (root / file).read_text()
    lines = text.splitlines(keepends=True)[: int(line)]
    tails = ("".join(lines[-size:]) for size in range(1, len(lines) + 1))
    old = next(tail for tail in tails if text.count(tail) == 1)
    return root / file, old, f"{old}{code}\n"


def plant(root: Path, site: str, code: str) -> None:
    path, old, new = insertion(root, site, code)
    path.write_text(path.read_text().replace(old, new))


Trial = tuple[str, str, bool]  # A row of the tally, what was tried, and whether it was reported.


def code_trials(project: Project, rule: Rule) -> Iterator[Trial]:
    root, id, sites = project.root, project.ids[rule.number], rule.check["sites"]
    first = rule.check["breaks"][0]

    def is_found() -> bool:
        project.commit()
        return bool(project.findings()[rule.number])

    edits = [
        (group, *each)
        for group in ("breaks", "keeps")
        for each in zip(cycle(sites), rule.check[group])
    ]
    edits += [("keeps", rule.check["outside"], first)] if "outside" in rule.check else []
    for group, site, code in edits:
        path, old, new = insertion(root, site, code)
        note = project.hook("edit", payload(root, str(path), old_string=old, new_string=new))
        yield f"edit hook, {group}", code, id in note.get("additionalContext", "")
        with project.restored():
            plant(root, site, code)
            yield f"code, {group}", code, is_found()

    # Each of these changes a commit that already breaks the rule.
    file = Path(sites[0].split(":")[0])
    for group, change in (
        ("breaks", "a second copy"),
        ("keeps", "moved"),
        ("keeps", "indented"),
        ("keeps", "renamed"),
    ):
        with project.restored():
            plant(root, sites[0], first)
            project.commit()
            if change == "renamed":
                git(root, "mv", str(file), str(file.with_name(f"renamed_{file.name}")))
            elif change == "a second copy":
                plant(root, sites[0], first)
            else:
                git(root, "checkout", "-q", "HEAD^", "--", str(file))
                plant(root, sites[change == "moved"], indent(first, "  " * (change == "indented")))
            yield f"code, {group}", change, is_found()


def also_trials(project: Project, rule: Rule) -> Iterator[Trial]:
    for group in ("breaks", "keeps"):
        for files in rule.check[group]:
            with project.restored():
                for path in (project.root / file for file in files.split()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("a") as stream:
                        stream.write(
                            "// Planted.\n" if path.suffix in (".mod", ".rs") else "# P.\n"
                        )
                project.commit()
                yield f"also, {group}", files, bool(project.findings()[rule.number])


def command_trials(project: Project, rule: Rule) -> Iterator[Trial]:
    for group in ("breaks", "keeps"):
        for line in rule.check[group]:
            yield f"command, {group}", line, project.ids[rule.number] in project.refuses(line)


def planted(folder: Path, rules: list[Rule], show: bool) -> None:
    trials = {"code": code_trials, "also": also_trials, "command": command_trials}
    tried, reported, taken = Counter[str](), Counter[str](), 0
    for project, own in projects(folder, rules):
        project.commit()  # Whatever approving wrote is no part of a trial.
        taken += len(own)
        for rule in own:
            for row, what, is_reported in trials[rule.label](project, rule):
                tried[row] += 1
                reported[row] += is_reported
                if is_reported != row.endswith("breaks"):
                    verdict = "reported" if is_reported else "missed"
                    print(f"  rule {rule.number}, {row}: {verdict} {what!r}", flush=True)
    print(f"{taken} of {sum(bool(rule.check) for rule in rules)} checks are taken")
    for row in sorted(tried):
        print(f"{row}: {reported[row]} of {tried[row]} are reported")


def history(folder: Path, rules: list[Rule], show: bool) -> None:
    for project, own in projects(folder, [rule for rule in rules if rule.label != "command"]):
        tally, commits = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for commit in project.commits:
            git(project.root, "reset", "-q", "--hard", commit)
            found = project.findings()
            for rule in (rule for rule in own if found[rule.number]):
                verdict = _verdict(rule, commit)
                tally[rule.number, verdict] += len(found[rule.number])
                commits[rule.number, verdict] += 1
                for each in found[rule.number] * (show or verdict == "unjudged"):
                    place = f"{commit[:10]} {each['file']}:{each['line']}"
                    print(f"  rule {rule.number}, {verdict}: {place} {each['message']}")
        for rule in own:
            keys = [(rule.number, verdict) for verdict in ("true", "false", "unjudged")]
            counts = (f"{tally[key]} {key[1]} in {commits[key]} commits" for key in keys)
            print(f"rule {rule.number} ({rule.label}, {rule.repository}):", ", ".join(counts))


def _verdict(rule: Rule, commit: str) -> str:
    judged = rule.check.get("judged", {})
    return next((verdict for verdict in judged if commit[:10] in judged[verdict]), "unjudged")


def shell_calls(root: Path, commit: str) -> set[str]:
    """Return the distinct commands that agents gave their Bash tool, in a branch of transcripts."""
    listed = re.findall(r"blob (\w+) +\d+\t.*\.jsonl", git(root, "ls-tree", "-rl", commit))
    commands = set()
    for blob in set(listed):
        for line in git(root, "cat-file", "blob", blob).split("\n"):
            if re.search(r'"name": ?"Bash"', line):
                try:
                    blocks = json.loads(line)["message"]["content"]
                    calls = (each["input"] for each in blocks if each.get("name") == "Bash")
                    commands.update(call["command"] for call in calls)
                except (ValueError, KeyError, AttributeError):
                    continue  # Progress records, and lines that redaction broke.
    return commands


def transcripts(folder: Path, rules: list[Rule], show: bool) -> None:
    """Every command is matched in this process. The hook gets each match, and one in 50 besides."""
    repository, commit = _TRANSCRIPTS
    commands = sorted(shell_calls(clone_of(folder, repository), commit))
    moved = [rule._replace(repository=repository) for rule in rules if rule.label == "command"]
    for project, own in projects(folder, moved):
        forbidden = [words for rule in own for words in rule.check["flags"][1::2]]
        matched = {command for command in commands if ShellLine(command).first_run(forbidden)}
        asked = matched | {*commands[::50]}
        refused = sorted(filter(project.refuses, asked))
        print(*(f"  {command[:300]!r}\n" for command in refused), sep="", end="")
        print(f"{len(own)} rules match {len(matched)} of {len(commands)} commands")
        print(f"the hook refuses {len(refused)} of the {len(asked)} that it is given")


def main() -> None:
    modes = {mode.__name__: mode for mode in (draw, planted, history, transcripts)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=modes)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", metavar="N")
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--revised", action="store_true")
    args = parser.parse_args()
    rules = [r for r in labelled_rules(args.revised) if not args.only or r.number in args.only]
    modes[args.mode](args.folder, rules, args.show)


if __name__ == "__main__":
    main()
