"""The ways in which a test comes by a fixture of pytest's."""

import pytest

from tests.code.calls.samples import references

FIXTURE = "@pytest.fixture\ndef conn(): ...\n"
AUTOUSE = "@pytest.fixture(autouse=True)\ndef conn(): ...\n"
MARK = 'pytest.mark.usefixtures("other", "conn")'
PLAIN, TAKING = "def test_a(): ...\n", "def test_b(conn): ...\n"
METHOD = "    def test_b(self): ...\n"
OWN = "    @pytest.fixture({})\n    def conn(self): ...\n"

# What `conftest.py` has, what the test's file has besides `test_a`, and who uses which fixture.
WAYS = {
    "mark": (FIXTURE, f"@{MARK}\ndef test_b(): ...\n", {"test_b conftest.py#conn"}),
    "mark on an outer class": (
        FIXTURE,
        f"@{MARK}\nclass TestA:\n  class TestB:\n{METHOD}",
        {"TestA.TestB.test_b conftest.py#conn"},
    ),
    "pytestmark": (FIXTURE, f"pytestmark = {MARK}\n", {"test_a conftest.py#conn"}),
    "pytestmark of a class": (
        FIXTURE,
        f"class TestB:\n{METHOD}    pytestmark = [pytest.mark.slow, {MARK}]\n",
        {"TestB.test_b conftest.py#conn"},
    ),
    "autouse": ("", AUTOUSE, {"test_a test_a.py#conn"}),
    "autouse turned off": (AUTOUSE.replace("True", "False"), "", set()),
    "autouse in conftest.py": (AUTOUSE, "", {"None conftest.py#conn"}),
    "autouse in a class": (
        "",
        f"class TestB:\n{OWN.format('autouse=True')}{METHOD}",
        {"TestB.test_b test_a.py#TestB.conn"},
    ),
    "inherited": (
        "",
        f"class Base:\n{OWN.format('')}class TestB(Base):\n    def test_b(self, conn): ...\n",
        {"TestB.test_b test_a.py#Base.conn"},
    ),
    "renamed": ('@fixture(name="conn")\ndef make(): ...\n', TAKING, {"test_b conftest.py#make"}),
    "overridden": (
        FIXTURE,
        FIXTURE.replace("()", "(conn)") + TAKING,
        {"test_b test_a.py#conn", "conn conftest.py#conn"},
    ),
    "getfixturevalue": (
        FIXTURE,
        'def test_b(request):\n    request.getfixturevalue("conn")\n',
        {"test_b conftest.py#conn"},
    ),
    "pytest_plugins": ('pytest_plugins = ["plugin"]\n', TAKING, {"test_b plugin.py#conn"}),
    "star import": ("from plugin import *\n", TAKING, {"test_b plugin.py#conn"}),
    "no fixture": ("from plugin import *\n", "def test_b(helper): ...\n", set()),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_fixture_is_used_by_the_tests_that_pytest_gives_it_to(repo, memory, way):
    conftest, tests, expected = WAYS[way]
    files = {"conftest.py": conftest, "plugin.py": f"{FIXTURE}def helper(): ...\n"}
    repo.commit("Start", files | {"test_a.py": PLAIN + tests})
    uses = [(at, to) for at, _, to in references(memory)[0] if to.symbol != "Base"]
    assert {f"{at.symbol} {to.file}#{to.symbol}" for at, to in uses} == expected


def test_tests_of_a_function_include_those_whose_fixtures_call_it(repo, memory):
    conftest = "from db import connect\n@pytest.fixture(autouse=True)\ndef conn(): connect()\n"
    files = {"db.py": "def connect(): ...\n", "tests/live/conftest.py": conftest}
    repo.commit("Start", files | {"tests/live/test_a.py": PLAIN, "tests/test_b.py": PLAIN})
    assert memory.impact("db.py#connect")["tests"] == [
        {"file": "tests/live/test_a.py", "symbol": None}
    ]
