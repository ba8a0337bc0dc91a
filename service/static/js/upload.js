// Sending a table. Where the service's refusal names an option, the page offers it and sends the file again.

import { placeholder } from "./answer.js";
import { Problem } from "./api.js";
import { element, onFileChosen, text } from "./dom.js";
import { announce, Outlet, problemView } from "./outlet.js";

const ENCODINGS = ["utf-8", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030", "big5", "euc-kr"];

/** By query parameter. One that `repeats` takes a value on each line. */
const OPTIONS = {
  target: { label: "Column of true labels" },
  label: { label: "What the labels mean: TEXT=CLASS on each line", repeats: true },
  encoding: { label: "Encoding", suggestions: ENCODINGS },
  sheet: { label: "Sheet" },
  decimal: { label: "Decimal mark", suggestions: [".", ","] },
};

/** A copy in memory, so that later calls send the same rows even if the file is then edited. */
async function snapshot(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Problem("The browser cannot read that. Choose a file, not a folder.");
  });
  return new File([bytes], file.name, { type: file.type });
}

function optionField(name, value) {
  const { label, repeats, suggestions = [] } = OPTIONS[name];
  if (repeats) return element("label", {}, label, element("textarea", { name, spellcheck: "false" }, value));
  const list = `${name}-suggestions`;
  return [
    element("label", {}, label, element("input", { name, value, list, spellcheck: "false" })),
    element(
      "datalist",
      { id: list },
      suggestions.map((suggestion) => new Option(suggestion)),
    ),
  ];
}

/** A form for the options that `problem` names or that are set already, or false if there are none. */
function optionsForm(problem, options, retry) {
  const names = Object.keys(OPTIONS).filter(
    (name) => name in options || problem.message.includes(`?${name}=`),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    retry(Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value !== "")));
  };
  const fields = names.map((name) => optionField(name, options[name]));
  const button = element("button", { class: "primary" }, "Read it again");
  return (
    names.length > 0 && element("form", { class: "options", autocomplete: "off", onsubmit }, fields, button)
  );
}

/**
 * Bring a section with a file input and an outlet to life.
 *
 * `work(call, signal)` resolves to what is shown for a file, whose `.summary` is also read out.
 * `openFile` is given each file that the user chooses.
 */
export function uploadSection(view, work, openFile) {
  const results = new Outlet(view.querySelector(".outlet"));

  function showInstead(content) {
    view.querySelector(".command").replaceChildren();
    results.show(content);
    view.scrollIntoView({ block: "nearest" });
  }

  async function open(chosen, options = {}) {
    showInstead(placeholder(["Reading ", text(chosen.name), "…"]));
    const shown = await results.run(async (signal) => {
      const file = await snapshot(chosen);
      return work({ file, options }, signal).catch((error) => {
        if (!(error instanceof Problem)) throw error;
        return [problemView(error), optionsForm(error, options, (changed) => open(chosen, changed))];
      });
    });
    if (!shown) return;
    announce(view.querySelector(".summary"));
    view.scrollIntoView({ block: "nearest" });
  }

  onFileChosen(view.querySelector("input"), openFile);
  return { view, open, refuse: (reason) => showInstead(problemView(new Problem(reason))) };
}
