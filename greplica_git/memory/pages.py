"""What the HTML pages show."""

from greplica_git.memory.base import Base


class Pages(Base):
    pass
