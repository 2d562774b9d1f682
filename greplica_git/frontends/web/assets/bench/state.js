// The one state that the workbench is drawn from, and what follows from it.

const DRAFTS = "drafts";

const state = {
  store: null, // What the server last said. Nothing else ever says that something is saved.
  tab: "decisions",
  search: "",
  shown: {}, // By tab, how many rows are listed.
  selected: {}, // By tab, an id.
  order: {}, // By tab, ids in the order first seen, so that a ruling moves no row.
  known: {}, // By tab, each id's item as last seen.
  drafts: data.live ? JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}") : {}, // By key, then field.
  writing: {}, // By key, how many writes are under way.
  problems: {}, // By key, a write that failed.
  advice: {}, // By id, what the last approval warned of.
  trials: {}, // By id, the check last tried, and what came of it.
  editingCheck: false, // Whether the selected decision's check has been opened.
  offline: null, // Why the store cannot be read.
};

function update(change) {
  change();
  if (data.live) sessionStorage.setItem(DRAFTS, JSON.stringify(state.drafts));
  draw();
}

// A decision can be a stale claim too, with another draft.
const keyOf = (tab, id) => `${TABS[tab].kind.name} ${id}`;

function receive(store) {
  state.store = store;
  state.offline = null;
  for (const [name, tab] of Object.entries(TABS)) {
    if (!tab.kind) continue;
    const now = new Map(tab.kind.all(store).map((item) => [item.id, item]));
    const order = [...new Set([...(state.order[name] ?? []), ...tab.members(store).map((item) => item.id)])];
    // What has left the store stays only while the person is busy with it.
    const held = (id) => id === state.selected[name] || state.problems[keyOf(name, id)] || state.drafts[keyOf(name, id)];
    const before = state.known[name] ?? {};
    state.order[name] = order.filter((id) => now.has(id) || held(id));
    state.known[name] = Object.fromEntries(state.order[name].map((id) => [id, now.get(id) ?? { ...before[id], gone: true }]));
    state.selected[name] ??= listed(name)[0]?.id;
  }
}

// An approved candidate becomes a decision, with another id.
function rename(tab, id, next) {
  if (id === next) return;
  state.order[tab] = state.order[tab].map((each) => (each === id ? next : each));
  state.known[tab][next] = { ...state.known[tab][id], id: next };
  if (state.selected[tab] === id) state.selected[tab] = next;
  const [old, key] = [keyOf(tab, id), keyOf(tab, next)];
  if (state.drafts[old]) state.drafts[key] = state.drafts[old];
  delete state.drafts[old];
}

function listed(tab = state.tab) {
  const words = state.search.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (item) => {
    const text = TABS[tab].kind.words(item).join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (state.order[tab] ?? []).map((id) => state.known[tab][id]).filter((item) => !words.length || fits(item));
}

const current = () => state.known[state.tab]?.[state.selected[state.tab]];

// The fields as they are shown: a draft over what is saved.
const fieldsOf = (tab, item) => ({ ...TABS[tab].kind.saved(item), ...state.drafts[keyOf(tab, item.id)] });

function unsaved(tab, item) {
  const { kind } = TABS[tab], saved = kind.saved(item), settled = kind.settledFields?.(item) ?? [];
  const draft = Object.entries(state.drafts[keyOf(tab, item.id)] ?? {});
  return Object.fromEntries(draft.filter(([field, value]) => value.trim() !== saved[field] && !settled.includes(field)));
}

function forgetDrafts(key, fields) {
  for (const field of fields) delete state.drafts[key]?.[field];
  if (Object.keys(state.drafts[key] ?? {}).length === 0) delete state.drafts[key];
}

function actionsOf(tab, item) {
  if (!data.live || item.gone) return [];
  const { undoes } = state.store.handles[item.id];
  return [...TABS[tab].kind.actions(item), ...(undoes ? [{ key: "u", action: "undo", label: `Undo: ${undoes}` }] : [])];
}
