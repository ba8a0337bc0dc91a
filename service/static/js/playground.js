// The playground: a choice of model and of view, and the files that are dropped or pasted on the page.

import { element, fill } from "./dom.js";
import { start } from "./start.js";
import { workspace } from "./workspace.js";

const VIEWS = new Map([
  ["ask", "Ask"],
  ["monitor", "Monitor"],
]);

/** In milliseconds. */
const REFRESH_PAUSE = 5000;

function acceptFiles(open) {
  const highlight = (on) => document.body.classList.toggle("dragging", on);
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    open(event.dataTransfer.files);
  });
  document.addEventListener("paste", ({ clipboardData, target }) => {
    // A spreadsheet copies a picture of a cell along with its text, and a field wants the text.
    const intoField = target.matches?.("input:read-write");
    if (clipboardData.files.length && !intoField) open(clipboardData.files, { unsaved: true });
  });
}

/** A row of radio buttons. `labels` are by value. */
function choice(name, title, labels, chosen, onchange) {
  const buttons = Array.from(labels, ([value, label]) => {
    const checked = value === chosen && "";
    return element("label", {}, element("input", { type: "radio", name, value, checked, onchange }), label);
  });
  const caption = element("span", { id: `${name}-title` }, title);
  return element(
    "div",
    { class: "choice", role: "radiogroup", "aria-labelledby": caption.id },
    caption,
    buttons,
  );
}

start("model-info", (main, { models }) => {
  const place = element("div");
  const visited = new Map(); // so that a look at another model loses nothing that was entered
  // The user's own models come first, so that the page opens on one of them.
  const names = Object.keys(models).sort((a, b) => models[a].shipped - models[b].shipped);
  const hasOwn = names.some((name) => !models[name].shipped);
  const labelOf = (name) => (hasOwn && models[name].shipped ? `${name} (example)` : name);
  const query = new URLSearchParams(location.search);
  const chosen = {
    model: names.includes(query.get("model")) ? query.get("model") : names[0],
    view: VIEWS.has(query.get("view")) ? query.get("view") : "ask",
  };
  const current = () => visited.get(chosen.model);

  function load(model) {
    visited.set(model.name, workspace(model, load));
    show();
  }

  function show() {
    if (!current()) return load(models[chosen.model]);
    current().show(chosen.view);
    fill(place, current().view);
    current().refresh();
  }

  function choose({ target }) {
    chosen[target.name] = target.value;
    history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
    show();
  }

  /** Each wait starts when the last reply has come, so that a slow service is asked less often. */
  async function keepCurrent() {
    if (!document.hidden) await current().refresh().catch(reportError);
    setTimeout(keepCurrent, REFRESH_PAUSE);
  }

  const choices = [
    choice("model", "Model", new Map(names.map((name) => [name, labelOf(name)])), chosen.model, choose),
    choice("view", "View", VIEWS, chosen.view, choose),
  ];
  fill(main, element("div", { class: "choices" }, choices), place);
  show();
  setTimeout(keepCurrent, REFRESH_PAUSE);
  acceptFiles((files, options) => current().open(files, options));
});
