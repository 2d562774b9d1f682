"""How much of their vocabulary files share. Code that uses the same rare names changes together."""

import math
import string
from collections import Counter
from typing import NamedTuple

_READ = 400_000  # Bytes of each file.
_NAME = (string.ascii_letters + string.digits + "_").encode()
_SEPARATORS = bytes(byte if byte in _NAME else ord(" ") for byte in range(256))


class Likeness(NamedTuple):
    cosine: float
    shared: int  # Names that the two have, and most of the others have not.


def vocabulary(data: bytes | None) -> set[bytes]:
    words = set((data or b"")[:_READ].translate(_SEPARATORS).split())
    return {word for word in words if len(word) > 2 and not word[:1].isdigit()}


def likeness(own: set[bytes], others: dict[str, set[bytes]]) -> dict[str, Likeness]:
    """Each of the others against `own`, with a name weighted by its rarity among them all."""
    uses = Counter(own)
    for names in others.values():
        uses.update(names)
    total = len(others) + 1
    # A name that only one file has can be shared with none, and would only dilute that file.
    weight = {name: math.log(total / n) ** 2 for name, n in uses.items() if n > 1}

    def mass(names: set[bytes]) -> float:
        return math.fsum(map(weight.__getitem__, names & weight.keys()))

    own_mass = mass(own)
    found = {}
    for path, names in others.items():
        both = own & names
        cosine = mass(both) / (math.sqrt(own_mass * mass(names)) or 1)
        found[path] = Likeness(cosine, sum(2 * uses[name] <= total for name in both))
    return found
