"""The commands `model install` and `model remove`."""

from greplica_git.cli.command import Call
from greplica_git.schema.results import ModelChange
from greplica_git.semantic import model


def install(call: Call) -> None:
    """Fetch the model that lets context and recall search by meaning.

    It needs the extra greplica-git[semantic]. The download is 24 MB, from
    Hugging Face, and serves all your repositories. It is safe to repeat.

      greplica model install
    """
    call.emit(model.install(), _installed)


def remove(call: Call) -> None:
    """Delete the model, and search by words alone.

    Each repository keeps its vectors, in case the model comes back.

      greplica model remove
    """
    call.emit(model.remove(), _removed)


def _installed(result: ModelChange) -> str:
    if not result["changed"]:
        return "Already installed; nothing changed."
    return f"Installed {result['model']} in {result['folder']}. `context` and `recall` now use it."


def _removed(result: ModelChange) -> str:
    return f"Removed {result['folder']}." if result["changed"] else "Nothing to remove."
