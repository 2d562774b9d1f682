"""The imports, call sites and definitions that are extracted from one source file.

Each file is read alone, so the result can be cached by blob. A reference that depends on other
files is stored as a *route*: a postfix expression of space-separated words, which `RouteResolver`
evaluates on a stack once all files are known.

| Word | Leaves on the stack |
|---|---|
| `?`, `!` | Something unknown; something from outside the repository |
| `#Name`, `$name` | A definition in this file; a name that nothing in the file binds |
| `@spec` | The module of an import |
| `%name`, `%^name`, `%` | A pytest fixture; the one that it overrides; other files' autouse ones |
| `.name`, `(`, `[`, `=2` | The top's member, result, element, or third part |
| `:`, `^`, `&` | An instance of the top; an instance of its bases; its class |
| `~` | The value that `with` binds for the top |
| `*`, `>`, `,2` | A container of the top; a function that returns it; a tuple of the top two |
| `*.` | A container of the top whose elements are its members, as a `Record`'s are |
| `+`, `/` | Either of the top two; the first of them that is known |
| `<id` | The result of the route of that name in the file's `names`. It keeps routes short |

So after `import { Pool } from './pool'`, `new Pool().take` is `@./pool .Pool ( .take`.
"""

import json
from typing import Any, Literal, NamedTuple

# Raise this with any change to what is read from a file, or to what it resolves to.
LINKS_VERSION = 14
UNKNOWN, OUTSIDE = "?", "!"
# Keys of a Python file's `stars`: its automatic fixtures, and the modules in `pytest_plugins`.
AUTOUSE, PLUGINS = "%autouse", "%plugins"
MODULE_EXPORTS = "="  # In a script's `names`, what `module.exports` is set to.

# Languages that can call each other are one family. The rest are matched by name alone.
RESOLVED_FAMILIES = {
    "python": "python",
    "notebook": "python",
    "javascript": "script",
    "typescript": "script",
    "tsx": "script",
    "vue": "script",
    "svelte": "script",
    "go": "go",
    "rust": "rust",
    "java": "jvm",
    "kotlin": "jvm",
    "c": "c",
    "cpp": "c",
}
# Languages whose imports are resolved, but whose calls are matched by name.
IMPORTS_ONLY = ("dart", "elixir", "zig", "terraform")
_NAMES_ONLY = ("csharp", "ruby", "php", "swift", "scala", "lua", "bash")
FAMILIES = RESOLVED_FAMILIES | {name: name for name in (*_NAMES_ONLY, *IMPORTS_ONLY)}

# A `method` is called on something, as in `a.b()`. A `use` names code without calling it.
# An `import` is no link: it only tells where a name is asked for.
SiteKind = Literal["call", "method", "use", "override", "import"]


class RoutedDef(NamedTuple):
    """A symbol, or a non-symbol member such as `self.x`. Every field but `kind` is a route."""

    kind: str
    value: str = ""  # What it holds, or is another name for.
    returns: str = ""
    bases: str = ""
    receiver: str = ""  # The type that it is a method of, if it is written outside that type.


class ReferenceSite(NamedTuple):
    """A place in a file that calls, mentions or overrides something, with the target's route."""

    line: int
    column: int
    kind: SiteKind
    name: str
    route: str
    symbol: str | None  # The enclosing symbol.
    test: str | None


class FileInterface(NamedTuple):
    """The definitions, exports and wildcard imports of a file: all that others can depend on."""

    package: str
    defs: dict[str, RoutedDef]  # By qualified name. One with a `~` in it has no name in the source.
    names: dict[str, str]  # Routes of the other names that it provides: exports and re-exports.
    stars: dict[str, list[str]]  # Routes of wildcard imports, by inner module or "".


EMPTY_INTERFACE = FileInterface("", {}, {}, {})


class FileLinks(NamedTuple):
    """Everything that the code graph needs from one file, before resolution across files."""

    surface: FileInterface
    imports: list[str]
    sites: list[ReferenceSite]
    symbols: list[tuple[str, str, int, int]]  # With the kind, and the first and last line.
    tests: list[tuple[str, int, int]]  # With the first and last line.


def parse_links(text: str) -> FileLinks:
    surface, imports, rows, symbols, tests = json.loads(text)
    sites = [*map(ReferenceSite._make, rows)]
    return FileLinks(_make_interface(*surface), imports, sites, symbols, tests)


def parse_interface(text: str | None) -> FileInterface:
    return _make_interface(*json.loads(text)) if text else EMPTY_INTERFACE


def _make_interface(package: str, defs: dict[str, list[str]], *rest: Any) -> FileInterface:
    return FileInterface(package, {name: RoutedDef._make(row) for name, row in defs.items()}, *rest)
