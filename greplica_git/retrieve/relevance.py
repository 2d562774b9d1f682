"""Whether a query concerns this repository at all.

In a few claims, one shared word is telling. A long history has most everyday words somewhere, so
there most of the query's words must be known, and two of them must have been used together.
"""

from greplica_git.retrieve.query import Query
from greplica_git.store.index.search import Tables

_KNOWN_SHARE_OF_FEW, _KNOWN_SHARE_OF_MANY = 0.08, 0.52
_MOST_PAIRED = 10


def is_related(query: Query, tables: Tables, most_in_one: int) -> bool:
    """`most_in_one` is the number of telling words in the object that has most of them."""
    if most_in_one >= 3 + round(2 * tables.bulk):
        return True
    if any(table.count(name) for name in query.names for table in (tables.paths, tables.symbols)):
        return True
    familiarity = {word: _familiarity(word, tables) for word in query.telling}
    known = [word for word in query.telling if familiarity[word]]
    named = sum(1 for name in query.names if tables.objects.count(name))
    if len(known) == len(query.telling) <= 2:
        return bool(known)
    share = (sum(familiarity.values()) + named) / len(query.telling)
    needed = _KNOWN_SHARE_OF_FEW + (_KNOWN_SHARE_OF_MANY - _KNOWN_SHARE_OF_FEW) * tables.bulk
    if query.is_request:
        return share > needed * 0.6
    if share <= needed:
        return False
    if tables.bulk < 0.5 or named or len(known) == len(query.telling):
        return True
    return any(table.has_pair(known[:_MOST_PAIRED]) for table in (tables.objects, tables.commits))


def _familiarity(word: str, tables: Tables) -> float:
    """How far a word is one of this repository's own, from 0 to 1."""
    if tables.paths.count(word) or tables.symbols.count(word):
        return 1
    uses = tables.objects.count(word) + tables.commits.count(word)
    return uses / (uses + 0.5 + (tables.objects.size + tables.commits.size) / 2000)
