"""Auditing and repairing claims."""

from greplica_git.memory.base import Base


class Anchors(Base):
    pass
