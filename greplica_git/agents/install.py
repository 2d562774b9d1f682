"""`hook install` and `hook uninstall`. A `folder` of None means the user's own settings."""

import copy
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_state_path

from greplica_git.agents import guide, settings
from greplica_git.agents.edits import Edits, Receipt
from greplica_git.agents.products import PRODUCTS, PROGRAM, Product
from greplica_git.errors import GreplicaError
from greplica_git.git.repo import Repo
from greplica_git.schema.results import SetUp


def install(folder: Path | None, names: Collection[str] = ()) -> SetUp:
    repo = Repo.find(folder) if folder else None
    products = [PRODUCTS[name] for name in dict.fromkeys(names or PRODUCTS)]
    edits, receipt = Edits(repo.root if repo else None), _receipt(repo)
    others = _others(edits, products)
    for product in products:
        hooks_file, mcp_file = files(edits, product)
        edits.settings(hooks_file, "hooks", partial(settings.add_hooks, product=product))
        edits.settings(mcp_file, "MCP server", partial(settings.add_server, product=product))
    guide.place(edits, [*others, *products])
    undone = copy.deepcopy(edits)
    _remove(undone, products, others)
    for path, original in edits.before.items():
        if original is None or original == edits.after[path]:
            continue
        if PROGRAM.encode() not in original:  # Else an earlier install changed it first.
            receipt.note(path, original, undone.after[path])
    receipt.save()
    return {"agents": [product.name for product in products], "changes": edits.commit()}


def uninstall(folder: Path | None, names: Collection[str] = ()) -> SetUp:
    repo = Repo.find(folder) if folder else None
    products = [PRODUCTS[name] for name in dict.fromkeys(names or PRODUCTS)]
    edits, receipt = Edits(repo.root if repo else None), _receipt(repo)
    _remove(edits, products, _others(edits, products))
    for path, undone in edits.after.items():
        if undone != edits.before[path]:
            edits.after[path] = receipt.restore(path, undone)
    changes = edits.commit()
    receipt.save()
    return {"agents": [product.name for product in products], "changes": changes}


def files(edits: Edits, product: Product) -> tuple[Path, Path]:
    """The agent's hooks file and its MCP file."""
    if edits.root:
        return edits.root / product.folder / product.hooks_file, edits.root / product.mcp_file
    return product.home() / product.hooks_file, product.user_mcp_file()


def missing_parts(edits: Edits, product: Product) -> list[str] | None:
    """What a set-up lacks. None if there is nothing of ours at all."""
    hooks_file, mcp_file = files(edits, product)
    hooks = edits.parse(hooks_file, partial(settings.missing_hooks, product=product))
    missing = [f"the {hook.event} hook" for hook in hooks]
    if not edits.parse(mcp_file, partial(settings.has_server, product=product)):
        missing.append("the MCP server")
    return None if len(missing) > len(product.hooks) else missing


def _remove(edits: Edits, products: Collection[Product], others: list[Product]) -> None:
    for product in products:
        hooks_file, mcp_file = files(edits, product)
        edits.settings(hooks_file, "hooks", partial(settings.remove_hooks, product=product))
        edits.settings(mcp_file, "MCP server", partial(settings.remove_server, product=product))
    guide.place(edits, others)


def _others(edits: Edits, products: Collection[Product]) -> list[Product]:
    """The agents that are set up and were not asked about. They may share the guide."""
    found = []
    for product in PRODUCTS.values():
        with suppress(GreplicaError):
            if product not in products and missing_parts(edits, product) is not None:
                found.append(product)
    return found


def _receipt(repo: Repo | None) -> Receipt:
    folder = repo.git_dir if repo else user_state_path(PROGRAM, appauthor=False)
    return Receipt(folder / "greplica-install.json")
