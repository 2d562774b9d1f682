"""Selection of the folders that become components."""

from collections import Counter, defaultdict
from posixpath import basename, dirname

from greplica_git.text.paths import upwards

# Each folder in one of these is a package, however small.
_WORKSPACES = frozenset(("apps", "crates", "libs", "packages"))
# Folders that only say where the code is kept, and add nothing to a name.
WRAPPERS = _WORKSPACES | {"com", "java", "kotlin", "lib", "main", "org", "scala", "sources", "src"}
_MAX_SMALL_REPO_FILES = 40  # Source files. Up to here, a folder with one file is a module.
_MIN_FOLDER_WEIGHT = 6  # Files plus changes to them.
_MAX_NON_PRODUCT_FOLDERS = 12


def module_folders(code: list[str], activity: Counter[str], most: int) -> set[str]:
    """Return the largest and busiest code folders, except those that merely lead to another."""
    size: Counter[str] = Counter()
    weight: Counter[str] = Counter()
    children = defaultdict(set)
    for path in code:
        child = path
        for folder in upwards(dirname(path)):
            size[folder] += 1
            weight[folder] += 1 + activity[path]
            children[folder].add(child)
            child = folder

    def is_module(folder: str) -> bool:
        outer = basename(dirname(folder))
        inner = [child for child in children[folder] if child in size]
        has_files = len(inner) < len(children[folder])
        if _is_wrapper(folder):
            # `crates` is no module, and `crates/cli/src` is the module `crates/cli`.
            return has_files and (not outer or _is_wrapper(outer))
        if outer in _WORKSPACES:
            return True
        if not has_files and len(inner) == 1 and not _is_wrapper(inner[0]):
            return False
        is_substantial = size[folder] > 1 and weight[folder] >= _MIN_FOLDER_WEIGHT
        return is_substantial or not outer or len(code) <= _MAX_SMALL_REPO_FILES

    # A folder weighs at least as much as any inside it, so the cut takes inner ones first.
    return set(sorted(filter(is_module, size), key=lambda f: (-weight[f], f))[:most])


def non_product_folders(files: list[str], code: list[str]) -> set[str]:
    """Return the top-level folders with no product code, such as tests, docs and samples."""
    with_code = {path.partition("/")[0] for path in code}
    size = Counter(path.partition("/")[0] for path in files if "/" in path)
    others = [top for top in size if top not in with_code and not top.startswith(".")]
    return set(sorted(others, key=lambda top: (-size[top], top))[:_MAX_NON_PRODUCT_FOLDERS])


def _is_wrapper(folder: str) -> bool:
    return basename(folder).lower() in WRAPPERS
