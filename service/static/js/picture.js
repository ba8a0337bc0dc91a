// The question for a model that takes pictures: a drawing, a picture file, or the example.

import { placeholder, verdict } from "./answer.js";
import { predict } from "./api.js";
import { figure, inkGrid, probabilityChart } from "./charts.js";
import { showCommand } from "./curl.js";
import { element, fromTemplate, onFileChosen } from "./dom.js";
import { exampleRow } from "./fields.js";
import { numberAnswer } from "./number.js";
import { announce } from "./outlet.js";
import { Pad } from "./pad.js";

/** The least time between the calls that follow a moving pen, in milliseconds. */
const PAUSE = 120;

/** `openFile` is given each file that the user chooses. */
export function pictureQuestion(model, answer, command, openFile) {
  const view = fromTemplate("picture");
  const preview = view.querySelector("img");
  const noPreview = view.querySelector(".no-preview");
  const pad = new Pad(view.querySelector("canvas"), followPen);
  let unsent = false;
  let following = false;

  /** `prepare` resolves to the call. It is part of the work, so that clearing the pad abandons it too. */
  async function ask(prepare) {
    const shown = await answer.run(async (signal) => {
      const call = { ...(await prepare()), explain: true };
      if (!signal.aborted) showCommand(command, model, call);
      const reply = await predict(model, call, signal);
      if (reply.digits) return numberAnswer(model, reply);
      const grid = figure("What the model saw", inkGrid(model, reply.grid?.flat() ?? exampleRow(model)));
      return [
        verdict(model, reply),
        element("div", { class: "figures" }, grid, probabilityChart(model, reply)),
      ];
    });
    if (shown) announce(answer.place.querySelector(".verdict"));
  }

  function hidePreview() {
    preview.hidden = true;
    noPreview.hidden = true;
    preview.removeAttribute("src");
  }

  /** One call at a time, so that a slow service is asked less often and still gets the last stroke. */
  async function followPen() {
    hidePreview();
    unsent = true;
    if (following) return;
    following = true;
    do {
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
      if (!unsent) break;
      unsent = false;
      await ask(async () => ({ file: await pad.toFile(), unsaved: true }));
    } while (unsent);
    following = false;
  }

  function clear() {
    unsent = false;
    pad.clear();
    hidePreview();
    command.replaceChildren();
    answer.show(placeholder("The answer appears as you draw."));
  }

  function open(file, { unsaved = false } = {}) {
    clear();
    answer.show(placeholder("Reading the picture…"));
    preview.src = URL.createObjectURL(file);
    view.scrollIntoView({ block: "nearest" });
    ask(async () => ({ file, unsaved }));
  }

  // The service reads formats that browsers do not, such as HEIC and TIFF.
  preview.addEventListener("load", () => (preview.hidden = false));
  preview.addEventListener("error", () => (noPreview.hidden = false));
  for (const ending of ["load", "error"])
    preview.addEventListener(ending, () => URL.revokeObjectURL(preview.src));
  onFileChosen(view.querySelector("input"), openFile);
  view.querySelector(".clear").addEventListener("click", clear);
  view.querySelector(".example").addEventListener("click", () => {
    clear();
    ask(async () => ({ json: model.example }));
  });
  clear();
  return { view, open };
}
