// What other thresholds, and limits on automatic errors, would give on the held-out rows.

import { figure } from "./charts.js";
import { element, numberTable, prose, text } from "./dom.js";
import { exactPercent, lowerBound, percent } from "./format.js";

/** A share as a bar. The darker part of it is what is certain. */
function bar(share, least) {
  if (share === null) return "–";
  return element(
    "span",
    { class: "share-bar", "--length": share, "--least": least ?? share },
    percent(share),
    least !== undefined && element("small", {}, ` ≥ ${lowerBound(least)}`),
  );
}

function thresholds({ label, thresholds }, served) {
  const rows = thresholds.map((line) => ({
    kind: line.threshold === served?.probability && "served",
    heading: String(line.threshold),
    cells: [bar(line.flagged), bar(line.precision, line.precision_bound), bar(line.recall, line.recall_bound)],
  }));
  return figure(
    ["Predicting ", text(label), " from a threshold"],
    numberTable("trade-off thresholds", ["Threshold", "Flagged", "Precision", "Recall"], rows),
  );
}

function limits({ limits }, served) {
  const rows = limits.map((line) => ({
    kind: line.max_error === served?.max_error && line.share === served.share && "served",
    heading: exactPercent(line.max_error),
    cells: [bar(line.share)],
  }));
  return figure(
    "A limit on the errors of automatic answers",
    numberTable("trade-off limits", ["Limit", "Automatic; the rest are for review"], rows),
  );
}

export function tradeOffs({ trade_offs, guarantee }) {
  const advice =
    `Each table's limits all hold at once, with ${exactPercent(1 - guarantee.delta)} confidence and under the ` +
    "assumptions above. So you may pick a line, and give it to `--threshold` or `--max-error`.";
  return [
    element("h3", { class: "trade-offs-title" }, "Trade-offs on the held-out rows"),
    element("p", { class: "hint" }, prose(advice)),
    element(
      "div",
      { class: "columns trade-offs" },
      thresholds(trade_offs, guarantee.threshold),
      limits(trade_offs, guarantee.automatic),
    ),
  ];
}
