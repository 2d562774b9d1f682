"""The shell commands that run some tests with a project's own runner."""

import json
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from posixpath import dirname, join, relpath

from greplica_git.code.calls.file_kinds import family_of
from greplica_git.code.tree import Tree
from greplica_git.schema.results import Place
from greplica_git.text.paths import upwards

_MAX_TESTS = 8
_MANIFESTS = {"go": "go.mod", "rust": "Cargo.toml", "script": "package.json"}
# By a word in `package.json`, the first that it has.
_SCRIPT_RUNNERS = {
    "vitest": "npx vitest run",
    "jest": "npx jest",
    "ava": "npx ava",
    "mocha": "npx mocha",
    "node --test": "node --test",
}


def commands_for(tree: Tree, tests: list[Place]) -> list[str]:
    """Return a command for each project that has some of the best tests, to run from the root."""
    groups: dict[tuple[str, str], list[Place]] = {}
    for test in tests[:_MAX_TESTS]:
        if (family := family_of(test["file"]) or "") in _RUNNERS:
            folder = _project_of(tree, test["file"], family)
            inner: Place = {**test, "file": relpath(test["file"], folder or ".")}
            groups.setdefault((family, folder), []).append(inner)
    found = []
    for (family, folder), own in groups.items():
        if words := _RUNNERS[family](tree, folder, own):
            found.append(
                f"(cd {shlex.quote(_as_path(folder))} && {shlex.join(words)})"
                if folder
                else shlex.join(words)
            )
    return found


def _project_of(tree: Tree, path: str, family: str) -> str:
    """Return the nearest folder with a manifest, which for a script must name a runner."""
    for folder in upwards(dirname(path)) if family in _MANIFESTS else ():
        if tree.version(join(folder, _MANIFESTS[family])) and (
            family != "script" or _script_runner(tree, folder)
        ):
            return folder
    return ""


def _pytest(tree: Tree, folder: str, tests: list[Place]) -> list[str]:
    whole = {test["file"] for test in tests if not test["symbol"]}
    ids = (
        "::".join([_as_path(file), *(() if file in whole else (test["symbol"] or "").split("."))])
        for test in tests
        if (file := test["file"])
    )
    return ["python", "-m", "pytest", *dict.fromkeys(ids)]


def _go(tree: Tree, folder: str, tests: list[Place]) -> list[str]:
    packages = dict.fromkeys(f"./{dirname(test['file'])}" for test in tests)
    names = [test["symbol"] or "" for test in tests]
    is_named = all(re.fullmatch(r"(?:Test|Example|Fuzz)\w*", name) for name in names)
    return [
        "go",
        "test",
        *packages,
        *(["-run", f"^({'|'.join(dict.fromkeys(names))})$"] if is_named else []),
    ]


def _cargo(tree: Tree, folder: str, tests: list[Place]) -> list[str]:
    names = [(test["symbol"] or "").rpartition(".")[2] for test in tests]
    return [
        "cargo",
        "test",
        *(["--", *dict.fromkeys(names)] if all(map(str.isidentifier, names)) else []),
    ]


def _script(tree: Tree, folder: str, tests: list[Place]) -> list[str]:
    runner = _script_runner(tree, folder)
    return [*runner.split(), *_files(tests)] if runner else []


def _script_runner(tree: Tree, folder: str) -> str:
    with suppress(ValueError, AttributeError, TypeError):
        manifest = json.loads(tree.read(join(folder, "package.json")) or b"{}")
        scripts = [
            str(line) for name, line in manifest.get("scripts", {}).items() if "test" in name
        ]
        for text in (" ".join(scripts), " ".join(manifest.get("devDependencies", ()))):
            for word, command in _SCRIPT_RUNNERS.items():
                if re.search(rf"(?<![\w@/-]){word}(?![\w-])", text):
                    return command
    return ""


def _files(tests: Iterable[Place]) -> Iterable[str]:
    return dict.fromkeys(_as_path(test["file"]) for test in tests)


def _as_path(path: str) -> str:
    """Return a path that no program takes for an option."""
    return f"./{path}" if path.startswith(("-", "@")) else path


_RUNNERS: dict[str, Callable[[Tree, str, list[Place]], list[str]]] = {
    "python": _pytest,
    "go": _go,
    "rust": _cargo,
    "script": _script,
}
