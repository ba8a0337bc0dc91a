// What labelled rows show of each promise, whether they are feedback or a file's.

import { element, list, numberTable, prose, text } from "./dom.js";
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

const ofPredictions = (found, part) =>
  Object.entries(found).map(([label, { precision, promised, ...one }]) => ({
    ...one,
    name: ["Wrongly predicted as ", text(label), part],
    mistakes: one.errors,
    rate: [1 - precision[1], 1 - precision[0]],
    promised: 1 - promised,
  }));

/** Each promise as a limit on a rate of mistakes. */
function promises({ errors, risk, by_class, recall, by_prediction, automatic, ...overall }) {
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
  const ofAutomatic = automatic && [
    { ...automatic, name: "Wrong automatic answers", mistakes: automatic.errors, rate: automatic.risk },
    ...ofPredictions(automatic.by_prediction, ", automatic").filter(({ rows }) => rows > 0),
    ...ofPredictions(automatic.review_by_prediction, ", for review").filter(({ rows }) => rows > 0),
  ];
  return [
    { ...overall, name: "Wrong predictions", mistakes: errors, rate: risk },
    ofRecall,
    ...ofPredictions(by_prediction, ""),
    ...(ofAutomatic ?? []),
    ...ofClasses,
  ];
}

const promiseRow = ({ name, mistakes, rows, rate, promised, broken }) => ({
  kind: broken && "broken",
  heading: [name, broken && [" ", element("strong", {}, "refuted")]],
  cells: [`${count(mistakes)} of ${count(rows)}`, rows > 0 ? interval(rate) : "unknown", bound(promised)],
});

export const promiseTable = (findings) =>
  numberTable(
    "findings",
    ["Mistake", "Seen", "True rate", "Promised"],
    promises(findings).filter(Boolean).map(promiseRow),
  );

export function uncounted({ fitted_on, unreadable, pending, spare, waiting }) {
  const reasons = [
    fitted_on > 0 && `${count(fitted_on)} that this version was fitted on`,
    unreadable > 0 && `${count(unreadable)} that it cannot read`,
    spare > 0 && `${count(spare)} of groups that have one counted`,
    waiting > 0 && `${count(waiting)} whose day's labels may not be complete`,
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
