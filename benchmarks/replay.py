"""A claim on every Python function at one revision, audited at a later one, judged by `ast`.

python -m benchmarks.replay REPO OLD NEW [--show]

A function is unchanged if the later revision has one of its qualified name, in its file or newly
in another, with the same syntax tree apart from docstrings, and with the same values for the
constants of its file that it names.
"""

import argparse
import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import claims_on, git, scratch_clone, tracked
from greplica_git import Memory

Place = tuple[str, str]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Code(NamedTuple):
    trees: tuple[str, ...]
    constants: dict[str, list[str]]


class _Bare(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_docstring = isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
        return None if is_docstring else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(node.value)  # Without the `u` prefix.


def _scoped(node: ast.AST, owner: str = "", local: bool = False) -> Iterator[tuple[str, ast.AST]]:
    """Functions, and assignments outside them, under their qualified names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (*_FUNCTIONS, ast.ClassDef)):
            is_function = isinstance(child, _FUNCTIONS)
            if is_function:
                yield owner + child.name, child
            yield from _scoped(child, f"{owner}{child.name}.", is_function)
        elif isinstance(child, ast.Assign | ast.AnnAssign | ast.AugAssign) and not local:
            for target in child.targets if isinstance(child, ast.Assign) else [child.target]:
                for name in getattr(target, "elts", [target]):
                    if isinstance(name, ast.Name) and (not owner or name.id.isupper()):
                        yield name.id, child
        else:
            yield from _scoped(child, owner, local)


def _names_read(node: ast.AST) -> set[str]:
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    bound = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    bound |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
    members = {
        each.attr
        for each in ast.walk(node)
        if isinstance(each, ast.Attribute) and each.attr.isupper()
        if isinstance(each.value, ast.Name) and each.value.id in ("self", "cls")
    }
    return ({each.id for each in names} - bound) | members


def functions(root: Path) -> dict[Place, Code]:
    found = {}
    for file in tracked(root, ".py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = _Bare().visit(ast.parse((root / file).read_bytes()))
        except SyntaxError:
            continue
        defined, constants = defaultdict(list), defaultdict(list)
        for name, node in _scoped(module):
            (defined if isinstance(node, _FUNCTIONS) else constants)[name].append(node)
        for name, nodes in defined.items():
            read, waiting = {}, list(nodes)
            while waiting:
                for other in _names_read(waiting.pop()) & constants.keys() - read.keys():
                    read[other] = [ast.dump(node) for node in constants[other]]
                    waiting += constants[other]
            found[file, name] = Code(tuple(map(ast.dump, nodes)), read)
    return found


def is_unchanged(place: Place, old: dict[Place, Code], new: dict[Place, Code]) -> bool:
    if place in new:
        return old[place] == new[place]
    return any(at[1] == place[1] and at not in old and new[at] == old[place] for at in new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--show", action="store_true", help="list the wrong verdicts")
    args = parser.parse_args()
    later = git(args.repository, "rev-parse", f"{args.new}^{{commit}}").strip()
    with scratch_clone(args.repository, args.old) as root:
        old, memory = functions(root), Memory(root)
        memory.apply(claims_on(old))
        git(root, "reset", "-q", "--hard", later)
        new = functions(root)
        flagged = {(each["file"], each["symbol"]): each for each in memory.audit()["stale"]}
    unchanged = {place for place in old if is_unchanged(place, old, new)}
    changed = old.keys() - unchanged
    for label, wrong, among in (
        ("false alarms", unchanged & flagged.keys(), unchanged),
        ("misses", changed - flagged.keys(), changed),
    ):
        print(f"{label}: {len(wrong)} of {len(among)} ({len(wrong) / max(len(among), 1):.2%})")
        for place in sorted(wrong) if args.show else ():
            print("   ", "#".join(place), flagged.get(place, {}).get("reason", ""))


if __name__ == "__main__":
    main()
