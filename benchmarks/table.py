"""Running a benchmark on several repositories, with a row for each and one for the mean."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean


def run(about: str | None, columns: Sequence[str], measure: Callable[[Path], list[float]]) -> None:
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    repositories = parser.parse_args().repositories
    width = max(8, *map(len, columns))

    def show(name: str, figures: list[float]) -> None:
        print(f"{name:<14}", *(f"{figure:>{width}.3f}" for figure in figures), flush=True)

    print(" " * 14, *(column.rjust(width) for column in columns))
    rows = []
    for repository in repositories:
        rows.append(measure(repository))
        show(repository.resolve().name, rows[-1])
    show("mean", [mean(column) for column in zip(*rows, strict=True)])
