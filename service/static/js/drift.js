// Traffic against the reference: what moved, and how.

import { figure } from "./charts.js";
import { element, series, text } from "./dom.js";
import { count, counted, percent } from "./format.js";

/** Drift stays reported once it is found, so the traffic of that moment is shown as well as the latest. */
function binsChart({ name, alarm_at_row, bins }) {
  const longest = Math.max(...bins.flatMap((bin) => [bin.reference, bin.at_alarm, bin.recent])) || 1;
  const bar = (kind, share) => element("td", { class: kind, "--length": share / longest }, percent(share));
  const rows = bins.map(({ label, reference, at_alarm, recent }) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, text(label)),
      bar("reference", reference),
      bar("traffic", at_alarm),
      bar("traffic", recent),
    ),
  );
  const titles = ["Bin", "Reference", "At alarm", "Lately"].map((title) =>
    element("th", { scope: "col" }, title),
  );
  return figure(
    [text(name), element("span", { class: "hint" }, ` alarm at row ${count(alarm_at_row)}`)],
    element(
      "table",
      { class: "bins" },
      element("thead", {}, element("tr", {}, titles)),
      element("tbody", {}, rows),
    ),
  );
}

export function trafficView({ rows, drifted, bins }) {
  const say = (...words) => element("p", {}, words);
  if (drifted === null) {
    return say(
      "This version was stored without a reference, so drift cannot be seen. Train or certify it again to add one.",
    );
  }
  if (rows === 0) return say("No rows have been counted yet. Pictures are not counted.");
  if (drifted.length === 0) {
    return say(
      `No drift was found in ${counted(rows, "row")}. A mild change can go unseen, and only labels show errors.`,
    );
  }
  return [
    say(`In ${counted(rows, "row")}, these have moved: `, series(drifted, "and"), "."),
    element("div", { class: "drifted-features" }, bins.map(binsChart)),
  ];
}
