"""How much of their vocabulary files share. Code that uses the same rare names changes together."""

import math
import string
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_READ = 400_000  # Bytes of each file.
_NAME = (string.ascii_letters + string.digits + "_").encode()
_SEPARATORS = bytes(byte if byte in _NAME else ord(" ") for byte in range(256))


class Words(NamedTuple):
    used: set[bytes]
    defined: set[bytes]

    @classmethod
    def of(cls, sources: Iterable[bytes | None], symbols: Iterable[str]) -> "Words":
        words = {
            w for data in sources for w in (data or b"")[:_READ].translate(_SEPARATORS).split()
        }
        return cls(
            {word for word in words if len(word) > 2 and not word[:1].isdigit()},
            {name.rpartition(".")[2].encode(errors="replace") for name in symbols},
        )


class Likeness(NamedTuple):
    cosine: float
    calls: float  # How much each uses what the other defines, on a log scale.
    shared: int  # Names that the two have, and most of the others have not.


def likeness(own: Words, others: dict[str, Words]) -> dict[str, Likeness]:
    """Each of the others against `own`, with a name weighted by its rarity among them all."""
    uses, definitions = Counter(own.used), Counter(own.defined)
    for words in others.values():
        uses.update(words.used)
        definitions.update(words.defined)
    total = len(others) + 1
    # A name that only one file has can be shared with none, and would only dilute that file.
    weight = {name: math.log(total / n) ** 2 for name, n in uses.items() if n > 1}

    def mass(names: set[bytes]) -> float:
        return math.fsum(map(weight.__getitem__, names & weight.keys()))

    def calls(user: Words, owner: Words) -> float:
        names = user.used & owner.defined - user.defined
        return math.log1p(math.fsum(definitions[n] ** -2 * uses[n] ** -0.5 for n in names))

    own_mass = mass(own.used)
    found = {}
    for path, words in others.items():
        both = own.used & words.used
        found[path] = Likeness(
            mass(both) / (math.sqrt(own_mass * mass(words.used)) or 1),
            calls(own, words) + calls(words, own),
            sum(2 * uses[name] <= total for name in both),
        )
    return found
