// Whether a version's promises still hold, from /monitor.

import { peek, Problem } from "./api.js";
import { boundChart } from "./bound-chart.js";
import { element, fill, list, numberTable, prose, text, tiles } from "./dom.js";
import { trafficView } from "./drift.js";
import { assumptionsView, promiseTable, statusView, uncounted } from "./findings.js";
import { count, percent } from "./format.js";
import { timelineView } from "./timeline.js";

const VERDICTS = {
  no_worse: "These labels show that it is no worse than the live version, within the margin.",
  worse: "It is worse than the live version, and may not replace it.",
  undecided: "There are too few labels yet to say whether it is as good as the live version.",
};

const card = (title, ...content) =>
  element(
    "section",
    { class: "card", "aria-label": title },
    element("div", { class: "body stack" }, element("h2", {}, title), content),
  );

function untestedView(untested) {
  const reasons = new Set(untested.map(({ reason }) => reason));
  return Array.from(reasons, (reason) => {
    const promises = untested.filter((one) => one.reason === reason).map(({ words }) => words);
    return element("div", { class: "caution untested" }, "Not tested:", list("small", promises), prose(reason));
  });
}

function replayView({ rows, changed, changes, is_pending }) {
  const moves = Object.entries(changes).flatMap(([was, to]) =>
    Object.entries(to).map(([now, moved]) => [`${count(moved)} from `, text(was), " to ", text(now)]),
  );
  const said = `Of ${count(rows)} recorded answers${is_pending ? " so far" : ""}, it would change ${count(changed)}.`;
  return rows > 0 && element("div", { class: "replay" }, element("p", {}, said), list("small", moves));
}

function feedbackView(model, state) {
  const { feedback } = state;
  if (feedback.rows === 0) {
    const advice = `No labels count yet, so the promises are unchecked. Post labelled cases to \`/feedback/${model.name}\`.`;
    return [element("p", {}, prose(advice)), uncounted(feedback)];
  }
  return [
    feedback.warnings.map((warning) => element("p", { class: "caution" }, warning)),
    untestedView(feedback.untested),
    element(
      "div",
      { class: "columns" },
      feedback.history.length > 0 && boundChart(feedback),
      promiseTable(feedback),
    ),
    uncounted(feedback),
    assumptionsView(model, state),
  ];
}

const RECALLS = { no_worse: "no worse", worse: "worse", undecided: "too few to tell" };

// More labels of the same kind would settle nothing, so these take the place of "too few".
const BIASED_VERDICT = "These labels are no random sample, so they cannot say whether it is as good as the live version.";
const BIASED_RECALL = "these labels cannot tell";

function sideBySide(classes, isBiased) {
  const share = (part, whole) => (whole > 0 ? percent(part / whole) : "–");
  const rows = Object.entries(classes).map(([label, { rows, live, candidate, verdict }]) => ({
    kind: verdict === "worse" && "broken",
    heading: [text(label), `, ${count(rows)} rows`],
    cells: [
      `${share(live.found, rows)} → ${share(candidate.found, rows)}`,
      `${share(live.found, live.predicted)} → ${share(candidate.found, candidate.predicted)}`,
      isBiased ? BIASED_RECALL : RECALLS[verdict],
    ],
  }));
  return numberTable("findings classes", ["Live → candidate", "Recall", "Precision", "Its recall is"], rows);
}

function candidateView(model, { candidate, feedback }) {
  const { version, rows, wins, losses, verdict, by_class, reasons, replay } = candidate;
  const isBiased = feedback.untested.some(({ promise }) => promise === "risk");
  const said = isBiased && verdict === "undecided" ? BIASED_VERDICT : VERDICTS[verdict];
  const advice = `Nothing promotes itself: \`paceptron models promote ${model.name}\` decides on the same labels.`;
  return [
    element("p", { class: "candidate" }, `Version ${version} is staged. ${said}`),
    replayView(replay),
    tiles([
      ["Compared on", count(rows), "rows that neither was fitted on"],
      ["Wins", count(wins), "only the candidate is right"],
      ["Losses", count(losses), "only the live version is right"],
    ]),
    sideBySide(by_class, isBiased),
    reasons.length > 0 && list("small", reasons),
    element("p", { class: "hint" }, prose(advice)),
  ];
}

const unknownStatus = (problem) =>
  element(
    "p",
    { class: "status unknown" },
    element("strong", {}, "Not monitored"),
    " ",
    element("span", {}, prose(problem.message)),
  );

export class Monitor {
  #status = element("div", { role: "status" });
  #details = element("div");
  #shown = null;
  view = element("div", { class: "monitor" }, this.#status, this.#details);
  /** The last reply, or the Problem that came in its place. */
  state = null;

  constructor(model) {
    this.model = model;
  }

  async refresh() {
    const { name, version } = this.model;
    this.state = await peek(`monitor/${name}?version=${version}`).catch((problem) => problem);
    const failed = this.state instanceof Problem;
    // Only what has changed is replaced, which spares a selection and a screen reader.
    const status = failed ? unknownStatus(this.state) : statusView(this.state);
    if (status.textContent !== this.#status.textContent) fill(this.#status, status);
    const json = JSON.stringify(this.state);
    if (json !== this.#shown) fill(this.#details, !failed && this.#cards());
    this.#shown = json;
  }

  #cards() {
    const { model, state } = this;
    return [
      card("Labels", feedbackView(model, state)),
      card("Timeline", timelineView(state.periods)),
      card("Traffic", trafficView(state.traffic)),
      state.candidate !== null && card("Candidate", candidateView(model, state)),
    ];
  }
}
