"""A file's symbols, and fingerprints that follow their syntax.

Importing this package loads no parser: `parse` does, on the first file that needs one.
"""

from greplica_git.code.syntax.grammars import language_of, method
from greplica_git.code.syntax.names import Symbol, resolve
from greplica_git.code.syntax.parsed import (
    BETWEEN_PIECES,
    MAX_BYTES,
    Parsed,
    clean,
    excerpt,
    parse,
    split_fingerprint,
)

__all__ = [
    "BETWEEN_PIECES",
    "MAX_BYTES",
    "Parsed",
    "Symbol",
    "clean",
    "excerpt",
    "language_of",
    "method",
    "parse",
    "resolve",
    "split_fingerprint",
]
