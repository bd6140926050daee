import { ask } from "../daemon.js";
import { h } from "../dom.js";
import { count, to } from "../format.js";
import { forgeLink, prose } from "../parts.js";
import { choiceOf, chooser, dotted, planState, workHeading } from "./cards.js";
import { spending, spent } from "./money.js";
import { needList } from "./needs.js";

/** @type {[string, string][]} */
const periods = [["24h", "24 hours"], ["8h", "8 hours"], ["168h", "7 days"]];

/** What went wrong comes first, and a long plan is cut after this many tasks. */
const order = ["failed", "running", "cancelled", "done", "skipped", "waiting"];
const maxRows = 50;

/** @returns {import("../parts.js").View} */
export function digestView() {
  /** @type {usher.DigestResult} */
  let digest;
  return {
    async load() {
      digest = await ask("digest", { since: choiceOf("digest period", periods.map(([value]) => value)) });
    },
    draw: (fleet) => [
      workHeading("digest"),
      h("div.filters", {}, h("p.lead", {}, prose(digest.summary)), chooser("digest period", "In the last", periods)),
      digest.needs.length > 0 && h("section.part", { key: "needs" }, h("h2", {}, "Needs you"), needList(digest.needs, fleet)),
      digest.plans.map((plan) => h("section.part", { key: plan.planId },
        h("header.heading", {}, h("h2", {}, h("a.name", { href: to("plan", plan.planId ?? "") }, plan.name)),
          planState(plan), h("span.note", {}, spending(plan))),
        outcomes(plan.items ?? []))),
      digest.other.length > 0 && h("section.part", { key: "other" }, h("h2", {}, "Outside plans"), outcomes(digest.other)),
    ],
  };
}

/** @param {usher.Task[]} tasks */
function outcomes(tasks) {
  const rows = tasks.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state)).slice(0, maxRows);
  return h("ul.card.outcomes", {}, rows.map(outcome),
    tasks.length > rows.length && h("li.note", {}, `${tasks.length - rows.length} more are on the board.`));
}

/** @param {usher.Task} task */
function outcome(task) {
  const said = task.detail || task.result;
  return h("li", { key: task.handoffId ?? task.name },
    h("span.state", { class: `tasks-${task.state}` }, task.commit ? "landed" : task.state),
    h("div", {},
      task.handoffId ? h("a.name", { href: to("task", task.handoffId), "data-item": "" }, task.name) : h("b", {}, task.name),
      " ", h("bdi", {}, task.title), said && h("p.note", {}, prose(said))),
    h("span.note", {}, dotted(
      task.url && forgeLink(task.url, "pull request"),
      task.commit && h("code", {}, task.commit.slice(0, 10)), task.attempts && count(task.attempts, "attempt"),
      spent(task.cost))));
}
