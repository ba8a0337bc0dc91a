// Scoring a table: the upload, a summary, and the results a page at a time.

import { FOR_REVIEW, isBroken, isDoubtful, rivals, rowWarnings, warningView } from "./answer.js";
import { predict, Problem } from "./api.js";
import { showCommand } from "./curl.js";
import { element, fill, fromTemplate, save, series, text } from "./dom.js";
import { count, counted, probability } from "./format.js";
import { Outlet } from "./outlet.js";
import { uploadSection } from "./upload.js";

const PAGE_ROWS = 15;

function summary(model, file, predictions, { ignored_columns = [], skipped_lines = [] }) {
  const tally = new Map(model.classes.map((label) => [label, 0]));
  for (const { prediction } of predictions) tally.set(prediction, tally.get(prediction) + 1);
  const chips = Array.from(
    tally,
    ([label, rows]) =>
      rows > 0 && element("li", {}, element("strong", {}, text(label)), `: ${counted(rows, "row")}`),
  );
  const doubtful = count(predictions.filter(isDoubtful).length);
  return element(
    "div",
    { class: "summary" },
    element("h3", {}, text(file.name), `: ${counted(predictions.length, "row")}, ${doubtful} doubtful`),
    predictions[0].warnings.filter(isBroken).map(warningView),
    element("ul", { class: "tally", "aria-label": "Rows by prediction" }, chips),
    element(
      "p",
      { class: "hint" },
      "A row is doubtful if it has a warning, or if a second label cannot be ruled out.",
      "review" in predictions[0] && ` So are the ${count(predictions.filter((one) => one.review).length)} for review.`,
      ignored_columns.length > 0 && [" Columns not used: ", series(ignored_columns, "and"), "."],
      skipped_lines.length > 0 && [" Lines not read as rows: ", series(skipped_lines, "and"), "."],
    ),
  );
}

function resultRow(answer, index, withId) {
  const warnings = rowWarnings(answer).map(({ message }) => message);
  const doubts = [answer.review && FOR_REVIEW, rivals(answer), ...warnings].filter(Boolean);
  return element(
    "tr",
    { class: isDoubtful(answer) && "doubtful" },
    element("th", { scope: "row", class: "number" }, count(index + 1)),
    withId && element("td", {}, text(answer.id ?? "")),
    element("td", {}, text(answer.prediction)),
    element("td", { class: "number" }, probability(answer.confidence)),
    element(
      "td",
      { class: "doubts" },
      doubts.map((doubt) => element("p", {}, doubt)),
    ),
  );
}

/** Only one page of rows is ever in the document, which is what keeps it quick at the row limit. */
function pagedRows(model, answers, download) {
  const view = fromTemplate("rows");
  const [onlyDoubtful, page] = view.querySelectorAll("input");
  const [previous, next] = view.querySelectorAll(".pager button");
  const all = [...answers.keys()];
  const doubtful = all.filter((index) => isDoubtful(answers[index]));
  const withIds = answers.some((answer) => "id" in answer);

  function turnTo(wanted) {
    const indices = onlyDoubtful.checked ? doubtful : all;
    const pages = Math.ceil(indices.length / PAGE_ROWS);
    const number = Math.min(Math.max(Math.trunc(wanted) || 1, 1), pages);
    const shown = indices.slice((number - 1) * PAGE_ROWS, number * PAGE_ROWS);
    fill(
      view.querySelector("tbody"),
      shown.map((index) => resultRow(answers[index], index, withIds)),
    );
    Object.assign(page, { value: number, max: pages });
    view.querySelector("[role=status]").textContent = `of ${count(pages)}`;
    view.querySelector(".pager").hidden = pages === 1;
    // Not `disabled`, which would take the focus away from a keyboard user on the last page.
    previous.setAttribute("aria-disabled", number === 1);
    next.setAttribute("aria-disabled", number === pages);
  }

  if (model.target) fill(view.querySelector(".predicted"), "Predicted ", text(model.target));
  if (!withIds) view.querySelector(".id").remove();
  onlyDoubtful.disabled = doubtful.length === 0;
  onlyDoubtful.addEventListener("change", () => turnTo(1));
  page.addEventListener("change", () => turnTo(page.valueAsNumber));
  previous.addEventListener("click", () => turnTo(page.valueAsNumber - 1));
  next.addEventListener("click", () => turnTo(page.valueAsNumber + 1));
  const progress = new Outlet(view.querySelector(".outlet"));
  view.querySelector(".download").addEventListener("click", () => progress.run(download));
  turnTo(1);
  return view;
}

/** `openFile` is given each file that the user chooses. */
export function tableSection(model, openFile) {
  const view = fromTemplate("table");
  const command = view.querySelector(".command");

  function send(call, signal) {
    if (!signal.aborted) showCommand(command, model, call);
    return predict(model, call, signal);
  }

  /** The service writes the CSV, since it is what makes the cells safe to open in a spreadsheet. */
  async function download(call, signal) {
    const stem = call.file.name.replace(/\.\w+(\.gz)?$/, "");
    save(await send({ ...call, csv: true }, signal), `${stem}-predictions.csv`);
  }

  async function score(call, signal) {
    const reply = await send(call, signal);
    if (reply.grid) throw new Problem("That is a picture. Give its name an ending such as .png.");
    const answers = reply.predictions ?? [reply]; // a JSON file may hold a single row
    return [
      summary(model, call.file, answers, reply),
      pagedRows(model, answers, (signal) => download(call, signal)),
    ];
  }

  return uploadSection(view, score, openFile);
}
