// Checking the promises on a labelled file, of which the service keeps nothing.

import { evaluate } from "./api.js";
import { showCommand } from "./curl.js";
import { element, fromTemplate, list, text } from "./dom.js";
import { assumptionsView, promiseTable, statusView, uncounted } from "./findings.js";
import { counted } from "./format.js";
import { uploadSection } from "./upload.js";

/** `openFile` is given each file that the user chooses. */
export function evaluationSection(model, openFile) {
  const view = fromTemplate("evaluation");
  const command = view.querySelector(".command");

  async function judge(call, signal) {
    const found = await evaluate(model, call, signal);
    showCommand(command, model, call, {
      route: "feedback",
      title: "To store these rows as feedback, give the file an id column and run",
    });
    const title = element(
      "h3",
      {},
      text(call.file.name),
      `: ${counted(found.rows, "row")} evaluated, none stored`,
    );
    return [
      element("div", { class: "summary" }, title, statusView(found)),
      found.notes.length > 0 && list("small", found.notes),
      promiseTable(found),
      uncounted(found),
      found.status === "no_alarm" &&
        element("p", { class: "hint" }, "No alarm is no proof: these rows may be too few to show a fault."),
      assumptionsView(model, found),
    ];
  }

  return uploadSection(view, judge, openFile);
}
