import { ask, Refusal } from "../daemon.js";
import { h } from "../dom.js";
import { to } from "../format.js";
import { act, button, countdown, dialog, empty, forgeLink, historyLink, iconLink, prose, strip, underway } from "../parts.js";
import { overview } from "./attempts.js";
import { awaitsYourReview, standing } from "./cards.js";
import { composer, conversation } from "./conversation.js";
import { spent } from "./money.js";
import { needList } from "./needs.js";
import { review } from "./review.js";
import { transcript } from "./transcript.js";

/** @import { Content } from "../dom.js" */
/** @import { View } from "../parts.js" */

/**
 * One tab of a task's page. It is made anew if the task gets another worker.
 * @typedef {object} Tab
 * @property {(task: usher.TaskDetail) => Promise<unknown>} load
 * @property {(task: usher.TaskDetail, fleet: usher.OverviewResult) => Content} draw
 * @property {(task: usher.TaskDetail) => boolean} [outside] as in View
 */

/** @type {Record<string, {offered: (worker: usher.TaskWorker) => unknown, make: (worker: usher.TaskWorker) => Tab}>} */
const workersTabs = {
  diff: { offered: (worker) => worker.branch, make: review },
  transcript: { offered: (worker) => worker.agent, make: (worker) => talk(worker, transcript(worker.seatId)) },
  messages: { offered: () => true, make: (worker) => talk(worker, conversation(`@${worker.seatId}`)) },
};

/** Reading on another node makes a commit, and each commit reloads the page. So a transcript or a refusal rests this long. */
const rereadAfter = 1500;

/**
 * @param {string} id of the task, its handoff or its worker
 * @param {string} [asked] the tab
 * @returns {View}
 */
export function taskView(id, asked = "overview") {
  /** @type {usher.TaskDetail} */
  let task;
  /** @type {{name: string, of?: string, tab: Tab, at: number, refusal?: Refusal}} */
  let shown;
  return {
    get outside() {
      return Boolean(shown?.refusal ?? shown?.tab.outside?.(task));
    },
    async load() {
      const read = await ask("task_page", { task: id });
      const name = tabsOf(read).includes(asked) ? asked : "overview";
      const next = shown?.name === name && shown.of === read.worker?.handoffId ? shown
        : { name, of: read.worker?.handoffId, at: 0, tab: read.worker && name !== "overview" ? workersTabs[name].make(read.worker) : overview() };
      if (!next.refusal || performance.now() - next.at >= rereadAfter) {
        next.refusal = await next.tab.load(read).then(() => undefined, (error) => (error instanceof Refusal ? error : Promise.reject(error)));
        next.at = performance.now();
      }
      [task, shown] = [read, next];
    },
    draw: (fleet) => [
      h("header.heading", {},
        task.planId ? iconLink(to("plan", task.planId), "back", "Back to its plan") : iconLink(to("work"), "back", "Back to the board"),
        h("h1", {}, task.name), standing(task),
        h("fieldset.actions", { disabled: underway.has(task.id) },
          awaitsYourReview(task) && shown.name !== "diff" && h("a.button.primary", { href: to("task", id, "diff") }, "Review it"),
          task.actions.map((op) => actionButton(op, task)), task.worker && historyLink(task.worker.handoffId))),
      task.reason && h("p.lead", {}, prose(task.reason)),
      task.landing?.next && task.needs.length === 0 && h("p.note", {}, prose(task.landing.next)),
      task.needs.length > 0 && needList(task.needs, fleet),
      facts(task),
      h("nav.tabs.flush", { "aria-label": "Task" }, tabsOf(task).map((name) =>
        h("a", { key: name, href: to("task", id, name), "aria-current": name === shown.name && "page" }, name))),
      shown.refusal ? empty("warning", shown.refusal.message, shown.refusal.hint) : shown.tab.draw(task, fleet),
    ],
  };
}

/** @param {usher.TaskDetail} task */
const tabsOf = ({ worker }) =>
  ["overview", ...Object.keys(workersTabs).filter((name) => worker && workersTabs[name].offered(worker))];

/** @param {usher.TaskDetail} task */
function facts(task) {
  const { worker, landing } = task;
  /** @type {[string, Content][]} */
  const all = [
    ["Plan", task.planId && h("a", { href: to("plan", task.planId) }, task.plan)],
    ["Worker", worker && h("a", { href: to("seat", worker.seatId) }, worker.seat)],
    ["From", !task.planId && worker?.from],
    ["Given in", worker?.threadId && h("a", { href: to("threads", worker.threadId) }, "its thread")],
    ["Reviewer", task.reviewerId ? h("a", { href: to("seat", task.reviewerId, "transcript") }, task.reviewer) : task.reviewer],
    ["Branch", worker?.branch && [h("code", {}, worker.branch), landing && [" into ", h("code", {}, landing.into)]]],
    ["Pull request", landing?.url && forgeLink(landing.url, `#${landing.url.split("/").at(-1)}`)],
    ["Attempts", task.attempts],
    ["Cost", spent(task.cost)],
    ["Deadline", task.dueAt && countdown(task.dueAt)],
    ["Repository", h("code", {}, task.workspace)],
  ];
  return strip(all);
}

/**
 * @param {string} op one of a task's actions
 * @param {usher.TaskDetail} task
 */
function actionButton(op, task) {
  const [inPlan, handoff] = [{ plan: task.planId, tasks: [task.name] }, task.worker?.handoffId ?? ""];
  const commit = task.attemptLog.at(-1)?.commit;
  /** @param {"cancel_handoff" | "cancel_landing"} how */
  const cancel = (how) => async () => {
    const consequence = "Its work will not land, and whatever waits for it will not start. Its commits stay on its branch.";
    if (await dialog(`Cancel ${task.name}?`, consequence, "Cancel the task")) await act(task.id, how, { handoff });
  };
  async function letThrough() {
    const caution = `${task.reason} Read its diff first: this lets through the commit ${commit?.slice(0, 10)}, and no later one.`;
    if (await dialog("Let it through?", prose(caution), "Let it through")) await act(task.id, "approve_landing", { handoff, commit });
  }
  /** @type {Record<string, [string, () => unknown, string?]>} */
  const known = {
    approve_tasks: ["Approve", () => act(task.id, "approve_tasks", inPlan), "primary"],
    retry_plan: ["Retry with a new worker", () => act(task.id, "retry_plan", inPlan), "primary"],
    approve_landing: ["Let it through", letThrough],
    retry_landing: [task.landing?.held ? "Try again" : "Give it more attempts", () => act(task.id, "retry_landing", { handoff })],
    cancel_handoff: ["Cancel task", cancel("cancel_handoff"), "deny"],
    cancel_landing: ["Cancel task", cancel("cancel_landing"), "deny"],
  };
  const [label, onclick, style] = known[op];
  return button(label, onclick, style);
}

/**
 * A tab of what was said, with a box in which to say more.
 * @param {usher.TaskWorker} worker
 * @param {View} said
 * @returns {Tab}
 */
function talk({ seatId, seat }, said) {
  let readAt = -Infinity;
  return {
    outside: () => Boolean(said.outside),
    async load() {
      if (said.outside && performance.now() - readAt < rereadAfter) return;
      await said.load?.().catch((error) => error.code === "unknown_thread" || Promise.reject(error));
      readAt = performance.now();
    },
    draw: (task, fleet) => h("section.card.pane", {}, said.draw(fleet),
      !task.worker?.ended && composer({ seat: seatId }, seat, [seatId])),
  };
}
