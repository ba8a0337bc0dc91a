// Calls to the service's public API.

import { apiKey, askForKey } from "./key.js";

/** Where the service is, with any path prefix that a proxy gives it. */
export const ROOT = new URL("../..", import.meta.url);

/** A failure to show to the user. `faults` are the API's `errors`. */
export class Problem extends Error {
  constructor(detail, faults = []) {
    super(detail);
    this.faults = faults;
  }
}

function unreachable() {
  throw new Problem("No whole reply came. Check that the service is running, and try again.");
}

async function request(path, { headers, mayAskForKey = true, ...options }) {
  const credentials = apiKey() ? { "X-API-Key": apiKey() } : {};
  const sent = fetch(new URL(path, ROOT), { ...options, headers: { ...headers, ...credentials } });
  const reply = await sent.catch(unreachable);
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => null); // a proxy's error page is not JSON
  if (reply.status === 401 && mayAskForKey && (await askForKey()))
    return request(path, { headers, ...options });
  throw new Problem(problem?.detail ?? `The service answered with status ${reply.status}.`, problem?.errors);
}

export async function get(path, options = {}) {
  return (await request(path, options)).json().catch(unreachable);
}

/** The same, for a call that the user did not make, which must not interrupt them. */
export const peek = (path) => get(path, { mayAskForKey: false });

/** The query parameters of a call. An option of several lines is given once for each. */
export function parameters({ explain, options = {} }) {
  const query = new URLSearchParams(explain ? { explain } : {});
  for (const [name, lines] of Object.entries(options)) {
    for (const line of lines.split(/\r?\n/).filter(Boolean)) query.append(name, line);
  }
  return query;
}

/**
 * Post a call, which is `{ json }` or `{ file }` with an optional `explain`, `csv` or table's `options`.
 *
 * It names the version that the page describes, so that no answer stands beside another model's guarantee.
 */
async function post(route, model, call, signal) {
  const { json, file, csv } = call;
  const headers = { Accept: csv ? "text/csv" : "application/json" };
  const body = file ? new FormData() : JSON.stringify(json);
  if (file) body.set("file", file);
  else headers["Content-Type"] = "application/json";
  const query = parameters(call);
  query.set("version", model.version);
  const reply = await request(`${route}/${model.name}?${query}`, { method: "POST", headers, body, signal });
  return (csv ? reply.blob() : reply.json()).catch(unreachable);
}

export const predict = (model, call, signal) => post("predict", model, call, signal);

export const evaluate = (model, call, signal) => post("evaluate", model, call, signal);
