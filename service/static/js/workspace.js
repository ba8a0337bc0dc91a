// All that the page shows of one version of a model, built from its entry in /model-info.

import { peek, Problem } from "./api.js";
import { fromTemplate } from "./dom.js";
import { evaluationSection } from "./evaluation.js";
import { formQuestion } from "./form.js";
import { lookupSection } from "./lookup.js";
import { Monitor } from "./monitor.js";
import { Outlet } from "./outlet.js";
import { pictureQuestion } from "./picture.js";
import { reportSection } from "./report.js";
import { tableSection } from "./table.js";

/** By its name too, since many systems give a HEIC file no type. */
const isPicture = (file) => file.type.startsWith("image/") || /\.(heic|heif|avif)$/i.test(file.name);

/** `switchTo` is given the live version's entry, if that has changed and the user asks for it. */
export function workspace(model, switchTo) {
  const view = fromTemplate("workspace");
  const part = (selector) => view.querySelector(selector);
  const answer = new Outlet(part(".outlet"));
  const question = model.takes_pictures
    ? pictureQuestion(model, answer, part(".command"), (file) => open([file]))
    : formQuestion(model, answer, part(".command"));
  const table = tableSection(model, (file) => open([file]));
  const evaluation = evaluationSection(model, (file) => open([file]));
  const monitor = new Monitor(model);
  const isMonitoring = () => !part(".monitoring").hidden;
  let live = model;

  /** Files go where their kind belongs, whichever way they came. */
  function open([file, ...others], options) {
    const section = isMonitoring() ? evaluation : table;
    if (others.length)
      section.refuse(`Expected one file, got ${others.length + 1}. Drop them one at a time.`);
    else if (!isPicture(file)) section.open(file);
    else if (isMonitoring()) section.refuse("A picture has no label. Choose a labelled table.");
    else if (model.takes_pictures) question.open(file, options);
    else section.refuse(`${model.name} takes no pictures. Choose a table, or another model.`);
  }

  function show(name) {
    part(".asking").hidden = name === "monitor";
    part(".monitoring").hidden = name !== "monitor";
  }

  async function checkVersion() {
    live = await peek(`model-info/${model.name}`).catch(() => live);
    part(".superseded").hidden = live.version === model.version;
    part(".superseded span").textContent =
      `Version ${live.version} is now live. This page still shows ${model.version}.`;
  }

  async function checkPromises() {
    // A service with no database answers 503, and an idle tab should not keep adding to its errors.
    if (monitor.state instanceof Problem && !isMonitoring()) return;
    await monitor.refresh();
    if (monitor.state.status) part(".refuted").hidden = monitor.state.status !== "broken";
  }

  view.classList.toggle("pictures", model.takes_pictures);
  part(".description").textContent = model.description;
  part(".notice").textContent = model.notice;
  part(".superseded button").addEventListener("click", () => switchTo(live));
  part(".question").append(question.view);
  part(".asking").append(table.view, reportSection(model));
  part(".monitoring").append(monitor.view, evaluation.view);
  monitor.view.firstElementChild.after(lookupSection(model));
  return { view, open, show, refresh: () => Promise.all([checkVersion(), checkPromises()]) };
}
