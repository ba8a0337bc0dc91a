// The question for a model of a table: a form built from its schema.

import { placeholder, verdict } from "./answer.js";
import { predict, Problem } from "./api.js";
import { contributionChart, probabilityChart } from "./charts.js";
import { showCommand } from "./curl.js";
import { element, fill, fromTemplate } from "./dom.js";
import { exampleRow, Field } from "./fields.js";
import { counted } from "./format.js";
import { announce } from "./outlet.js";

export function formQuestion(model, answer, command) {
  const view = fromTemplate("form");
  const fields = new Map(model.schema.map((feature, index) => [feature.name, new Field(feature, index)]));
  const outdated = element("p", { class: "outdated" }, "The values have changed since. Press Predict again.");

  async function work(signal) {
    command.replaceChildren();
    const entries = Array.from(fields, ([name, field]) => [name, field.read()]);
    const wrong = entries.filter(([, value]) => value === undefined).length;
    if (wrong) throw new Problem(`Nothing was sent. Correct ${counted(wrong, "marked field")} first.`);
    const call = { json: { features: Object.fromEntries(entries) }, explain: true };
    showCommand(command, model, call);
    const reply = await predict(model, call, signal).catch((problem) => {
      for (const { field, message } of problem.faults ?? []) fields.get(field)?.complain(message);
      throw problem;
    });
    return [verdict(model, reply), probabilityChart(model, reply), contributionChart(model, reply)];
  }

  async function submit() {
    if (!(await answer.run(work))) return;
    announce(answer.place.querySelector(".verdict"));
    const invalid = view.querySelector("[aria-invalid=true]");
    if (invalid) invalid.focus();
    else answer.place.firstElementChild.scrollIntoView({ block: "nearest" });
  }

  function clear() {
    for (const field of fields.values()) field.complain("");
    command.replaceChildren();
    answer.show(placeholder("Fill in the form, or load the example."));
  }

  view.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  view.addEventListener("input", () => {
    answer.cancel();
    answer.place.querySelector(".verdict")?.before(outdated);
  });
  view.addEventListener("reset", clear);
  view.querySelector(".example").addEventListener("click", () => {
    exampleRow(model).forEach(
      (value, index) => (fields.get(model.features[index]).input.value = value ?? ""),
    );
    submit();
  });
  fill(
    view.querySelector(".fields"),
    Array.from(fields.values(), (field) => field.view),
  );
  clear();
  return { view };
}
