"""The public class. Each area's methods are in a module of their own, and import late."""

from greplica_git.memory.anchors import Anchors
from greplica_git.memory.graph import Graph
from greplica_git.memory.ingest import Ingest
from greplica_git.memory.pages import Pages
from greplica_git.memory.retrieve import Retrieve
from greplica_git.memory.review import Review
from greplica_git.memory.risk import Risk
from greplica_git.memory.sessions import Sessions


class Memory(Graph, Ingest, Anchors, Retrieve, Sessions, Review, Risk, Pages):
    """A repository's memory. A method returns what its command prints with `--json`."""
