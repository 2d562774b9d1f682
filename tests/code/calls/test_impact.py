"""`graph impact`, and what `git risk` takes from the code graph."""

import asyncio

import pytest
from mcp import Client

from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.frontends.mcp_server import build
from tests.repos import claim, proposal

FILES = {
    "shop/prices.py": "RATE = 2\n\ndef total(items):\n    return sum(items) * RATE\n\n"
    "def label():\n    return 'Total'\n",
    "shop/cart.py": "from shop.prices import total\n\nclass Cart:\n    def pay(self):\n"
    "        return total([1]) + total([2])\n\n    def clear(self):\n        pass\n",
    "shop/web.py": "from shop.cart import Cart\n\ndef checkout():\n    Cart().pay()\n\n"
    "def retry(order):\n    order.pay()\n\nROUTES = [checkout]\n",
    "tests/test_shop.py": "from shop import prices, web\n\ndef test_caption():\n"
    "    prices.label()\n\ndef test_buying():\n    web.checkout()\n\n"
    "class TestSums:\n    def test_adding(self):\n        prices.total([])\n",
    "README.md": "# Shop\n",
}
TOTAL = "shop/prices.py#total"


@pytest.fixture(autouse=True)
def shop(repo):
    repo.commit("Start", FILES)


def sites(found):
    return [(c["file"], c["line"], c["symbol"], c["sure"]) for c in found["callers"]]


def named(found):
    return [test["symbol"] for test in found["tests"]]


def test_a_function_has_a_caller_for_each_site_and_its_tests_nearest_first(cli):
    found = cli("graph", "impact", TOTAL, "--json").json
    assert sites(found) == [
        *[("shop/cart.py", 5, "Cart.pay", True)] * 2,
        ("tests/test_shop.py", 11, "TestSums.test_adding", True),
    ]
    assert found["dependents"] == ["shop/cart.py", "tests/test_shop.py"]
    assert found["tests"] == [
        {"file": "tests/test_shop.py", "symbol": "TestSums.test_adding"},
        {"file": "tests/test_shop.py", "symbol": "test_buying"},
    ]
    text = cli("graph", "impact", TOTAL).out
    assert "- `shop/cart.py:5` in `Cart.pay`\n" in text and "Not seen: " in text


def test_a_match_by_name_is_never_sure_and_is_shown_apart(memory):
    found = memory.impact("shop/cart.py#pay")
    assert sites(found) == [
        ("shop/web.py", 4, "checkout", True),
        ("shop/web.py", 7, "retry", False),
    ]
    before, _, after = found["markdown"].partition("## Matched by name alone")
    assert "`checkout`" in before and "`retry`" in after and "`retry`" not in before


def test_depth_follows_callers_and_dependents(memory):
    found = memory.impact(TOTAL, depth=2)
    further = [(c["symbol"], c["to"]["symbol"]) for c in found["callers"] if c["depth"] == 2]
    assert further == [("checkout", "Cart.pay"), ("retry", "Cart.pay")]
    assert found["dependents"] == ["shop/cart.py", "tests/test_shop.py", "shop/web.py"]
    assert [use["symbol"] for use in memory.impact(TOTAL, depth=10**9)["uses"]] == ["ROUTES"]


def test_a_file_a_class_a_folder_a_line_and_a_constant(repo, memory, cli):
    def called(target):
        return [(c["line"], c["to"]["symbol"]) for c in memory.impact(target)["callers"]]

    assert called("shop/prices.py") == [(5, "total"), (5, "total"), (4, "label"), (11, "total")]
    assert called("shop/cart.py#Cart") == [(4, "Cart"), (4, "Cart.pay"), (7, "Cart.pay")]
    assert called("shop") == [(4, "label"), (7, "checkout"), (11, "total")]
    assert memory.impact("shop/prices.py:4") == memory.impact(TOTAL)
    constant = memory.impact("shop/prices.py#RATE")
    assert [use["symbol"] for use in constant["uses"]] == ["total"]
    assert named(constant)[0] == "TestSums.test_adding"
    inside = cli("graph", "impact", "prices.py#total", "--json", cwd=repo.root / "shop")
    assert inside.json == memory.impact(TOTAL)
    repo.write({"wide.py": FILES["shop/web.py"].encode("utf-16")})
    assert [memory.impact(path)["coverage"] for path in ("README.md", "wide.py")] == ["none"] * 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["shop/prices.py#totl"], "did you mean total?"),
        (["shop/price.py"], "did you mean shop/prices.py?"),
        (["shop#total"], "is a directory"),
        (["../x.py"], "is not a path in"),
        ([TOTAL, "--depth", "0"], "above 0"),
    ],
)
def test_a_bad_target_gets_one_line(cli, words, cause):
    status, out, err = cli("graph", "impact", *words)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_it_is_right_for_edited_new_deleted_and_ignored_files(repo, memory):
    memory.ingest()
    call = "from shop.prices import total\ntotal([])\n"
    repo.git("update-index", "--assume-unchanged", "shop/cart.py")
    repo.edit("shop/cart.py", "total([1]) + ", "\\\n            ")
    repo.write({"new é.py": call, "tests/test_shop.py": None, "vendor/a.py": call})
    repo.write({".gitignore": "ignored.py\n", "ignored.py": call})
    expected = [("new é.py", 2, None, True), ("shop/cart.py", 6, "Cart.pay", True)]
    assert sites(memory.impact(TOTAL)) == expected
    repo.git("update-index", "--no-assume-unchanged", "shop/cart.py")
    repo.git("stash", "-aq")
    assert len(memory.impact(TOTAL)["callers"]) == 3


def test_a_function_that_was_just_renamed_shows_who_still_calls_it(repo, memory):
    repo.edit("shop/prices.py", "def total", "def amount")
    found = memory.impact(TOTAL)
    assert found["gone"] and [(c["line"], c["sure"]) for c in found["callers"]] == [
        *[(5, False)] * 2,
        (11, False),
    ]


def test_each_worktree_gets_its_own_answer(repo, memory, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "side")
    linked.commit("Drop the tests", {"tests/test_shop.py": None})
    for _ in range(2):
        assert Memory(linked.root).impact(TOTAL)["dependents"] == ["shop/cart.py"]
        assert len(memory.impact(TOTAL)["dependents"]) == 2


def test_a_sparse_checkout_has_the_callers_that_it_leaves_out(repo, memory):
    repo.git("sparse-checkout", "set", "shop")
    assert named(memory.impact(TOTAL)) == ["TestSums.test_adding", "test_buying"]


@pytest.mark.parametrize("files", [0, 70], ids=["in process", "in a second process"])
def test_an_ingest_builds_it_and_only_an_edited_file_is_parsed_again(
    repo, memory, monkeypatch, files
):
    repo.commit("More", {f"more/m{n}.py": f"import shop.web\nN = {n}\n" for n in range(files)})
    memory.ingest()
    parsed, parse = [], syntax.parse
    monkeypatch.setattr(syntax, "parse", lambda *a, **k: parsed.append(a[0]) or parse(*a, **k))
    repo.edit("shop/cart.py", "def pay", "def settle")
    assert memory.impact("shop/cart.py#settle")["callers"] == []
    assert len(memory.impact("shop/web.py")["dependents"]) == files + 1
    assert parsed == ["shop/cart.py"]


@pytest.mark.parametrize("name", ["code.sqlite", "code.stamp", "links.sqlite"])
def test_a_damaged_file_is_made_again(repo, memory, name):
    before = memory.impact(TOTAL)
    (repo.store / name).write_bytes(b"damaged" * 999)
    repo.write({"shop/more.py": "x = 1\n"})
    assert memory.impact(TOTAL) == before
    memory.rebuild()
    assert memory.impact(TOTAL) == before


def test_tests_come_also_from_fixes_and_from_changing_together(repo, memory):
    suite = "test {a blank caption} {\n    run caption\n}\ntest {other} {\n    run other\n}\n"
    repo.commit("Add a suite", {"tests/cli.tcl": suite[suite.index("test {other") :]})
    repo.edit(
        "shop/prices.py",
        "    return 'Total'",
        "    if not RATE:\n        return ''\n    return 'Total'",
    )
    repo.commit("fix: do not crash on a blank caption", {"tests/cli.tcl": suite})
    for n in range(2):
        repo.edit("shop/prices.py", "RATE = ", "RATE = 1 + ")
        repo.commit(
            "Raise the rate", {"tests/test_rates.sh": f"check {n}\n", "tests/a.json": f"{n}"}
        )
    memory.ingest()
    found = memory.impact("shop/prices.py#label")
    assert dict(zip(named(found), (r[0] for r in found["test_reasons"]), strict=True)) == {
        "test_caption": "calls",
        "a blank caption": "fix",
        None: "changes_with",
    }
    assert found["tests"][-1]["file"] == "tests/test_rates.sh"


def test_claims_on_the_code_its_callers_dependents_and_tests(repo, memory):
    anchors = {
        "own": TOTAL,
        "caller": "shop/cart.py#pay",
        "file": "shop/cart.py",
        "test": "tests/test_shop.py#test_buying",
        "unrelated": "shop/cart.py#clear",
    }
    memory.apply(proposal(*(claim(id, anchor) for id, anchor in anchors.items())))
    repo.edit("shop/cart.py", "[1]", "[3]")
    found = memory.impact(TOTAL)
    assert {c["id"]: (c["on"], c["stale"]) for c in found["claims"]} == {
        "own": ("target", False),
        "caller": ("caller", True),
        "file": ("caller", True),
        "test": ("test", False),
    }
    assert "The text of caller." in found["markdown"]


def test_risk_names_tests_dependents_and_claims_worth_a_look(repo, memory, cli):
    for n in range(6):
        repo.edit("shop/prices.py", "'Total", f"'Total{n}")
        repo.commit("Reword the caption")
    memory.ingest()
    anchors = {"own": TOTAL, "caller": "shop/cart.py#pay", "far": "shop/web.py#checkout"}
    memory.apply(proposal(*(claim(id, anchor) for id, anchor in anchors.items())))
    repo.edit("shop/prices.py", "    return sum", "    # Only a comment.\n    return sum")
    assert memory.risk()["worth_a_look"] == []
    repo.edit("shop/prices.py", "sum(items)", "sum(items, 1)")
    report = memory.risk()
    assert named(report) == ["TestSums.test_adding", "test_buying"]
    assert [(h["file"], h["dependents"]) for h in report["hotspots"]] == [("shop/prices.py", 2)]
    assert [c["claim_id"] for c in report["stale_claims"]] == ["own"]
    assert [(c["claim_id"], c["calls"]["symbol"]) for c in report["worth_a_look"]] == [
        ("caller", "total")
    ]
    assert "caller (Cart.pay calls total)" in cli("git", "risk").out
    assert [finding["claim_id"] for finding in memory.audit()["stale"]] == ["own"]


def test_risk_of_a_range_reads_that_ranges_code(repo, memory):
    repo.git("switch", "-qc", "side")
    repo.edit("shop/prices.py", "'Total'", "'Sum'")
    repo.commit("Reword", {"tests/test_new.py": "def test_new():\n    pass\n"})
    repo.commit("Explain", {"README.md": "# A shop\n"})
    assert memory.risk("HEAD")["tests"] == []
    repo.git("switch", "-q", "main")
    assert named(memory.risk("main..side")) == ["test_new", "test_caption"]


def test_the_mcp_tools(memory):
    async def work():
        async with Client(build(memory.root)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert "changes_with" in tools["query"].description
            return [
                await client.call_tool("impact", {"target": TOTAL, "depth": 2}),
                await client.call_tool("query", {"cypher": "UNWIND range(1, 150) AS n RETURN n"}),
                await client.call_tool("query", {"cypher": "MATCH (n) DELETE n"}),
            ]

    impact, rows, refused = asyncio.run(work())
    assert impact.content[0].text == memory.impact(TOTAL, depth=2)["markdown"]
    assert rows.content[0].text.endswith('[100]], "rows_left_out": 50}')
    assert refused.is_error and "only reads" in refused.content[0].text


def test_it_loads_neither_the_graphs_engine_nor_pydantic(repo, process):
    done = process("graph", "impact", TOTAL, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "sqlite3" in loaded and loaded.isdisjoint({"kuzu", "ladybug", "pydantic"})


def test_a_file_of_very_many_calls_keeps_each_caller(repo, memory):
    body = "    step()\n" * 5001
    repo.commit("Start", {"a.py": f"def step(): ...\ndef one():\n{body}def two():\n{body}"})
    callers = memory.impact("a.py#step")["callers"]
    assert [(each["symbol"], each["line"]) for each in callers] == [("one", 3), ("two", 5005)]
