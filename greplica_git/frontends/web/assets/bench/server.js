// Talking to the server. Requests go one after another, so the ledger has rulings in the order of the keys.

const POLL = 1000;
const STOPPED = "the server does not answer; run greplica review again";
const token = new URLSearchParams(location.search).get("token");

let turn = Promise.resolve();
const inTurn = (work) => (turn = turn.then(work));

// By key, what this page's own write made of an item, for a key that was pressed meanwhile.
const ownChanges = new Map();

async function request(path, body) {
  const options = { method: body ? "POST" : "GET", headers: { "X-Token": token }, body: body && JSON.stringify(body) };
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const causeOf = (error) => (error instanceof TypeError ? STOPPED : error.message);

// Returns the change to make, so that it is drawn in one step with whatever led to it.
async function fetchStore(since = "") {
  try {
    const store = await request(`/state?since=${since}`);
    return store ? () => receive(store) : state.offline && (() => { state.offline = null; });
  } catch (error) {
    return () => { state.offline = causeOf(error); };
  }
}

const refresh = (since) => inTurn(async () => {
  const change = await fetchStore(since);
  if (change) update(change);
});

async function follow() {
  if (!document.hidden) await refresh(state.store.revision);
  setTimeout(follow, POLL);
}

// Send a write. What became of it stays under `key`. `onSaved` is given the server's answer.
function write(key, label, send, onSaved) {
  update(() => { state.writing[key] = (state.writing[key] ?? 0) + 1; });
  inTurn(async () => {
    let answer, problem;
    try {
      answer = await send();
    } catch (error) {
      // With no answer, the write may or may not have reached the ledger.
      problem = `${label} ${error instanceof TypeError ? "may not have been saved" : "was not saved"}: ${causeOf(error)}.`;
    }
    const takeStore = await fetchStore();
    update(() => {
      if (--state.writing[key] === 0) delete state.writing[key];
      if (problem) state.problems[key] = problem;
      else onSaved?.(answer);
      takeStore();
    });
    if (problem || answer.trials?.[current()?.id]) bringIntoView(key, problem ? ".problem" : ".trial");
  });
}

function act(action, label) {
  const { tab } = state, item = current(), key = keyOf(tab, item.id);
  const draft = { ...state.drafts[key] }, earlier = state.problems[key];
  const [record, code = ""] = state.store.handles[item.id].seen.split(".");
  const { body, fields } = TABS[tab].kind.body(action, item, fieldsOf(tab, item), unsaved(tab, item));
  if (!state.writing[key]) ownChanges.delete(key);
  const send = () => request("/act", { action, id: item.id, seen: `${ownChanges.get(key) ?? record}.${code}`, ...body });
  write(key, label, send, ({ decisions: [{ id, seen }], warnings, trials }) => {
    ownChanges.set(key, seen);
    if (state.problems[key] === earlier) delete state.problems[key];
    // What was typed since is still a draft.
    forgetDrafts(key, fields.filter((field) => state.drafts[key]?.[field] === draft[field] && !isTypingIn(key, field)));
    state.advice[id] = warnings;
    if (action === "approve") state.trials[id] = trials[id];
    rename(tab, item.id, id);
  });
}

// A trial stores nothing and may take seconds, so no other request waits for it.
async function tryCheck() {
  const { id } = current(), key = keyOf(state.tab, id), check = checkToTry(current()), started = { check, running: true };
  if (state.trials[id]?.running && isSameCheck(state.trials[id].check, check)) return;
  update(() => { state.trials[id] = started; });
  const outcome = await request("/try", { check }).catch((error) => ({ refusal: causeOf(error) }));
  if (state.trials[id] !== started) return;
  update(() => { state.trials[id] = { ...outcome, check }; });
  bringIntoView(key, outcome.refusal ? ".check .problem" : ".trial");
}

function startRulesFile() {
  const key = keyOf(state.tab, current().id);
  write(key, "The rules file", () => request("/sync", {}), () => delete state.problems[key]);
}
