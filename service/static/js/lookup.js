// What an id was told: its predictions from the record, why, and its label.

import { verdict } from "./answer.js";
import { get, predict } from "./api.js";
import { contributionChart } from "./charts.js";
import { element, list, text } from "./dom.js";
import { counted, probability } from "./format.js";
import { Outlet } from "./outlet.js";

const EARLIER_LISTED = 10;

const when = ({ time }) => `${time.slice(0, 10)} at ${time.slice(11, 19)} UTC`;

/** The record keeps no explanation, so the version that answered is asked again, outside the traffic. */
async function explanation(name, { version, features }, signal) {
  try {
    const model = await get(`model-info/${name}?version=${version}`, { signal });
    const call = { json: { features }, explain: true, options: { monitor: "false" } };
    return contributionChart(model, await predict(model, call, signal));
  } catch (problem) {
    return element("p", { class: "hint" }, `There is no explanation. ${problem.message}`);
  }
}

function labelView(label, { prediction }) {
  if (label === null) return element("p", { class: "label" }, "No label has come for it yet.");
  const outcome = String(label) === String(prediction) ? "right" : "wrong";
  return element("p", { class: "label" }, "Its label is ", text(label), `, so the answer was ${outcome}.`);
}

export function lookupSection(model) {
  const input = element("input", { type: "text", required: "", autocomplete: "off" });
  const outlet = new Outlet(element("div", { class: "outlet" }));

  async function work(signal) {
    const path = `predictions/${model.name}/${encodeURIComponent(input.value)}`;
    const { predictions, label } = await get(path, { signal });
    const [latest, ...earlier] = predictions.toReversed();
    const warnings = latest.warnings.map((code) => ({ code, message: code }));
    const values = Object.entries(latest.features).map(([name, value]) => [text(name), ": ", text(value ?? "none")]);
    const line = (one) => [`${when(one)}: `, text(one.prediction), `, ${probability(one.confidence)}`];
    const told = element(
      "div",
      { class: "stack" },
      element("p", { class: "hint" }, `Answered on ${when(latest)}, by version ${latest.version}.`),
      verdict(model, { ...latest, warnings }),
      labelView(label, latest),
      element("details", {}, element("summary", {}, "Its features"), list("small", values)),
      earlier.length > 0 &&
        element(
          "details",
          {},
          element("summary", {}, counted(earlier.length, "earlier prediction")),
          list("small", earlier.slice(0, EARLIER_LISTED).map(line)),
        ),
    );
    return element("div", { class: "columns" }, told, await explanation(model.name, latest, signal));
  }

  const onsubmit = (event) => {
    event.preventDefault();
    outlet.run(work);
  };
  const form = element(
    "form",
    { class: "actions", onsubmit },
    element("label", {}, "Id ", input),
    element("button", {}, "Look up"),
  );
  return element(
    "section",
    { class: "card lookup", "aria-label": "Look up an id" },
    element("div", { class: "body stack" }, element("h2", {}, "Look up an id"), form, outlet.place),
  );
}
