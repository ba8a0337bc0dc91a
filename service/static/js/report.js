// How far to trust a model: its scores, its guarantee, its mistakes and how it was made.

import { element, list, text, tiles } from "./dom.js";
import { count, counted, percent } from "./format.js";
import { guaranteeView } from "./guarantee.js";
import { tradeOffs } from "./trade-offs.js";

/** The characters of class names that fit across a phone. Beyond that, long ones are turned on their side. */
const MOST_ACROSS = 20;

/** Those that the model has: an imported one, for instance, was trained elsewhere. */
function scores(model) {
  const { baseline, test_errors, n_test, train_score, training_iterations, balanced_accuracy, auc } = model;
  const known = [
    ["Test score", percent(model.test_score), `${count(test_errors)} wrong of ${count(n_test)} held out`],
    baseline !== null && ["Classic perceptron", percent(baseline.test_score), "on the same held-out rows"],
    train_score !== null && ["Training score", percent(train_score), `on ${counted(model.n_train, "row")}`],
    training_iterations !== null && [
      "Training iterations",
      count(training_iterations),
      baseline !== null && `classic: ${count(baseline.training_iterations)}`,
    ],
    balanced_accuracy !== null && [
      "Balanced accuracy",
      percent(balanced_accuracy),
      "the mean of the recalls",
    ],
    auc !== null && ["AUC", auc.toFixed(3), "on the held-out rows"],
  ];
  return tiles(known.filter(Boolean).slice(0, 4));
}

function confusionMatrix({ classes, confusion_matrix, precision, recall }) {
  const share = (value) => element("td", { class: "share" }, value === null ? "–" : percent(value));
  const header = (scope, content) => element("th", { scope }, content);
  const rows = confusion_matrix.map((counts, row) => {
    const kind = (rows, column) => (rows === 0 ? "none" : column === row ? "right" : "wrong");
    const cells = counts.map((rows, column) => element("td", { class: kind(rows, column) }, count(rows)));
    const label = classes[row];
    return element(
      "tr",
      {},
      header("row", text(label)),
      cells,
      share(recall[label]),
      share(precision[label]),
    );
  });
  const columns = [...classes, "Recall", "Precision"].map((name) =>
    element("th", { scope: "col", class: String(name).length > 2 && "long" }, text(name)),
  );
  const table = element(
    "table",
    { class: classes.join("  ").length > MOST_ACROSS ? "confusion crowded" : "confusion" },
    element("thead", {}, element("tr", {}, header("col", "True"), columns)),
    element("tbody", {}, rows),
  );
  return [
    element("h3", { id: "confusion-title" }, "Confusion matrix"),
    element(
      "p",
      { class: "hint" },
      "Held-out rows by their true class (down) and their prediction (across).",
    ),
    element(
      "div",
      { class: "scroll", role: "region", "aria-labelledby": "confusion-title", tabindex: 0 },
      table,
    ),
  ];
}

function origin(model) {
  const gap = (100 * model.calibration_error).toFixed(1);
  const routine = model.notes.filter((note) => !model.warnings.includes(note));
  const facts = [
    `Recipe: ${model.recipe}.`,
    model.stopped_by !== null && `Training was stopped by ${model.stopped_by}.`,
    `On held-out rows, confidence differs from accuracy by ${gap} points on average.`,
    `Version ${model.version}, made on ${model.trained_at.slice(0, 10)}.`,
  ];
  const folded = element("summary", {}, `${counted(routine.length, "note")} on the data`);
  return [
    element("h3", {}, "How it was made"),
    list("small", facts),
    routine.length > 0 && element("details", { class: "notes" }, folded, list("small", routine)),
  ];
}

export function reportSection(model) {
  const warnings = model.warnings.filter((warning) => !model.guarantee.caveats.includes(warning));
  const body = element(
    "div",
    { class: "body" },
    element("h2", { id: "report-title" }, "How far to trust this model"),
    scores(model),
    warnings.length > 0 && list("caution attention", warnings),
    element(
      "div",
      { class: "columns" },
      guaranteeView(model),
      element("div", {}, confusionMatrix(model), origin(model)),
    ),
    model.trade_offs !== null && tradeOffs(model),
  );
  return element("section", { class: "card report", "aria-labelledby": "report-title" }, body);
}
