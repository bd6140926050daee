import { h, redraw } from "../dom.js";
import { draft, forget, kept } from "../drafts.js";
import { since, to } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markup.js";
import { act, ago, button, command, countByState, dialog, dismiss, forgeLink, hasTranscript, historyLink, resumable, resume, state, underway } from "../parts.js";
import { questionCard } from "./question.js";

/** @import { Content } from "../dom.js" */

/** Only this many needs are shown at first, so that the fleet is never far below them. */
const atFirst = 5;
let showAll = false;

/** @param {usher.OverviewResult} fleet */
export function needsYou(fleet) {
  if (fleet.needs.length === 0) return fleet.seats.length > 0 && h("p.calm", {}, icon("check"), "Nothing needs you.");
  const shown = showAll ? fleet.needs : fleet.needs.slice(0, atFirst);
  const unseen = fleet.tally.needs - shown.length;
  return h("section.needs", { "aria-label": "Needs you" },
    h("header.heading", {}, h("h2", {}, "Needs you"), h("b.badge", {}, fleet.tally.needs),
      h("p.counts", {}, countByState(fleet.seats).map(({ name, n }) => n > 0 && h("span", {}, state(name), h("b", {}, n))))),
    h("ul", {}, rows(shown, fleet)),
    unseen > 0 && (showAll ? h("p.note", {}, `${unseen} more come up as these are dealt with.`)
      : h("button.more", { type: "button", onclick: () => ((showAll = true), redraw()) }, `Show ${unseen} more`)));
}

/** @type {(needs: usher.Need[], fleet: usher.OverviewResult) => Content} */
const rows = (needs, fleet) =>
  needs.map((need, i) => (need.question ? questionCard(need.question, need.seatId, i, fleet) : needRow(need, fleet)));

/**
 * Some needs with their actions, for another view than the fleet.
 * @type {typeof rows}
 */
export const needList = (needs, fleet) => h("ul.needs", {}, rows(needs, fleet));

/**
 * @param {usher.Need} need
 * @param {usher.OverviewResult} fleet
 */
function needRow(need, fleet) {
  const [what, detail, actions] = describe(need, fleet.seats.find((seat) => seat.seatId === need.seatId));
  const fleetWide = !need.planId && ["daemon", "settings", "trust", "forge", "paused"].includes(need.kind);
  const yours = need.seatId === "seat_owner" && typeof what === "string" && what.startsWith("has ");
  const said = fleetWide ? [h("b", {}, "Usher"), " ", what]
    : yours ? what.replace("has", "You have") : [h("a.name", { href: to("seat", need.seatId) }, need.seat), " ", what];
  return h("li.need", { key: need.key, class: need.kind, tabindex: -1, "data-item": "" },
    h("header", {},
      h("p", {}, said, h("span.note", {}, detail)),
      h("fieldset.actions", { disabled: underway.has(need.seatId) }, actions,
        button("Ignore", () => act(need.seatId, "dismiss_need", { need: need.key }))),
      !fleetWide && historyLink(need.id)),
    need.kind === "asked" && answerForm(need));
}

/** @param {usher.Need} need */
function answerForm(need) {
  const key = `${need.id} answer`;
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (await act(need.seatId, "answer", { questionId: need.id, answers: [draft(key)] })) forget(need.id);
  }
  return h("form", { onsubmit }, h("fieldset", { disabled: underway.has(need.seatId) },
    h("div.block.detail", { tabindex: 0 }, markdown(need.message?.body ?? "")),
    h("div.joined", {}, h("input", { required: true, autocomplete: "off", "aria-label": `Your answer to ${need.seat}`, ...kept(key) }),
      h("button.button", { type: "submit" }, "Answer"))));
}

/**
 * @param {usher.Need} need
 * @param {usher.TreeSeat | undefined} seat
 * @returns {[Content, Content, Content]}
 */
function describe(need, seat) {
  const { missed, message } = need;
  const screen = h("a.button", { key: "screen", href: to("seat", need.seatId, "screen") }, "See its screen");
  const write = seat && h("a.button", { key: "message", href: to("seat", need.seatId, "messages") }, "Message");
  if (missed) {
    const duty = { receipt: "acknowledge a message from", invitation: "answer an invitation from" }[missed.kind] ?? "finish a handoff from";
    return [`is ${since(need.since)} late`, `to ${duty} ${missed.from}. It is ${seat?.state ?? "gone"}.`, [
      seat && resumable(seat) && button("Resume", () => resume(need.seatId)),
      missed.handoffId && button("Cancel handoff", () => cancel(need)),
      missed.threadId && h("a.button", { key: "thread", href: to("threads", missed.threadId) }, "Open thread"),
      write,
    ]];
  }
  if (message && need.kind === "uncertain") {
    return [["may not have seen a message, ", ago(need.since)], need.about,
      [seat && hasTranscript(seat) && h("a.button", { href: to("seat", need.seatId, "transcript") }, "Check its transcript"), button("Send again", () => sendAgain(need, message))]];
  }
  const end = seat?.kind === "worker" && button("Dismiss", () => dismiss(need.seatId, need.seat));
  const goOn = button("Continue", () => act(need.seatId, "send", { seat: need.seatId, body: "Continue." }));
  /** @type {(...actions: Content[]) => [Content, Content, Content]} */
  const plainly = (...actions) => [need.about, ago(need.since), actions];
  /** @type {(label: string, href: string) => Content} */
  const link = (label, href) => location.hash !== href && h("a.button", { key: label, href }, label);
  const onForge = need.url && forgeLink(need.url, "Open the pull request", "a.button");
  if (need.planId && need.kind !== "unreachable" && need.kind !== "landing") return plainly(link("Open the plan", to("plan", need.planId)));
  switch (need.kind) {
    case "approval":
      return plainly(link("Open the task", to("task", need.id)));
    case "pull_request":
      return plainly(onForge);
    case "landing":
      return plainly(command(need.next), onForge, !need.planId && link("Open the task", to("task", need.seatId)));
    case "blocked":
      return [`has been blocked for ${since(need.since)}`, need.about, [command(need.next), screen, end]];
    case "asked":
      return ["asks you", ago(need.since), []];
    case "failed":
      return plainly(seat && resumable(seat) ? button("Resume", () => resume(need.seatId)) : write, end);
    case "stopped":
      return plainly(button("Resume", () => resume(need.seatId)), end);
    case "api_error":
    case "idle":
      return plainly(goOn, write, screen);
    case "stalled":
      return plainly(write, screen, end);
    case "paused":
      return plainly(button("Unpause", () => act(need.seatId, "unpause", {})));
    default:
      return plainly(command(need.next));
  }
}

/** @param {usher.Need} need */
async function cancel(need) {
  if (await dialog(`Cancel the handoff to ${need.seat}?`, "Whatever waits for it will not start.", "Cancel handoff")) {
    await act(need.seatId, "cancel_handoff", { handoff: need.id });
  }
}

/**
 * @param {usher.Need} need
 * @param {usher.Message} message
 */
async function sendAgain(need, message) {
  const caution = [h("p", {}, `${message.from} wrote this. It will reach ${need.seat} as your own words.`), h("pre.block.detail", { tabindex: 0 }, message.body)];
  if (message.fromKind === "owner" || (await dialog("Send it as yours?", caution, "Send"))) {
    await act(need.seatId, "send", { seat: need.seatId, body: message.body });
  }
}
