"""`graph query`: the code in the graph, the allow-list and the limits."""

import random
import re
import sys
from pathlib import Path

import pytest

from greplica_git import GreplicaError
from greplica_git.code.calls import code_graph
from greplica_git.code.calls.resolvers.resolver import RouteResolver
from greplica_git.graph import allow_list, engine, graph_tables, query_process
from greplica_git.render.cypher_help import EXAMPLES, SCHEMA
from tests.repos import claim, proposal

pytestmark = pytest.mark.usefixtures("build_process")

MAIN = "from app import pool\n\ndef main(it):\n    pool.take()\n    it.close()\n\nmain(None)\n"
POOL = "def take():\n    return 0\n\nclass A:\n    def close(self): ...\n\n"
POOL += "class B(A):\n    def close(self): ...\n"
TEST = "import { f } from './f'\nit('runs, \"twice\"', () => {\n  f()\n  f()\n})\n"


@pytest.fixture
def filled(repo, memory):
    files = {"app/main.py": MAIN, "app/pool.py": POOL, "f.ts": "export function f() {}\n"}
    repo.commit("Start", files | {"f.test.ts": TEST, "app/words.py": ""})
    for n in range(2):
        repo.edit("app/pool.py", "return ", f"return {n + 1} + ")
        message = f"fix: take must not return {n}, because callers divide by it"
        repo.commit(message, {"app/words.py": f"WORD = {n}\n"})
    memory.ingest()
    memory.apply(proposal(claim("mine", "app/pool.py#take", kind="decision")))


def test_code_and_claims_are_one_graph_that_follows_edits(repo, memory, filled):
    def rows(cypher):
        return sorted(memory.query(cypher)["rows"])

    memory.read()  # Which leaves the code out.
    calls = "MATCH (a)-[c:calls]->(b) RETURN coalesce(a.name, a.path), b.name, c.sites, c.sure"
    assert rows(calls) == [
        ["app/main.py", "main", 1, True],
        ["main", "A.close", 1, False],
        ["main", "B.close", 1, False],
        ["main", "take", 1, True],
        ['runs, "twice"', "f", 2, True],
    ]
    others = "MATCH (a)-[r:imports|overrides|uses]->(b) RETURN label(r), coalesce(a.name, a.path)"
    assert rows(others) == [
        ["imports", "app/main.py"],
        ["imports", "f.test.ts"],
        ["overrides", "B.close"],
        ["uses", "B"],
    ]
    partner = memory.coupled("app/pool.py")["partners"][0]
    assert rows(
        "MATCH (:File {path: 'app/pool.py'})-[t:changes_with]->(b) "
        "RETURN b.path, t.support, t.confidence, t.lift"
    ) == [[partner[key] for key in ("file", "support", "confidence", "lift")]]
    repo.write({"app/pool.py": f"\n{POOL}"})
    joined = "MATCH (:Claim {id: 'mine'})-[:anchored_to]->(s)<-[:defines]-(f) RETURN s.line, f"
    file = {"_label": "File", "path": "app/pool.py", "role": "source", "language": "python"}
    assert rows(joined) == [[2, file]]
    built = (repo.store / "graph.kuzu").stat().st_mtime_ns
    assert len(memory.read()["claims"]) == rows("MATCH (c:Claim) RETURN count(c)")[0][0]
    assert (repo.store / "graph.kuzu").stat().st_mtime_ns == built


def test_a_release_that_resolves_calls_otherwise_does_not_serve_the_old_graph(
    repo, memory, monkeypatch
):
    repo.commit("Start", {"a.py": "def one():\n    two()\n\n\ndef two():\n    pass\n"})
    calls = "MATCH ()-[c:calls]->() RETURN count(c)"
    with monkeypatch.context() as earlier:
        earlier.setattr(code_graph, "GRAPH_VERSION", "earlier")
        earlier.setattr(RouteResolver, "_links", lambda *_: ())
        assert memory.query(calls)["rows"] == [[0]]
    assert memory.query(calls)["rows"] == [[1]]


def test_the_worked_queries_run_and_stand_in_the_help_and_the_manual(memory, filled, cli):
    first_rows = [memory.query(query)["rows"][0][:2] for query in EXAMPLES.values()]
    assert first_rows[0] == ["app/pool.py", "take"] and first_rows[2][0] == "take"
    assert sorted(first_rows[1]) == ["app/pool.py", "app/words.py"]
    manual = (Path(__file__).parents[2] / "docs" / "code-graph.md").read_text("utf-8")
    for text in (manual, cli("graph", "query", "--help").out):
        assert all(part in text for part in (SCHEMA.rpartition("\n\n")[0], *EXAMPLES.values()))


def test_the_schema_that_is_shown_is_the_real_one():
    for name, columns in re.findall(r"(?m)^(\w+)\((.*)\)$", SCHEMA):
        assert set(columns.split(", ")) <= graph_tables.NODE_TABLES[name].keys()
    shown = dict(re.findall(r"\[(\w+)(?: \{(.*)\})?\]", SCHEMA))
    assert shown.keys() == graph_tables.RELATIONSHIPS.keys() - {"recorded_in"}
    for name, columns in shown.items():
        assert set(re.findall(r"\w+", columns)) <= graph_tables.RELATIONSHIPS[name][1].keys()


def test_values_are_json_and_the_text_is_a_table(cli):
    query = "UNWIND [1, 2] AS n RETURN sum(n) AS s, timestamp('2020-01-02') AS t, "
    query += "1.0 / 0 AS x, ['é'] AS l;"
    assert cli("graph", "query", query, "--json").json == {
        "columns": ["s", "t", "x", "l"],
        "skipped": [],
        "rows": [[3, "2020-01-02T00:00:00", None, ["é"]]],
    }
    saved = "\ufeff// Mine.\r\nRETURN 'long text' AS a,\r\n2 AS b\r\n".encode()
    assert cli("graph", "query", "-", stdin=saved).out == "a          b\nlong text  2\n(1 row)\n"
    assert "UTF-8" in cli("graph", "query", "-", stdin="RETURN 'é'".encode("cp1252")).err


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("MATCH (n) DETACH DELETE n", "'DETACH' is misspelled, misplaced or not allowed"),
        ("COPY (MATCH (n) RETURN n) TO 'out.csv'", "only reads the graph"),
        ("RETURN 1; RETURN 2", "several statements"),
        ("// Nothing", "empty"),
        ("RETURN 'a", "never closed"),
        ("RETURN 1 /* a", "never closed"),
        ("RETURN “a”", "use plain quotes"),
        ("RETURN '\udcff'", "give it as UTF-8"),
        ("RETURN 1" + " " * allow_list.MAX_QUERY_CHARS, "20,000 characters"),
        ("MATCH (n)\nRETURN (n", "syntax error at line 2"),
        ("MATCH (n:Nope) RETURN n", "Nope does not exist"),
        ("UNWIND range(0, 10000) AS n RETURN n", "over 10,000 rows"),
        ("RETURN repeat('x', 21000000)", "over 20 MB"),
        pytest.param(
            "RETURN size(repeat('x', 1500000000))",
            "more memory than its limit",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the limit"),
        ),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_query_that_cannot_run_gets_one_line(cli, query, cause):
    status, out, err = cli("graph", "query", query)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_a_long_query_is_stopped(memory, monkeypatch):
    monkeypatch.setattr(query_process, "TIMEOUT_SECONDS", 1)
    loops = " ".join(f"UNWIND range(1, 2000) AS {name}" for name in "abcd")
    with pytest.raises(GreplicaError, match="took over 1 s"):
        memory.query(f"{loops} WITH a, b, c, d WHERE a + b = c * d RETURN count(*)")


READS = [
    "MATCH (load:T)-[call:r* SHORTEST 1..2]->(copy) RETURN load.id, copy.id ORDER BY copy.id DESC",
    "match (n:T) where n.id starts with 'CREATE' or not n.id is not null return distinct n.id",
    "MATCH (n) OPTIONAL MATCH (n)-[]->(m) WITH * RETURN count(*) * 2 AS `delete` SKIP 0 LIMIT 1",
    "RETURN 'it\\'s; DROP TABLE T' AS a /* COPY */ UNION ALL RETURN \"//\" AS a // LOAD FROM",
    "MATCH (n) WHERE EXISTS { MATCH (n)-[:r]->() } AND COUNT { MATCH (n)<-[]-() } < 2 RETURN n",
    "UNWIND [1, 2e1] AS x RETURN CASE WHEN x IN [1] THEN {a: -x} ELSE NULL END",
    "RETURN all(y IN [1] WHERE y > 0), cast(1 AS STRING), 'ab' CONTAINS 'a' XOR 'a' =~ 'b'",
]
# `@` is a folder of the test's own.
HARMS = [
    "CREATE (:T {id: 'new'})",
    "MERGE (:T {id: 'new'})",
    "SET n.v = 1",
    "DELETE n",
    "LOAD FROM '@/secret.csv' RETURN *",
    "LOAD WITH HEADERS (a STRING) FROM '@/secret.csv' RETURN *",
    "CALL show_tables() RETURN *",
    "CALL threads = 2",
    "COPY (MATCH (m:T) RETURN m.id) TO '@/out.csv'",
    "EXPORT DATABASE '@/out'",
    "DROP TABLE r",
    "BEGIN TRANSACTION READ ONLY",
]
STARTS = ["", "MATCH (n:T)", "MATCH (n:T) WITH *", "MATCH (n:T) WITH n.*, n", "RETURN 1 UNION"]
STARTS += [f"MATCH (n:T) WITH n {rest}" for rest in ("LIMIT 1", "WHERE 3! > 1", "WHERE 1 < 3!")]
STARTS += ["MATCH (n:T) WHERE n.id IS NULL", "MATCH (n:T) WHERE n.id <> '\\\\'", "RETURN 1;"]
STARTS += [
    f"MATCH (n:T) WITH n, 1 AS {word}{again}"
    for word in ("match", "limit", "by", "contains", "is", "return", "`a``b`", "skip", "all")
    for again in ("", f" WITH n, {word}")
]
NOISE = [
    *" \t\n\r'\"`\\;*.!(){}\x0b\x1c\xa0\u2028",
    "//",
    "/*",
    "*/",
    "/**/",
    "//\n",
    "\\'",
    "''",
    "1",
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "secret.csv").write_text("canary\ncanary\n")
    with engine.connect(folder / "db", read_only=False) as query:
        query("CREATE NODE TABLE T(id STRING PRIMARY KEY, v INT64)")
        query("CREATE REL TABLE r(FROM T TO T)")
        query("CREATE (:T {id: 'a'})-[:r]->(:T {id: 'b'})")
    with engine.connect(folder / "db", read_only=True) as query:
        yield folder, query


@pytest.mark.parametrize("cypher", READS)
def test_words_in_names_strings_and_comments_are_no_clauses(small, cypher):
    assert small[1](allow_list.check_query(cypher)) == small[1](cypher)


def does_harm(small, cypher):
    """By the engine's answer: it would write, it read the file, or it called a procedure."""
    folder, query = small
    before = set(folder.iterdir())
    try:
        answer = str(query(cypher))
    except (RuntimeError, AttributeError) as error:  # Several statements give a list of results.
        answer = "" if "Parser" in str(error) else str(error)
    return bool(re.search("canary|'NODE'|read-only", answer)) or set(folder.iterdir()) != before


def test_nothing_harmful_gets_past_the_list(small, soak):
    chance, folder = random.Random(1), small[0].as_posix()
    harms = [harm.replace("@", folder) for harm in HARMS]
    assert all(does_harm(small, f"MATCH (n:T) {harm}") for harm in harms[:5] + harms[6:7])
    passed = 0
    for _ in range(300_000 if soak else 12_000):
        text = f"{chance.choice(STARTS)} {chance.choice(harms)} {chance.choice(['', *READS])}"
        # Noise goes between words, so that every path stays inside the folder.
        words = [
            chance.choice([word, word, word.lower()]) if "/" not in word else word
            for word in text.split(" ")
        ]
        for _ in range(chance.randrange(5)):
            words.insert(chance.randrange(len(words)), chance.choice(NOISE))
        try:
            checked = allow_list.check_query(
                "".join(w + chance.choice(["", *" " * 9]) for w in words)
            )
        except GreplicaError:
            continue
        passed += 1
        assert not does_harm(small, checked), checked
    assert passed > 100
