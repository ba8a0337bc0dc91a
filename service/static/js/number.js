// The answer to a picture of several digits: the number, then each digit with the grid that it was read from.

import { isBroken, isDoubtful, rivals, rowWarnings, standing, warningView } from "./answer.js";
import { figure, inkGrid } from "./charts.js";
import { element, text } from "./dom.js";
import { probability } from "./format.js";

function digitItem(model, digit) {
  return element(
    "li",
    { class: isDoubtful(digit) && "doubtful" },
    inkGrid(model, digit.grid.flat()),
    element("p", {}, element("strong", {}, text(digit.prediction)), ` ${probability(digit.confidence)}`),
  );
}

function digitDoubts(digit, index) {
  const doubts = [rivals(digit) && [rivals(digit), "."], ...rowWarnings(digit).map(({ message }) => message)];
  return element(
    "p",
    { class: "caution warning" },
    element("strong", {}, `Digit ${index + 1}, read as `, text(digit.prediction), ":"),
    doubts.filter(Boolean).map((doubt) => [" ", doubt]),
  );
}

export function numberAnswer(model, answer) {
  const { digits } = answer;
  // The headline says that there are several digits, and each digit's warnings are given with its place.
  const told = new Set([
    "several_digits",
    ...digits.flatMap(({ warnings }) => warnings.map(({ code }) => code)),
  ]);
  const verdict = element(
    "div",
    { class: digits.some(isDoubtful) ? "verdict doubtful" : "verdict" },
    element(
      "p",
      { class: "headline" },
      element("strong", { class: "prediction" }, answer.text),
      element("span", {}, ` ${digits.length} digits`),
    ),
    answer.warnings.filter((warning) => isBroken(warning) || !told.has(warning.code)).map(warningView),
    digits.map((digit, index) => isDoubtful(digit) && digitDoubts(digit, index)),
    element("p", { class: "hint" }, "Check that no digit is missing. ", standing(answer)),
  );
  const items = digits.map((digit) => digitItem(model, digit));
  const caption = "What the model saw, and its confidence in each digit";
  return [verdict, figure(caption, element("ol", { class: "digits" }, items))];
}
