"""Asking the memory."""

from greplica_git.memory.base import Base


class Retrieve(Base):
    pass
