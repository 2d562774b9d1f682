// The page's data, with numbers and ids turned into references.

const unique = (items) => [...new Set(items)];
const most = (items, figure) => items.toSorted((a, b) => figure(b) - figure(a));
const byKey = (items, key) => new Map(items.map((item) => [item[key], item]));
const lastPart = (path) => path.slice(path.lastIndexOf("/") + 1);

// How often each item occurs, as [item, count], the most frequent first.
function tally(items) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return most([...counts], ([, count]) => count);
}

const { summary, claims, modules, flows, files } = data;
const parts = byKey([...modules, ...flows], "id");
const commits = data.commits.map(([id, date, subject, kind]) => ({ type: "commit", id, date, subject, kind, claims: [], fixed: [] }));
const symbols = data.symbols.map(([file, name, kind, first, last, fixes]) =>
  ({ type: "symbol", file: files[file], name, kind, first, last, fixes: fixes.map((n) => commits[n]), claims: [] }));
const fileAt = byKey(files, "path"), claimWith = byKey(claims, "id"), commitWith = byKey(commits, "id");
const symbolAt = (file, name) => fileAt.get(file)?.symbols.get(name);
const lineage = (part) => (part ? [...lineage(part.parent), part] : []);
const isWithin = (part, outer) => lineage(part).includes(outer);
const newest = (some) => unique(some).sort((a, b) => (b.date ?? "").localeCompare(a.date ?? ""));

// A symbol and those that hold it, such as a method and its class.
const holdersOf = (symbol) => [...symbol.name.matchAll(/\.|$/g)].map(({ index }) => symbol.file.symbols.get(symbol.name.slice(0, index))).filter(Boolean);

for (const part of parts.values()) {
  Object.assign(part, { type: part.members ? "flow" : "module", parent: parts.get(part.parent), inner: [], files: [], own: [], claims: new Set() });
}
for (const part of parts.values()) part.parent?.inner.push(part);
// What lies in no module.
const outside = { type: "module", id: ".", name: "Other files", inner: [], files: [], own: [], claims: new Set(), partners: [] };
parts.set(outside.id, outside);
for (const module of modules) module.partners = module.partners.map(([id, both]) => [parts.get(id), both]);
files.forEach((file, n) => Object.assign(file, {
  type: "file", n, module: parts.get(file.module) ?? outside, symbols: new Map(), claims: [], users: [],
  needs: file.needs.map((other) => files[other]), partners: file.partners.map(([other, both]) => [files[other], both]),
}));
for (const file of files) {
  file.module.files.push(file);
  for (const needed of file.needs) needed.users.push(file);
}
for (const symbol of symbols) {
  symbol.file.symbols.set(symbol.name, symbol);
  for (const fix of symbol.fixes) fix.fixed.push(symbol);
}
commits.forEach((commit, n) => (commit.tests = data.commits[n][4].map((test) => symbols[test])));
for (const claim of claims) {
  claim.type = "claim";
  claim.commits = claim.commits.map((n) => commits[n]);
  claim.date = claim.commits[0]?.date;
  claim.about = claim.about.length ? claim.about.map((id) => parts.get(id)) : [outside];
  claim.code = unique(claim.places.map(({ file, symbol }) => symbolAt(file, symbol) ?? fileAt.get(file))).filter(Boolean);
  const holders = [...claim.commits, ...claim.code.flatMap((code) => (code.file ? [...holdersOf(code), code.file] : code))];
  for (const holder of unique(holders)) holder.claims.push(claim);
  for (const part of claim.about) part.own.push(claim);
  for (const part of claim.about.flatMap(lineage)) part.claims.add(claim);
}
for (const flow of flows) {
  flow.members = flow.members.map(([id, count]) => [parts.get(id), count]);
  flow.commits = flow.commits.map((n) => commits[n]);
  for (const commit of flow.commits) commit.claims.forEach((claim) => flow.claims.add(claim));
}

const filesOf = (module) => [...module.files, ...module.inner.flatMap(filesOf)];
const weightiest = (some) => most([...some], (claim) => claim.weight + (claim.ruling === "approved"));

const MOST_GUESSES = 8;

// Those that call a symbol, and those that it calls, each as [symbol, is it sure].
let callsRead = false;
function calls(symbol) {
  if (!callsRead) {
    const triples = block("calls");
    for (let at = 0; at < triples.length; at += 3) {
      const from = symbols[triples[at]], to = symbols[triples[at + 1]];
      (from.callees ??= []).push([to, triples[at + 2]]);
      (to.callers ??= []).push([from, triples[at + 2]]);
    }
    callsRead = true;
  }
  return { callers: surest(symbol.callers), callees: surest(symbol.callees) };
}

// Many matches by name beside a sure call mean only that the name is common.
function surest(pairs = []) {
  const sure = pairs.filter(([, isSure]) => isSure);
  return sure.length > 0 && pairs.length - sure.length > MOST_GUESSES ? sure : most(pairs, ([, isSure]) => isSure);
}

function calleesOf(symbol) {
  const inside = new Set([...symbol.file.symbols.values()].filter((each) => holdersOf(each).includes(symbol)));
  return [...new Map([...inside].flatMap((each) => calls(each).callees))].filter(([callee]) => !inside.has(callee));
}

const isTest = (symbol) => symbol.kind === "test";
const callingTests = (symbol) => calls(symbol).callers.filter(([caller]) => isTest(caller) && caller !== symbol);
const testsOfCommits = (some) => unique(some.flatMap((commit) => commit.tests));

// The modules at the other end of its files' `needs` or `users`, each with how many files that is.
function modulesAcross(module, key) {
  const others = unique(filesOf(module).filter((file) => file.role === "source").flatMap((file) => file[key]));
  return tally(others.filter((file) => file.role === "source" && !isWithin(file.module, module)).map((file) => file.module));
}
