"""Write public Rust and Java bug reports as SWE-bench's cases, for `benchmarks.reports`.

python -m benchmarks.report_cases REPO... --rust FILE --defects4j CLONE --libro CLONE > CASES

FILE is `RustForger/data/rb_all_bug_report.json` of GhabiX/Rust-SWE-Bench, whose ids end in the
number of the fixing pull request. The Java fixes are listed in rjust/defects4j, and their reports
are in coinse/libro. A case is kept if its fix changes one to three source files that were there.
"""

import argparse
import csv
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks.common import git
from greplica_git.text.paths import is_sample, is_source

MAX_FILES = 3
Fix = tuple[str, str, str]  # The case's id, its report, and the fixing commit.


def rust_fixes(repository: Path, reports: dict[str, str]) -> Iterator[Fix]:
    log = git(repository, "log", "--format=%H %s")
    merged = re.findall(
        r"(?m)^(\w+) (?:(?:Merge pull request|Auto merge of|Merge) |.*\()#(\d+)", log
    )
    commits = {number: commit for commit, number in merged}
    for id, report in reports.items():
        project, _, number = id.rpartition("-")
        if project.endswith(f"__{repository.name}") and number in commits:
            yield id, report, commits[number]


def java_fixes(repository: Path, defects4j: Path, libro: Path) -> Iterator[Fix]:
    project = repository.name.title().replace("-", "")
    with suppress(CalledProcessError):
        listed = git(defects4j, "show", f"HEAD:framework/projects/{project}/active-bugs.csv")
        for bug in csv.DictReader(listed.splitlines()):
            if "code.google.com" in bug["report.url"]:
                continue  # Its report is GitHub's issue of the same number, which is another.
            id = f"{project}-{bug['bug.id']}"
            with suppress(CalledProcessError):
                page = json.loads(git(libro, "show", f"HEAD:data/Defects4J/bug_report/{id}.json"))
                report = as_markdown(f"{page['title']}\n{page['description']}")
                yield id, report, bug["revision.id.fixed"]


def as_markdown(page: str) -> str:
    """A report as its writer typed it, from the HTML that GitHub made of it."""
    tag = r"""<(/?\w+)(?:"[^"]*"|'[^']*'|[^>"'])*>"""
    marks = {"pre": "\n```\n", "code": "`"}
    text = re.sub(tag, lambda found: marks.get(found[1].lstrip("/"), ""), page)
    return html.unescape(text.replace("```\n`", "```\n").replace("`\n```", "\n```"))


def cases(repository: Path, fixes: list[Fix]) -> Iterator[dict]:
    for id, report, commit in fixes:
        with suppress(CalledProcessError):  # The commit is not in this history.
            base = git(repository, "rev-parse", "--verify", f"{commit}^").strip()
            changed = git(repository, "diff", "--name-only", "--diff-filter=M", base, commit)
            files = [path for path in changed.split() if is_source(path) and not is_sample(path)]
            if 1 <= len(files) <= MAX_FILES:
                yield {
                    "instance_id": id,
                    "repo": f"/{repository.name}",
                    "base_commit": base,
                    "problem_statement": report,
                    "golden_patch": git(repository, "diff", base, commit, "--", *files),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--rust", type=Path, required=True, metavar="FILE")
    parser.add_argument("--defects4j", type=Path, required=True, metavar="CLONE")
    parser.add_argument("--libro", type=Path, required=True, metavar="CLONE")
    args = parser.parse_args()
    reports, found = json.loads(args.rust.read_text()), []
    for root in map(Path.resolve, args.repositories):
        fixes = [*rust_fixes(root, reports), *java_fixes(root, args.defects4j, args.libro)]
        found += cases(root, fixes)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
