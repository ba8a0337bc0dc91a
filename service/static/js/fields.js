// A form field for each of a model's features, which reads what was typed or says why it cannot.

import { element, text } from "./dom.js";

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const COMMA_OF_EITHER_KIND = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** `{ value }` or `{ error }`. A decimal comma is taken, since some phone keypads have no point. */
function readNumber(typed, { minimum, maximum }) {
  const plain = typed.trim().replace("−", "-");
  if (!NUMBER.test(plain)) return { error: "Expected a number, such as 1234.5" };
  if (COMMA_OF_EITHER_KIND.test(plain)) {
    return { error: `Write either ${plain.replace(",", ".")} or ${plain.replace(",", "")}` };
  }
  const value = Number(plain.replace(",", "."));
  if (value < minimum) return { error: `Expected at least ${minimum}` };
  if (value > maximum) return { error: `Expected at most ${maximum}` };
  return { value };
}

function control({ type, categories, minimum, nullable, max_length }, attributes) {
  if (type === "text") {
    return element("textarea", { ...attributes, required: false, rows: 3, maxlength: max_length });
  }
  if (type === "category") {
    const options = categories.map((category) => new Option(category, category));
    return element("select", attributes, new Option(nullable ? "(missing)" : "Choose…", ""), options);
  }
  const inputmode = minimum >= 0 && "decimal"; // that keypad has no minus sign
  return element("input", {
    ...attributes,
    inputmode,
    placeholder: nullable && "optional",
    spellcheck: "false",
  });
}

/** A menu takes as many of the form's columns as its longest value needs. */
function width({ type, categories }) {
  const longest = type === "category" ? Math.max(...categories.map((category) => category.length)) : 0;
  if (longest > 26 || type === "text") return "field widest";
  return longest > 10 ? "field wide" : "field";
}

export class Field {
  constructor(feature, index) {
    const id = `feature-${index}`;
    this.feature = feature;
    this.error = element("p", { id: `${id}-error`, class: "error" });
    this.input = control(feature, {
      id,
      required: !feature.nullable && "",
      "aria-describedby": this.error.id,
      oninput: () => this.complain(""),
    });
    const label = element("label", { for: id }, text(feature.name));
    this.view = element("div", { class: width(feature) }, label, this.input, this.error);
  }

  complain(message) {
    this.error.textContent = message;
    this.input.setAttribute("aria-invalid", Boolean(message));
  }

  #parse() {
    const { feature, input } = this;
    if (feature.type === "text") return { value: input.value };
    if (input.value.trim() === "") return feature.nullable ? { value: null } : { error: "Expected a value" };
    return feature.type === "category" ? { value: input.value } : readNumber(input.value, feature);
  }

  /** The value, which the field then shows as it was read; or undefined, with the reason beside the field. */
  read() {
    const { value, error } = this.#parse();
    this.complain(error ?? "");
    if (!error) this.input.value = value ?? "";
    return value;
  }
}

/** The example's values, in the order of the features. */
export function exampleRow({ features, example }) {
  return Array.isArray(example.features) ? example.features : features.map((name) => example.features[name]);
}
