"""The commands `model install` and `model remove`."""

from greplica_git.frontend_memory import CommandMemory
from greplica_git.frontends.cli.command import Invocation
from greplica_git.schema.results import ModelChange


def install(call: Invocation) -> None:
    """Fetch the model that lets context and recall search by meaning.

    It needs the extra greplica-git[semantic]. The download is 24 MB, from
    Hugging Face, and serves all your repositories. It is safe to repeat.

      greplica model install
    """
    call.emit(CommandMemory.install_model(), _format_install)


def remove(call: Invocation) -> None:
    """Delete the model, and search by words alone.

    Each repository keeps its vectors, in case the model comes back.

      greplica model remove
    """
    call.emit(CommandMemory.remove_model(), _format_removal)


def _format_install(result: ModelChange) -> str:
    if not result["changed"]:
        return "Already installed; nothing changed."
    return f"Installed {result['model']} in {result['folder']}. `context` and `recall` now use it."


def _format_removal(result: ModelChange) -> str:
    return f"Removed {result['folder']}." if result["changed"] else "Nothing to remove."
