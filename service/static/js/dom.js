// Building the page. A string only ever becomes a text node, so nothing from a user's file can be markup.

/** An element. An attribute or a child that is false or undefined is left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    if (name.startsWith("--")) made.style.setProperty(name, value);
    else if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  return fill(made, children);
}

/** An element of a drawing. */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, children);
}

/** A table whose rows each start with a heading. Its other cells are numbers. */
export function numberTable(kind, [corner, ...titles], rows) {
  const number = (tag, attributes) => (content) => element(tag, { class: "number", ...attributes }, content);
  const line = ({ kind, heading, cells }) =>
    element("tr", { class: kind }, element("th", { scope: "row" }, heading), cells.map(number("td")));
  const head = [element("th", { scope: "col" }, corner), titles.map(number("th", { scope: "col" }))];
  return element(
    "table",
    { class: kind },
    element("thead", {}, element("tr", {}, head)),
    element("tbody", {}, rows.map(line)),
  );
}

export function fill(parent, ...children) {
  parent.replaceChildren(
    ...children.flat(Infinity).filter((child) => child !== false && child !== undefined),
  );
  return parent;
}

export function fromTemplate(id) {
  return document.importNode(document.getElementById(id).content.firstElementChild, true);
}

/** A user's text, kept from reordering the words around it if it runs right to left. */
export const text = (value) => element("bdi", {}, String(value));

/** Prose that puts commands in backticks. Not for any that may quote a user, whose own would vanish. */
export const prose = (words) =>
  words.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** A list with an item for each of `items` that is not false. */
export function list(kind, items) {
  const shown = items.filter(Boolean).map((item) => element("li", {}, item));
  return element("ul", { class: kind }, shown);
}

/** Figures side by side. Each of `items` that is not false is a name, a value and a remark. */
export function tiles(items) {
  const tile = ([name, value, remark]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, element("strong", {}, value), remark));
  return element("dl", { class: "scores" }, items.filter(Boolean).map(tile));
}

/** Users' texts as "a, b or c". */
export function series(values, conjunction) {
  const before = (index) => (index === 0 ? "" : index < values.length - 1 ? ", " : ` ${conjunction} `);
  return values.map((value, index) => [before(index), text(value)]);
}

export function onFileChosen(input, open) {
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // so that the same file, once corrected, can be chosen again
    if (file) open(file);
  });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
