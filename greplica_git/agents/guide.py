"""Putting the guide where each agent reads it, and where none reads it twice."""

from collections.abc import Collection
from pathlib import Path

from greplica_git.agents.edits import Edits
from greplica_git.agents.products import CLAUDE, CODEX, CURSOR, PROGRAM, Product
from greplica_git.text.blocks import Block, imports_agents_file

BLOCK = Block("greplica-git-guide")
CURSOR_RULE = f".cursor/rules/{PROGRAM}.mdc"
_CURSOR_HEAD = "---\ndescription: How to use this repository's memory\nalwaysApply: true\n---\n\n"


def text() -> str:
    return Path(__file__).with_name("guide.md").read_text(encoding="utf-8")


def cursor_has_it(root: Path) -> bool:
    return (root / CURSOR_RULE).exists() or _has_guide(Edits(root), root / "AGENTS.md")


def place(edits: Edits, installed: Collection[Product]) -> None:
    """Make the instruction files right for exactly these agents."""
    if edits.root:
        _in_project(edits, edits.root, installed)
    else:
        # Cursor has no file of user rules. Its session hook carries the guide.
        _set(edits, CLAUDE.home() / "CLAUDE.md", text() if CLAUDE in installed else "")
        _for_codex(edits, CODEX.home(), CODEX in installed)


def _in_project(edits: Edits, root: Path, installed: Collection[Product]) -> None:
    agents, claude = root / "AGENTS.md", root / "CLAUDE.md"
    _for_codex(edits, root, CODEX in installed)
    if agents.resolve() == claude.resolve():
        if CLAUDE in installed:
            _set(edits, agents, text())
    else:
        _set(edits, claude, _for_claude(edits, agents, claude) if CLAUDE in installed else "")
    # Cursor reads AGENTS.md too.
    own_rule = CURSOR in installed and not _has_guide(edits, agents)
    edits.write(root / CURSOR_RULE, (_CURSOR_HEAD + text()).encode() if own_rule else b"", "guide")


def _for_codex(edits: Edits, folder: Path, wanted: bool) -> None:
    override = folder / "AGENTS.override.md"  # It hides AGENTS.md.
    hidden = bool(edits.read(override).strip())
    _set(edits, override, text() if wanted and hidden else "")
    _set(edits, folder / "AGENTS.md", text() if wanted and not hidden else "")


def _for_claude(edits: Edits, agents: Path, claude: Path) -> str:
    whole = edits.read(claude)
    users = BLOCK.remove(whole, edits.name(claude))
    # A CLAUDE.md that we start would hide AGENTS.md from Claude Code, unless it imports it.
    ours_to_import = not imports_agents_file(users) and (not users or imports_agents_file(whole))
    parts = ["@AGENTS.md"] if ours_to_import and edits.read(agents) else []
    if not ((parts or imports_agents_file(users)) and _has_guide(edits, agents)):
        parts.append(text())
    return "\n\n".join(parts)


def _has_guide(edits: Edits, path: Path) -> bool:
    return BLOCK.span(edits.read(path), edits.name(path)) is not None


def _set(edits: Edits, path: Path, body: str) -> None:
    """An empty body takes the block out."""
    data, name = edits.read(path), edits.name(path)
    edits.write(path, BLOCK.put(data, body, name) if body else BLOCK.remove(data, name), "guide")
