// The figures that go with an answer. Each is a table or a list, with its numbers in plain text.

import { element, text } from "./dom.js";
import { counted, probability, signed } from "./format.js";

const MOST_BARS = 8;
const MOST_CLASSES = 10;
const GRID_SIDE = 8;

function methodSentence(method) {
  if (method === "exact") return "The split is exact.";
  return `The model is not linear, so the split is by ${method.replaceAll("_", " ")}.`;
}

export function figure(caption, ...content) {
  return element("figure", {}, element("figcaption", {}, caption), content);
}

function barRow(label, length, value, kind) {
  return element(
    "tr",
    { class: kind },
    element("th", { scope: "row" }, label),
    element("td", { class: "track" }, element("span", { "--length": length })),
    element("td", { class: "number" }, value),
  );
}

export function probabilityChart(model, { prediction, prediction_set, explanation }) {
  const share = (label) => explanation.probabilities[label];
  const likeliest = model.classes.toSorted((a, b) => share(b) - share(a)).slice(0, MOST_CLASSES);
  const labels = model.classes.length > MOST_CLASSES ? likeliest : model.classes;
  const kind = (label) => (label === prediction ? "chosen" : prediction_set.includes(label) && "rival");
  const rows = labels.map((label) =>
    barRow(text(label), share(label), probability(share(label)), kind(label)),
  );
  return figure(
    labels === likeliest ? `The ${MOST_CLASSES} likeliest classes` : "Probability of each class",
    element("table", { class: "bars probabilities" }, element("tbody", {}, rows)),
  );
}

export function contributionChart(model, { prediction, explanation }) {
  const ranked = model.features
    .map((name) => ({ label: text(name), value: explanation.contributions[name] }))
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  if (ranked.length > MOST_BARS + 1) {
    const rest = ranked.splice(MOST_BARS);
    ranked.push({
      label: element("span", { class: "number" }, counted(rest.length, "other")),
      value: rest.reduce((sum, { value }) => sum + value, 0),
    });
  }
  const longest = Math.max(...ranked.map(({ value }) => Math.abs(value))) || 1;
  const rows = ranked.map(({ label, value }) =>
    barRow(label, Math.abs(value) / longest, signed(value), value < 0 ? "against" : "for"),
  );
  return figure(
    "What drove the answer",
    element("table", { class: "bars contributions" }, element("tbody", {}, rows)),
    element(
      "p",
      { class: "hint" },
      ["Bars to the right count for ", text(prediction), ", and bars to the left against. "],
      `With a base of ${signed(explanation.base)} they add up to its score, `,
      `${signed(explanation.scores[prediction])}. ${methodSentence(explanation.method)}`,
    ),
  );
}

export function inkGrid(model, inks) {
  const cells = inks.map((ink, index) =>
    element("span", { "--ink-share": ink / model.schema[index].maximum }),
  );
  const label = `${GRID_SIDE} by ${GRID_SIDE} grid of ink`;
  return element("div", { class: "grid", role: "img", "aria-label": label }, cells);
}
