// These are the parts that the views of work share.
import { draft, keep } from "../drafts.js";
import { h, reload } from "../dom.js";
import { count, to } from "../format.js";
import { icon } from "../icons.js";
import { countdown, heading, prose } from "../parts.js";
import { spent } from "./money.js";

/** @import { Content } from "../dom.js" */

/** @type {Record<string, string>} */
const stageNames = {
  waiting: "Waiting", working: "Working", checking: "Checking", in_review: "In review", queued: "Queued",
  landed: "Landed", stuck: "Stuck", dropped: "Dropped",
};

/** @param {string} name of a stage */
export const stage = (name) => h("span.state", { class: `at-${name}` }, stageNames[name]);

/** @param {string} workspace */
export const folderName = (workspace) => workspace.split("/").at(-1) || workspace;

/** @param {Content[]} facts any of which may be empty */
export const dotted = (...facts) => facts.filter(Boolean).map((fact, i) => [i > 0 && " · ", h("span.fact", {}, fact)]);

/** @param {usher.Card} card */
export const awaitsYourReview = (card) => card.stage === "in_review" && Boolean(card.forYou) && !card.label; // A pull request is reviewed on its forge.

/**
 * @param {usher.Card} card
 * @param {{stage?: boolean, plan?: boolean, workspace?: boolean, style?: string}} [show] what its place does not say
 */
export function taskCard(card, show = {}) {
  const href = awaitsYourReview(card) ? to("task", card.id, "diff") : to("task", card.id);
  const facts = dotted(
    show.workspace && folderName(card.workspace), show.plan && card.plan !== card.name && card.plan,
    card.attempts && count(card.attempts, "attempt"), spent(card.cost), card.dueAt && countdown(card.dueAt));
  return h("a.card.task-card", { key: card.id, class: `at-${card.stage}`, href, style: show.style, "data-item": "" },
    h("b.name", {}, card.name),
    h("span.title", { dir: "auto" }, card.title),
    (show.stage || card.label || card.forYou) && (show.stage ? standing(card) : h("span.task-tags", {}, labels(card))),
    card.reason && h("span.note.reason", {}, prose(card.reason)),
    facts.length > 0 && h("span.note.facts-line", {}, facts));
}

/** @param {usher.Card} card */
const labels = (card) => [
  card.label && h("span.tag", { class: card.stage === "stuck" && "bad" }, card.label),
  card.forYou && h("span.tag.question", {}, "for you"),
];

/**
 * A task's stage and labels. Work that is done with no merge shares the column Landed, but is not called that.
 * @param {usher.Card} card
 */
export const standing = (card) => h("span.task-tags", {},
  card.stage === "landed" && card.label ? h("span.state.at-landed", {}, card.label) : [stage(card.stage), labels(card)]);

/**
 * @param {string} title
 * @param {usher.Card[]} cards
 */
export const cardList = (title, cards) => cards.length > 0 && h("section.part", { key: title },
  h("h2", {}, title), h("div.task-cards", {}, cards.map((card) => taskCard(card, { stage: true }))));

const tabs = { work: "Board", handoffs: "Handoffs", digest: "Digest", cost: "Cost" };

/** @param {keyof typeof tabs} current */
export const workHeading = (current) => [
  heading("Work", h("a.button.primary.start-work", { href: to("start") }, icon("add"), "Start work")),
  h("nav.tabs.flush", { "aria-label": "Work" }, Object.entries(tabs).map(([name, label]) =>
    h("a", { key: name, href: to(name), "aria-current": name === current && "page" }, label))),
];

/**
 * A list to choose from, whose choice is kept. A kept value that is no longer offered counts as the first.
 * @param {string} key of its draft
 * @param {string} label
 * @param {[string, string][]} options each a value and its words
 */
export function chooser(key, label, options) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => (keep(key, event.target.value), reload());
  const chosen = choiceOf(key, options.map(([value]) => value));
  return h("label.field", { key }, h("span", {}, label), h("select", { onchange },
    options.map(([value, words]) => h("option", { key: value, value, selected: value === chosen }, words))));
}

/**
 * @param {string} key of a chooser
 * @param {string[]} values that it offers
 */
export const choiceOf = (key, values) => (values.includes(draft(key)) ? draft(key) : (values[0] ?? ""));

const progressOrder = ["done", "running", "failed", "skipped", "cancelled", "waiting"];

/**
 * A bar of a plan's tasks by their states, and the same in words.
 * @param {usher.Plan} plan
 */
export function progress({ counts }) {
  const present = progressOrder.filter((name) => counts[name]);
  return [
    h("span.progress", { "aria-hidden": true },
      present.map((name) => h("i", { key: name, class: `tasks-${name}`, style: `flex-grow: ${counts[name]}` }))),
    h("span.note", {}, present.map((name) => `${counts[name]} ${name}`).join(", ")),
  ];
}

/** @param {usher.Plan} plan */
export const planState = (plan) => h("span.state", { class: `plan-${plan.state}` }, plan.state);
