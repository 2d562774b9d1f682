// What the person can do, by key or by button, and the start.

const openTab = (name) => name && update(() => Object.assign(state, { tab: name, editingCheck: false }));

function select(id) {
  update(() => {
    state.editingCheck &&= state.selected[state.tab] === id;
    state.selected[state.tab] = id;
  });
  regions.detail.scrollTop = panelTop.scrollTop = 0;
  regions.list.querySelector("[aria-current=true]")?.focus();
}

function move(step) {
  const items = TABS[state.tab].kind ? listed() : [];
  const next = items[Math.max(0, items.indexOf(current()) + step)];
  if (next) select(next.id);
}

// No key may rule on an item that the search has hidden.
function search(text) {
  update(() => {
    state.search = text;
    for (const tab of Object.keys(state.order)) {
      const ids = listed(tab).map(({ id }) => id);
      if (!ids.includes(state.selected[tab])) state.selected[tab] = ids[0];
    }
  });
}

// Go to the item of a failed write.
function reveal(key) {
  const idIn = (tab) => state.order[tab]?.find((id) => keyOf(tab, id) === key);
  const tab = [state.tab, ...Object.keys(TABS)].find(idIn);
  search(searchBox.value = "");
  openTab(tab);
  select(idIn(tab));
}

function perform(letter) {
  const offered = current() && actionsOf(state.tab, current()).find(({ key }) => key === letter);
  if (!offered) return;
  if (offered.action === "reanchor" && !fieldsOf(state.tab, current()).scope.trim()) typeIn("scope");
  else act(offered.action, offered.label.split(":")[0]);
}

const performOnCheck = (letter) => current() && checkActions(current()).find(({ key }) => key === letter)?.run();

// Enter alone is a new line, so that typing never rules.
editorBox.onkeydown = checkEditorBox.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  const byField = event.target === editor.scope.input ? "m" : "c";
  perform(TABS[state.tab].kind === STALE ? byField : current().status === "rejected" ? "r" : "a");
};

// A held key must not rule again and again.
const rulingKeys = [..."arwcmxu"].map((letter) => [letter, (event) => event.repeat || perform(letter)]);
const checkKeys = [..."fgtdz"].map((letter) => [letter, (event) => event.repeat || performOnCheck(letter)]);
const tabKeys = Object.keys(TABS).map((name, n) => [n + 1, () => openTab(name)]);

document.body.append(
  header(`Review ${data.store.name}`, regions.title, regions.tabs), regions.alerts, bench, regions.legend);
shortcuts({
  j: () => move(1),
  k: () => move(-1),
  e: () => typeIn(TABS[state.tab].kind === STALE ? "scope" : "text"),
  s: () => typeIn("scope"),
  n: () => typeIn("note"),
  "/": () => searchBox.focus(),
  ...Object.fromEntries([...rulingKeys, ...checkKeys, ...tabKeys]),
});
update(() => {
  receive(data.store);
  state.tab = firstTab(data.store);
});
if (data.live) {
  follow();
  // The working tree is too slow to watch, so it is read again when the person comes back.
  addEventListener("focus", () => refresh());
}
