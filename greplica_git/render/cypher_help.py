"""The guide to writing Cypher queries: the graph's schema, and examples."""

SCHEMA = """\
Claim(id, kind, text, truth, intent, origin, status, authored, ruling)
Component(id, name, paths, status)
Flow(id, name, status)
Source(id, kind, ref, title, time, fix, status)
File(path, role, language)
Symbol(file, name, kind, line, last_line)
Fix(commit, text, time, security, status)

(Claim)-[anchored_to]->(Symbol|File)
(Claim)-[evidenced_by {reason, quote}]->(Source)
(Claim)-[about]->(Component|Flow)
(Claim)-[needs_review {reason, file, symbol}]->(Claim)
(Claim|Component|Flow|Source)-[supersedes]->(the same)
(Component|Flow)-[contains]->(the same)
(Flow)-[touches {support, confidence, lift}]->(Component)
(File)-[defines]->(Symbol)
(File)-[imports]->(File)
(File)-[changes_with {support, confidence, lift}]->(File)
(Symbol|File)-[calls {line, sites, sure}]->(Symbol)
(Symbol|File)-[uses {line}]->(Symbol)
(Symbol)-[overrides]->(Symbol)
(Fix)-[protects]->(Symbol|File)
(Fix)-[guarded_by]->(Symbol|File)

Filter on status = 'active' to leave out what was superseded or retired.
The status of a Fix is guarded, unguarded or unknown.
A role is source, test, doc or other. A test is a Symbol of the kind 'test'."""

EXAMPLES = {
    "Often-fixed functions with many callers, and no test that calls them": """\
MATCH (s:Symbol {kind: 'function'})<-[:anchored_to]-(:Claim)-[:evidenced_by]->(c:Source)
WHERE c.fix AND NOT EXISTS { MATCH (s)<-[:calls]-(:Symbol {kind: 'test'}) }
WITH s, count(DISTINCT c) AS fixes
MATCH (s)<-[:calls {sure: true}]-(caller)
WITH s, fixes, count(caller) AS callers
RETURN s.file, s.name, fixes, callers ORDER BY fixes * callers DESC LIMIT 10""",
    "Files that change together, though neither imports the other": """\
MATCH (a:File {role: 'source'})-[t:changes_with]->(b:File {role: 'source'})
WHERE t.confidence >= 0.5 AND NOT EXISTS { MATCH (a)-[:imports]-(b) }
RETURN a.path, b.path, t.support, t.confidence ORDER BY t.support DESC LIMIT 10""",
    "Decisions on all that a function calls, up to three calls deep": """\
MATCH (f:Symbol {name: 'main'})-[:calls*1..3]->(s:Symbol)<-[:anchored_to]-(c:Claim)
WHERE c.kind = 'decision' AND c.status = 'active'
RETURN DISTINCT s.name, c.text LIMIT 20""",
}


def guide() -> str:
    return "\n\n".join([SCHEMA, *(f"// {title}\n{query}" for title, query in EXAMPLES.items())])
