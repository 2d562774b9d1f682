"""Change risk."""

from greplica_git.memory.base import Base


class Risk(Base):
    pass
