"""Mining history."""

from greplica_git.memory.base import Base


class Ingest(Base):
    pass
