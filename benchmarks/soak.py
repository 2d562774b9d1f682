"""The long versions of the tests that nothing is lost: the models, 200 kills, and the crowd.

python -m benchmarks.soak
"""

import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "tests"

if __name__ == "__main__":
    files = [str(FOLDER / "store" / f"test_{name}.py") for name in ("model", "kills", "crowd")]
    files.append(str(FOLDER / "teams" / "test_model.py"))
    sys.exit(pytest.main(["-q", "-s", "--soak", *files, *sys.argv[1:]]))
