// What a model promises, always with what that assumes and any sign that it may be false.

import { element, list, prose, series, text } from "./dom.js";
import { bound, count, exactPercent, lowerBound, percent } from "./format.js";

const atMost = (share) => element("strong", {}, `At most ${bound(share)}`);

function setPromises({ classes, guarantee }) {
  const shortfalls = new Map(Object.entries(guarantee.unsupported));
  const promise = (label, whose) => [
    atMost(guarantee.epsilon[label]),
    [" of ", whose, " get a prediction set that leaves out the true class."],
  ];
  const short = classes.filter((label) => shortfalls.has(String(label)));
  const met = classes.filter((label) => !short.includes(label));
  const metRows = short.length ? ["the rows of each of ", series(met, "and")] : "each class's rows";
  return [
    met.length > 0 && promise(met[0], met.length === 1 ? [text(met[0]), " rows"] : metRows),
    ...short.map((label) => {
      const { held_out_rows, rows_needed } = shortfalls.get(String(label));
      const asked = exactPercent(guarantee.requested_epsilon);
      const reason = ` ${asked} would need ${count(rows_needed)} held-out rows; it has ${count(held_out_rows)}.`;
      return [promise(label, [text(label), " rows"]), element("span", { class: "shortfall" }, reason)];
    }),
  ];
}

function recallPromise({ label, at_least, false_alarms }) {
  return [
    atMost(1 - at_least),
    [" of ", text(label), " rows are predicted as something else."],
    false_alarms !== null && [
      ` The cost: ${percent(false_alarms)} of the other held-out rows were called `,
      text(label),
      ".",
    ],
  ];
}

function automaticPromise({ max_error, confidence, share }) {
  if (confidence === null) return "No answer is automatic: every one is for review.";
  return [
    atMost(max_error),
    ` of automatic answers are wrong. ${percent(share)} of the held-out rows were automatic, `,
    "and the rest were for review.",
  ];
}

/** Of the class that is rare or was named. The confusion matrix has the others' estimates. */
function classPromise({ guarantee: { precision, recall_bound, threshold }, trade_offs }) {
  const { label } = trade_offs;
  return [
    element("strong", {}, `At least ${lowerBound(precision[label])}`),
    [" of predictions of ", text(label), " are right, and "],
    element("strong", {}, `at least ${lowerBound(recall_bound[label])}`),
    " of its rows are found.",
    threshold !== null && ` It is predicted from a probability of ${exactPercent(threshold.probability)}.`,
  ];
}

export const caveats = ({ guarantee }) =>
  guarantee.caveats.map((caveat) =>
    element("p", { class: "caution caveat" }, element("strong", {}, "These bounds may be false. "), caveat),
  );

export function guaranteeView(model) {
  const { delta, risk_bound, recall, automatic, assumptions } = model.guarantee;
  return element(
    "div",
    { id: "guarantee" },
    element("h3", {}, "The guarantee"),
    element(
      "p",
      { class: "caution grave refuted", hidden: "" },
      "Labels from live traffic have refuted this guarantee. The Monitor view says how.",
    ),
    element("p", {}, `On new rows, each of these holds with ${exactPercent(1 - delta)} confidence:`),
    model.trade_offs !== null &&
      list("decision", [classPromise(model), automatic !== null && automaticPromise(automatic)]),
    list("promises", [
      [atMost(risk_bound), " of predictions are wrong."],
      Boolean(recall) && recallPromise(recall),
      ...setPromises(model),
    ]),
    caveats(model),
    element(
      "p",
      { class: "hint" },
      "A prediction set is the labels that cannot be ruled out for a row. ",
      "Each class has a threshold of its own, so they are not always the likeliest ones.",
    ),
    element("h3", {}, `What it assumes (delta is ${delta})`),
    list("small", assumptions.map(prose)),
  );
}
