"""What jedi takes each call in the files on stdin to mean. See `benchmarks.callers`."""

import ast
import json
import sys
from pathlib import Path

import jedi

root = Path.cwd()
project = jedi.Project(root, added_sys_path=[str(root / "src")])
for file in sys.stdin.read().splitlines():
    source = (root / file).read_text("utf-8")
    lines = source.split("\n")
    for node in ast.walk(ast.parse(source)):
        callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        for callee in callees:
            if not isinstance(callee, ast.Name | ast.Attribute):
                continue
            line = callee.end_lineno
            column = len(lines[line - 1].encode()[: callee.end_col_offset].decode())
            # A script that has answered many questions gives up on later ones.
            script = jedi.Script(source, path=root / file, project=project)
            found = script.goto(line, column, follow_imports=True)
            if not all(each.type in ("function", "class") for each in found):
                found = script.infer(line, column)  # A variable, which may hold a function.
            meant = [[str(each.module_path), each.line, each.name] for each in found]
            name = callee.id if isinstance(callee, ast.Name) else callee.attr
            print(json.dumps([file, line, name, meant]))
