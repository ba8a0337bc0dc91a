// One answer in plain words: the label, what cannot be ruled out, and every reason to distrust it.

import { element, series, text } from "./dom.js";
import { counted, probability } from "./format.js";

/** This warning is about the version, so it says nothing of one row that it does not say of all. */
export const isBroken = ({ code }) => code === "guarantee_broken";

export const rowWarnings = (answer) => answer.warnings.filter((warning) => !isBroken(warning));

export const isDoubtful = (answer) =>
  answer.review || answer.prediction_set.length > 1 || rowWarnings(answer).length > 0;

export const FOR_REVIEW = "For review: it is not sure enough to be automatic";

/** "Cannot rule out ...", or false if the prediction set holds the prediction alone. */
export function rivals({ prediction, prediction_set }) {
  const others = prediction_set.filter((label) => label !== prediction);
  return others.length > 0 && ["Cannot rule out ", series(others, "or")];
}

export function standing(answer) {
  const link = element("a", { href: "#guarantee" }, "the guarantee");
  if (answer.guaranteed === false) return ["Pictures are outside ", link, ", so take this as an estimate."];
  if (answer.warnings.some(isBroken)) return ["Labels have refuted ", link, ", so take this as an estimate."];
  const size = counted(answer.prediction_set.length, "label");
  return [`The prediction set holds ${size}. See `, link, " for what that promises."];
}

export function warningView(warning) {
  const kind = isBroken(warning) ? "caution warning grave" : "caution warning";
  return element("p", { class: kind }, element("strong", {}, "Warning: "), warning.message);
}

export function verdict(model, answer) {
  const doubt = rivals(answer);
  const trusted = !isDoubtful(answer) && answer.warnings.length === 0;
  return element(
    "div",
    { class: trusted ? "verdict" : "verdict doubtful" },
    Boolean(model.target) &&
      !model.takes_pictures &&
      element("p", { class: "target" }, text(model.target), " is"),
    element(
      "p",
      { class: "headline" },
      element("strong", { class: "prediction" }, text(answer.prediction)),
      element("span", {}, ` ${probability(answer.confidence)} confidence`),
    ),
    Boolean(answer.review) && element("p", { class: "caution review" }, FOR_REVIEW),
    doubt && element("p", { class: "caution rivals" }, doubt),
    answer.warnings.map(warningView),
    element("p", { class: "hint" }, standing(answer)),
  );
}

export const placeholder = (words) => element("p", { class: "placeholder" }, words);
