// The fields. They are made once and never replaced, so no redraw takes the focus or a letter.

const editor = Object.fromEntries(["text", "scope", "note"].map((field) => {
  const input = h("textarea.control", { rows: 1, id: `field-${field}`, spellcheck: field !== "scope" });
  input.oninput = () => update(() => {
    (state.drafts[keyOf(state.tab, current().id)] ??= {})[field] = input.value;
  });
  return [field, { input, label: h("label.soft", { for: input.id }) }];
}));

const editorBox = h("div.fields", Object.values(editor).map(({ label, input }) => [label, input]));

const isTypingIn = (key, field) =>
  document.activeElement === editor[field].input && key === keyOf(state.tab, current().id);

function drawEditor(item) {
  editorBox.hidden = !data.live || !item;
  if (editorBox.hidden) return;
  const values = fieldsOf(state.tab, item);
  for (const [field, { input, label }] of Object.entries(editor)) {
    const [title, hint] = TABS[state.tab].kind.fields[field] ?? [];
    input.hidden = label.hidden = !title;
    if (!title) continue;
    label.textContent = title;
    input.placeholder = hint;
    if (input.value !== values[field]) input.value = values[field];
  }
}

function typeIn(field) {
  const { input } = editor[field];
  input.focus();
  input.setSelectionRange(input.value.length, input.value.length);
}
