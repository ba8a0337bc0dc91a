// A model's days: their traffic, their labels and errors, what moved, and when the version changed.

import { element, numberTable, series, text } from "./dom.js";
import { count, percent } from "./format.js";

const DAYS_DRAWN = 90;
const DAYS_LISTED = 7;
const DAY_MILLISECONDS = 86_400_000;

const date = ({ start }) => start.slice(0, 10);

/** Each period with `changedTo`: the versions that answered on it, and not on the last day with traffic. */
function withChanges(periods) {
  let before = null;
  return periods.map((period) => {
    const known = before ?? period.versions.slice(0, 1);
    if (period.versions.length > 0) before = period.versions;
    return { ...period, changedTo: period.versions.filter((version) => !known.includes(version)) };
  });
}

function chart(periods) {
  const day = (period) => Date.parse(period.start) / DAY_MILLISECONDS;
  const last = day(periods.at(-1));
  const drawn = periods.filter((period) => day(period) > last - DAYS_DRAWN);
  const first = day(drawn[0]);
  const errorRate = ({ errors, labelled }) => (labelled > 0 ? errors / labelled : 0);

  function strip(title, spell, bars) {
    const top = Math.max(...drawn.flatMap((period) => Object.values(bars(period))));
    const column = (period) =>
      element(
        "div",
        { class: period.changedTo.length > 0 && "changed", "--day": day(period) - first + 1, title: date(period) },
        Object.entries(bars(period)).map(([kind, value]) =>
          element("span", { class: kind, "--length": value / (top || 1) }),
        ),
      );
    return [
      element("p", { class: "hint" }, `${title}, up to ${spell(top)}`),
      element("div", { class: "strip", "--days": last - first + 1 }, drawn.map(column)),
    ];
  }

  const keys = { answered: "Answered", known: "Labelled", wrong: "Wrong", changed: "A new version" };
  return element(
    "div",
    { class: "timeline", role: "img", "aria-label": `Rows and errors by day, to ${date(periods.at(-1))}` },
    strip("Rows a day", count, ({ rows, labelled }) => ({ answered: rows, known: labelled })),
    strip("Errors among a day's labelled rows", percent, (period) => ({ wrong: errorRate(period) })),
    element(
      "div",
      { class: "labelled hint" },
      [drawn[0], drawn.at(-1)].map((period) => element("span", {}, date(period))),
    ),
    element(
      "ul",
      { class: "legend" },
      Object.entries(keys).map(([kind, name]) => element("li", { class: kind }, name)),
    ),
  );
}

function dayRow(period) {
  const moved = Object.entries(period.drift).slice(0, 3);
  return {
    heading: [
      date(period),
      period.changedTo.length > 0 && [", now version ", series(period.changedTo, "and")],
      moved.length > 0 &&
        element(
          "small",
          {},
          " Moved most: ",
          moved.map(([name, distance], at) => [at > 0 && ", ", text(name), ` ${percent(distance)}`]),
        ),
    ],
    cells: [period.rows, period.labelled, period.errors].map(count),
  };
}

export function timelineView(periods) {
  if (periods.length === 0) return element("p", {}, "No day has had traffic or labels yet.");
  const days = withChanges(periods);
  const rows = days.slice(-DAYS_LISTED).toReversed().map(dayRow);
  return [chart(days), numberTable("findings days", ["UTC day", "Rows", "Labelled", "Errors"], rows)];
}
