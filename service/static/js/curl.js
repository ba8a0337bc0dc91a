// The curl command that matches a call.

import { parameters, ROOT } from "./api.js";
import { element, fill, save } from "./dom.js";
import { apiKey } from "./key.js";

const forShell = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** curl reads a comma or a semicolon in a file's name as syntax, unless the name is in double quotes. */
const forCurl = (name) => (/^\w[\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`);

function command(model, call, route) {
  const { json, file, csv } = call;
  const url = new URL(`${route}/${model.name}`, ROOT);
  url.search = parameters(call);
  const lines = [
    `curl ${forShell(url.href)}`,
    apiKey() && '-H "X-API-Key: $API_KEY"',
    csv && "-H 'Accept: text/csv'",
    json && "-H 'Content-Type: application/json'",
    json ? `-d ${forShell(JSON.stringify(json))}` : `-F ${forShell(`file=@${forCurl(file.name)}`)}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

async function copy(code, button) {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: now copy it"; // browsers give no clipboard to a remote page without TLS
  }
}

/** Show the command in `place`. A file that is `unsaved` exists only in the page, so it is offered too. */
export function showCommand(
  place,
  model,
  call,
  { route = "predict", title = "The same call with curl" } = {},
) {
  const code = element("code", {}, command(model, call, route));
  const button = (label, onclick) => element("button", { type: "button", onclick }, label);
  const actions = element(
    "div",
    { class: "actions" },
    call.unsaved && button(`Save ${call.file.name}`, () => save(call.file, call.file.name)),
    button("Copy", (event) => copy(code, event.target)),
  );
  fill(
    place,
    element("div", { class: "heading" }, element("h3", {}, title), actions),
    element("pre", { tabindex: 0, role: "group", "aria-label": "curl command" }, code),
  );
}
