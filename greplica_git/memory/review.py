"""Ruling on decisions."""

from greplica_git.memory.base import Base


class Review(Base):
    pass
