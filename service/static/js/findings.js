// What labelled rows show of each promise, whether they are feedback or a file's.

import { element, list, prose, text } from "./dom.js";
import { caveats } from "./guarantee.js";
import { bound, count, interval } from "./format.js";

const HEADLINES = { no_alarm: "No alarm", drifted: "Drifted", broken: "Broken" };

export const statusView = ({ status, summary }) =>
  element(
    "p",
    { class: `status ${status}` },
    element("strong", {}, HEADLINES[status]),
    " ",
    element("span", {}, summary),
  );

/** Each promise as a limit on a rate of mistakes. */
function promises({ errors, risk, by_class, recall, ...overall }) {
  const ofClasses = Object.entries(by_class).map(([label, found]) => ({
    ...found,
    name: ["Sets that miss ", text(label)],
    mistakes: found.misses,
    rate: found.miss_rate,
  }));
  const ofRecall = recall && {
    ...recall,
    name: [text(recall.label), " predicted as another class"],
    mistakes: recall.rows - recall.found,
    rate: [1 - recall.recall[1], 1 - recall.recall[0]],
    promised: 1 - recall.promised,
  };
  return [{ ...overall, name: "Wrong predictions", mistakes: errors, rate: risk }, ofRecall, ...ofClasses];
}

function promiseRow({ name, mistakes, rows, rate, promised, broken }) {
  const cell = (content) => element("td", { class: "number" }, content);
  return element(
    "tr",
    { class: broken && "broken" },
    element("th", { scope: "row" }, name, broken && [" ", element("strong", {}, "refuted")]),
    cell(`${count(mistakes)} of ${count(rows)}`),
    cell(rows > 0 ? interval(rate) : "unknown"),
    cell(bound(promised)),
  );
}

export function promiseTable(findings) {
  const titles = ["Seen", "True rate", "Promised"].map((title) =>
    element("th", { scope: "col", class: "number" }, title),
  );
  return element(
    "table",
    { class: "findings" },
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Mistake"), titles)),
    element("tbody", {}, promises(findings).filter(Boolean).map(promiseRow)),
  );
}

export function uncounted({ fitted_on, unreadable, pending }) {
  const reasons = [
    fitted_on > 0 && `${count(fitted_on)} that this version was fitted on`,
    unreadable > 0 && `${count(unreadable)} that it cannot read`,
    pending > 0 && `${count(pending)} still being scored`,
  ].filter(Boolean);
  return reasons.length > 0 && element("p", { class: "hint" }, `Rows not counted: ${reasons.join("; ")}.`);
}

export const assumptionsView = (model, { delta, assumptions }) =>
  element(
    "div",
    { class: "assumptions" },
    element("h3", {}, `What this assumes (delta is ${delta})`),
    list("small", assumptions.map(prose)),
    caveats(model),
  );
