// What the branch changed: the fixes that it undoes, the tests that it weakens, and its diff.

const OPENED = 5;

function patchItem(change, position) {
  const details = h("details", h("summary", h("code", change.file), " ",
    h("span.good", `+${change.added}`), " ", h("span.bad", `−${change.deleted}`)));
  const load = () => details.append(change.diff ? diff(change.diff) : "", change.truncated ? h("p.soft", "Too long to show whole.") : "");
  details.open = position < OPENED;
  if (details.open) load();
  else details.addEventListener("toggle", load, { once: true });
  return details;
}

function undoneItem({ file, lines, how, partly, security, missing, commit, date, text, tests }) {
  const deed = how === "fix_removed" ? `removes ${partly ? "part of " : ""}the ${security ? "security " : ""}fix` : "brings back what was reverted in";
  return h("div",
    h("p.bad", h("code", `${file}:${[...new Set(lines)].join("-")}`),
      ` ${deed} ${joined(commit.slice(0, 10), date)}`),
    h("ul", missing.map((what) => h("li", prose(what)))),
    h("blockquote", text),
    tests.length > 0 && h("p", "Tests to run: ", tests.map((test) => [h("code", anchorText(test)), " "])));
}

function branchDetail({ review: { changes }, undone }) {
  if (!changes.changed_files && !undone.length) return h("p.empty", "The branch has changed nothing.");
  const more = changes.changed_files - changes.files.length;
  return [
    section("Undone work", undone.map(undoneItem)),
    section("Weakened tests", changes.weakened_tests.map(({ file, test, detail }) =>
      h("p.warn", "⚠ ", h("code", joined(file, test)), `: ${detail}`))),
    section(`The diff: ${counted(changes.changed_files, "file")}`, changes.files.map(patchItem),
      more > 0 && h("p.soft", `And ${number(more)} more.`)),
  ];
}
