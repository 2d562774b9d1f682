"""Mining agent transcripts."""

from greplica_git.memory.base import Base


class Sessions(Base):
    pass
