"""The code, documents and claims that still use what a change takes away."""

import pytest

from tests.repos import claim, proposal

MONEY = "def round_cents(amount, mode):\n    return round(amount, 2)\n"
CART = (
    "from money import round_cents\n\n\ndef total(items):\n    return round_cents(sum(items), 1)\n"
)
PROJECTS = {
    "python": {"money.py": MONEY, "cart.py": CART},
    "script": {
        "money.ts": "export function round_cents(amount: number, mode: number) {\n}\n",
        "index.ts": "export { round_cents } from './money'\n",
        "cart.ts": "import * as money from './money'\n\nconst total = money.round_cents(1, 2)\n",
    },
    "go": {
        "go.mod": "module shop\n",
        "money.go": "package shop\n\nfunc round_cents(a int) int {\n\treturn a\n}\n",
        "cart.go": "package shop\n\nfunc total() int {\n\treturn round_cents(1)\n}\n",
    },
    "rust": {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/money.rs": "pub fn round_cents(a: u8) -> u8 {\n    a\n}\n",
        "src/lib.rs": "mod money;\n\nfn total() -> u8 {\n    money::round_cents(1)\n}\n",
    },
    "java": {
        "Money.java": "class Money {\n    static void round_cents(int a) {\n    }\n}\n",
        "Cart.java": "class Cart {\n    void total() {\n        Money.round_cents(1);\n    }\n}\n",
    },
}


def found(memory, kind="broken_reference"):
    findings = memory.check()["findings"]
    return [f"{each['file']}:{each['line']}" for each in findings if each["kind"] == kind]


@pytest.fixture
def shop(repo, memory):
    repo.commit("Start", PROJECTS["python"])
    memory.ingest()


@pytest.mark.parametrize(
    ("language", "places"),
    [
        ("python", ["cart.py:1", "cart.py:5"]),
        ("script", ["cart.ts:3", "index.ts:1"]),
        ("go", ["cart.go:4"]),
        ("rust", ["src/lib.rs:4"]),
        ("java", ["Cart.java:3"]),
    ],
)
def test_a_rename_that_misses_its_users(repo, memory, language, places):
    repo.commit("Start", files := PROJECTS[language])
    renamed = {path: text.replace("round_cents", "to_cents") for path, text in files.items()}
    repo.write({path: text for path, text in renamed.items() if "money." in path.lower()})
    assert found(memory) == places
    repo.write(renamed)
    assert memory.check()["passed"]


def test_a_deleted_module(repo, memory, shop):
    repo.write({"money.py": None})
    [first, *_] = memory.check()["findings"]
    assert (first["line"], first["message"]) == (1, "imports `money.py`, which this change removes")


@pytest.mark.parametrize(
    "files",
    [
        {"money.py": "from rounding import round_cents\n", "rounding.py": MONEY},
        {"money.py": "from decimals import *\n"},
        {"money.py": "def __getattr__(name):\n    return round\n"},
        {"money.py": MONEY.replace("round_cents", "to_cents") + "\n\nround_cents = to_cents\n"},
        {"money.py": "", "cart.py": "def total(rules):\n    return rules.round_cents(1)\n"},
        {"money.py": "def round_cents(amount, mode:\n"},
    ],
    ids=["moved", "star", "dynamic", "alias", "by name alone", "half written"],
)
def test_what_is_not_sure_is_not_reported(repo, memory, shop, files):
    repo.write(files)
    assert found(memory) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "Cents = int\n\n\ndef f(a: Cents):\n    pass\n", ("Cents =", "type Cents =")),
        ("a.py", "Row = list\n\n\ndef f(a: Row):\n    pass\n", ("Row =", "type Row[T] =")),
        (
            "a.ts",
            "type O = { old: string }\nfunction f(o: O) {\n  return (o as any).old\n}\n",
            ("{ old", "{ fresh"),
        ),
        (
            "a.c",
            "#undef assert\n#define assert(e) (e)\nvoid f(int a) {\n    assert(a);\n}\n",
            ("#undef assert\n#define assert(e) (e)\n", ""),
        ),
    ],
)
def test_a_name_that_is_still_there_or_only_probed(repo, memory, path, before, after):
    repo.commit("Start", {path: before})
    repo.edit(path, *after)
    assert found(memory) == []


def test_a_library_may_take_over_a_name(repo, memory):
    own = "    static int toIntExact(long a) {\n        return (int) a;\n    }\n"
    text = f"class A {{\n{own}\n    int size() {{\n        return toIntExact(1);\n    }}\n}}\n"
    repo.commit("Start", {"A.java": text})
    repo.write({"A.java": text.replace(own, "")})
    assert found(memory) == ["A.java:4"]
    repo.write({"A.java": "import static java.lang.Math.toIntExact;\n" + text.replace(own, "")})
    assert found(memory) == []


@pytest.mark.parametrize(
    ("parameters", "fits"),
    [
        ("amount", False),
        ("amount, mode, places", False),
        ("amount, *, mode", False),
        ("amount, mode, *, places", False),
        ("amount, mode, places=2", True),
        ("value, how", True),
        ("*numbers", True),
    ],
)
def test_a_call_that_no_longer_fits_in_python(repo, memory, shop, parameters, fits):
    repo.edit("money.py", "amount, mode", parameters)
    assert found(memory) == ([] if fits else ["cart.py:5"])


@pytest.mark.parametrize(
    ("parameters", "fits"),
    [
        ("", False),
        (", mode: number, places: number", False),
        (", mode: number, places?: number", True),
        (", mode: number, places = 2", True),
        (", ...rest: number[]", True),
    ],
)
def test_a_call_that_no_longer_fits_in_typescript(repo, memory, parameters, fits):
    repo.commit("Start", PROJECTS["script"])
    repo.edit("money.ts", ", mode: number", parameters)
    assert found(memory) == ([] if fits else ["cart.ts:3"])


def test_a_leftover_caller_does_not_silence_a_document(repo, memory, shop, hook):
    repo.commit("Explain", {"README.md": "# Shop\n\nTotals go through `round_cents`.\n"})
    repo.edit("money.py", "round_cents", "to_cents")
    assert found(memory, "broken_doc") == ["README.md:3"]
    told = hook("claude", "stop")
    assert "`cart.py:1` imports `round_cents`" in told and "`README.md:3` names" in told
    message = "Rename\n\nGreplica-Accept: round_cents A plugin adds it."
    assert memory.check(message=message)["passed"]


def test_a_claim_that_names_what_is_gone_is_stale_even_when_reanchored(repo, memory, shop):
    text = "Every total goes through `round_cents`, since the bank rounds so."
    memory.apply(proposal(claim("c.round", "money.py#round_cents", text=text)))
    repo.write({p: t.replace("round_cents", "to_cents") for p, t in PROJECTS["python"].items()})
    memory.reanchor("c.round", anchors=["money.py#to_cents"])
    assert memory.audit()["stale"] == []
    [stale] = memory.check()["findings"]
    assert (stale["kind"], stale["claim_id"]) == ("stale_claim", "c.round")
    memory.retire("c.round")
    assert memory.check()["passed"]


def test_only_a_written_claim_that_this_change_makes_stale_is_a_finding(repo, memory, shop):
    memory.apply(proposal(claim("c.old", "cart.py#total"), claim("c.new", "money.py#round_cents")))
    repo.commit("fix: round half up, since banks do", {"cart.py": CART.replace("1)", "2)")})
    memory.ingest()
    repo.write({"cart.py": CART.replace("1)", "2)") + "\n\nLIMIT = 1\n"})
    repo.edit("money.py", "2)", "3)")
    assert [each.get("claim_id") for each in memory.check()["findings"]] == ["c.new"]
