// What both the fleet and a seat's page say of a seat.
import { h } from "../dom.js";
import { since, to, words } from "../format.js";

/**
 * What it is blocked on or how it exited, how old that news is, and why nothing wakes it.
 * @param {usher.TreeSeat} seat
 */
export const reasonsOf = ({ state, detail, held, knownAt }) => [
  state !== "busy" && detail && (/^\w+$/.test(detail) ? words(detail) : detail),
  state === "unreachable" && knownAt && `heard ${since(knownAt)} ago`,
  held,
].filter(Boolean).join(" · ");

/**
 * How far its work has come, unless it has only been assigned.
 * @param {usher.TreeSeat} seat
 */
export const progressOf = ({ stage, taskState = "assigned" }) =>
  (stage && taskState !== "waiting" ? words(stage) : taskState === "assigned" ? "" : taskState);

/** @type {Record<string, string | undefined>} */
const tones = { done: "done", landed: "done", failed: "failed", "gave up": "failed" };

/**
 * Its latest task, after how far that has come.
 * @param {usher.TreeSeat} seat
 */
export function taskLink(seat) {
  const progress = progressOf(seat);
  const href = seat.kind === "worker" ? to("task", seat.seatId) : to("history", seat.handoffId ?? seat.seatId);
  return h("a.task", { href }, progress && h("span.tag", { class: tones[progress] }, progress), seat.task ?? "No brief");
}
