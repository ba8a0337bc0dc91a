// The live bound on the error rate as labels came in, against the promise.

import { figure } from "./charts.js";
import { element, shape } from "./dom.js";
import { bound, count, exactPercent, interval } from "./format.js";

const TOPS = [0.01, 0.02, 0.04, 0.06, 0.1, 0.16, 0.2, 0.3, 0.4, 0.6, 0.8, 1];

/** The shapes fill a unit square that is stretched to fit, so the words stand outside it at their own size. */
function plot({ history, rows, promised }, top) {
  const at = (labelled, rate) => `${labelled / rows},${1 - rate / top}`;
  const line = (kind, points) => shape("polyline", { class: kind, points: points.join(" ") });
  const uppers = history.map((point) => at(point.rows, point.risk[1]));
  const lowers = history.map((point) => at(point.rows, point.risk[0]));
  const seen = history.map((point) => at(point.rows, point.errors / point.rows));
  return shape(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    line("rule", [at(0, top / 2), at(rows, top / 2)]),
    line("band", [...uppers, ...lowers.toReversed()]),
    line("promise", [at(0, promised), at(rows, promised)]),
    line("seen", seen),
  );
}

export function boundChart(feedback) {
  const { rows, errors, risk, promised } = feedback;
  const top = TOPS.find((rate) => rate >= Math.max(1.5 * promised, 1.1 * risk[1])) ?? 1;
  const labels = (kind, values) =>
    element(
      "div",
      { class: kind },
      values.map((value) => element("span", {}, value)),
    );
  // A mark of its own, since labels that came in one request are a single point, which makes no band.
  const now = element("span", {
    class: "now",
    "--low": risk[0] / top,
    "--high": risk[1] / top,
    "--seen": errors / rows / top,
  });
  const description = `The error rate is ${interval(risk)} after ${count(rows)} labels. The promise is at most ${bound(promised)}.`;
  return figure(
    "The error rate, as labels came in",
    element(
      "div",
      { class: "bound-chart", role: "img", "aria-label": description },
      labels("rates", [top, top / 2, 0].map(exactPercent)),
      element("div", { class: "plot" }, plot(feedback, top), now),
      labels("labelled", ["0", "labelled rows", count(rows)]),
    ),
    element(
      "ul",
      { class: "legend" },
      element("li", { class: "band" }, "Live bound"),
      element("li", { class: "seen" }, "Wrong so far"),
      element("li", { class: "promise" }, `Promise: at most ${bound(promised)}`),
    ),
  );
}
