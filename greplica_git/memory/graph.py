"""Proposals, and the graph that they build."""

from greplica_git.memory.base import Base


class Graph(Base):
    pass
