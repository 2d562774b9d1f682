"use strict";
// What every page shares. Text only ever enters the page as a text node.

const block = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const data = block("data");

// h("button.link", {onclick}, "text"): an element. Null and false children are left out.
function h(name, ...content) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (value != null) element.setAttribute(key, value);
  }
  return fill(element, content);
}

function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun, many = `${noun}s`) => `${number(n)} ${n === 1 ? noun : many}`;
const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const day = (time) => (typeof time === "number" ? new Date(time * 1000).toISOString() : time).slice(0, 10);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const badge = (text, tone = "") => h(`span.badge.${tone}`, text);
const section = (title, ...content) => content.flat(Infinity).some(Boolean) && h("section", h("h3", title), content);
const keys = (...pairs) => pairs.map(([names, meaning]) =>
  h("span.soft", names.split(" ").map((name) => [h("kbd", name), " "]), meaning));

// Text with its `code spans` set as code, however many backticks they have. A Sphinx role is dropped.
function prose(text, plain = (part) => part) {
  const parts = text.split(/(?::[\w:]+:)?(?<!`)(`+)(?!`)([^\n]*?[^`\n])\1(?!`)/);
  return parts.map((part, n) => (n % 3 === 0 ? plain(part) : n % 3 === 2 && h("code", part.trim())));
}

const command = (text) => h("code.command", text);

function meter(share, tone = "") {
  const bar = h("span");
  bar.style.width = `${Math.min(share, 1) * 100}%`;
  return h(`span.meter.${tone}`, bar);
}

// Rows of [label, share from 0 to 1, figure].
const bars = (rows) => rows.length > 0 &&
  h("div.bars", rows.map(([label, share, figure]) => [label, meter(share), h("span.soft", figure)]));

function diff(text) {
  const tones = { "+": "good", "-": "bad", "@": "soft" };
  return h("pre.diff", { tabindex: 0 }, text.split("\n").map((line) => h(`span.${tones[line[0]] ?? ""}`, line)));
}

function header(title, ...content) {
  const flip = () => {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  };
  return h("header.row", h("h1", title), content, h("button.control.push", { onclick: flip }, "Light / dark"));
}

// Single keys, except while the person types. Escape leaves the field, and ends a search.
function shortcuts(actions) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=checkbox]), select, textarea")) {
      if (event.key !== "Escape") return;
      if (event.target.type === "search") {
        event.target.value = "";
        event.target.dispatchEvent(new Event("input"));
      }
      event.target.blur();
    } else if (Object.hasOwn(actions, event.key)) {
      event.preventDefault();
      actions[event.key](event);
    }
  });
}
