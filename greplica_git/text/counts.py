"""Formatting of counts with their nouns."""


def counted(number: int, one: str, many: str = "") -> str:
    """Format a number with its noun: `counted(1200, "fix", "fixes")` is "1,200 fixes"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def tally(**counts: int) -> str:
    """Format non-zero counts: `tally(claims=1, flows=0, edges=2)` is "1 claim, 2 edges"."""
    return ", ".join(counted(n, name[:-1]) for name, n in counts.items() if n) or "nothing"
