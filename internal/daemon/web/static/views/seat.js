import { ask, Refusal, whole } from "../daemon.js";
import { h } from "../dom.js";
import { compact, since, to } from "../format.js";
import { icon } from "../icons.js";
import { awaited, command, dismiss, empty, iconLink, prose, resumable, resume, servers, state, strip, underway } from "../parts.js";
import { composer, conversation } from "./conversation.js";
import { dollars } from "./money.js";
import { questionCard } from "./question.js";
import { reasonsOf, taskLink } from "./seatparts.js";
import { transcript } from "./transcript.js";

/** @import { View } from "../parts.js" */

/** @type {Map<string, (seatId: string) => View>} */
const tabs = new Map(Object.entries({ screen, transcript, messages }));

// Reading a seat on another node makes a commit, and each commit reloads the view. To avoid a loop,
// a screen or transcript is read at most once in this many milliseconds.
const rereadAfter = 1500;

/**
 * @param {string} ref a seat's id or name
 * @param {string} [chosen] a tab
 * @returns {View}
 */
export function seatView(ref, chosen = "") {
  /** @type {usher.TreeSeat | undefined} */
  let seat;
  /** @type {usher.Question[]} */
  let questions = [];
  /** @type {View | undefined} */
  let inner;
  /** How the last read of the tab ended. @type {"read" | Refusal | undefined} */
  let outcome;
  let readAt = -Infinity;
  /** @param {usher.TreeSeat} shown */
  const tabOf = (shown) => (tabs.has(chosen) ? chosen : shown.harness ? "screen" : "messages");

  /** @param {usher.OverviewResult} fleet */
  function pane(fleet) {
    if (outcome instanceof Refusal) return empty("warning", outcome.message, outcome.hint);
    return inner && outcome ? inner.draw(fleet) : awaited();
  }

  return {
    early: true,
    get outside() {
      return inner?.outside;
    },
    async load() {
      // A name can pass to a new seat, and the page stays with the one that it found.
      const { seatId } = (seat = await ask("seat_page", { seat: seat?.seatId ?? ref }));
      inner ??= (tabs.get(tabOf(seat)) ?? screen)(seatId);
      questions = await whole((cursor) => ask("list_questions", { seat: seatId, cursor }));
      if (inner.outside && performance.now() - readAt < rereadAfter) return;
      readAt = performance.now();
      outcome = await inner.load?.().then(() => /** @type {const} */ ("read"), (error) => (error instanceof Refusal ? error : Promise.reject(error)));
    },
    draw(fleet) {
      const shown = seat ?? listed(fleet, ref);
      const back = iconLink(to("fleet"), "back", "Back to the fleet");
      if (!shown) return [h("header.heading", {}, back, h("h1", {}, ref)), awaited()];
      const { seatId } = shown;
      return [
        h("header.heading", {}, back, title(shown), shown.state !== "ended" && actions(shown)),
        facts(shown),
        questions.length > 0 && h("ul.needs", {}, questions.map((q, i) => questionCard(q, seatId, i, fleet))),
        h("section.card.pane", {},
          h("nav.tabs", { "aria-label": "Seat" },
            [...tabs.keys()].map((name) => h("a", { key: name, href: to("seat", seatId, name), "aria-current": name === tabOf(shown) && "page" }, name)),
            h("a", { href: to("history", seatId) }, "history")),
          pane(fleet),
          shown.state === "ended" ? h("p.closed", {}, "This seat has ended, so nothing more can be sent to it.")
            : composer({ seat: seatId }, shown.name, [seatId])),
      ];
    },
  };
}

/**
 * Finds a seat in the fleet as it was last read, which is all that there is while the daemon is down.
 * @param {usher.OverviewResult} fleet
 * @param {string} ref
 */
function listed(fleet, ref) {
  const found = fleet.seats.filter(({ seatId, name }) => seatId === ref || name === ref);
  return found.length === 1 ? found[0] : undefined;
}

/** @param {usher.TreeSeat} seat */
function title(seat) {
  const time = seat.state === "ended" ? `${since(seat.since)} ago` : `for ${since(seat.since)}`;
  return [h("h1", {}, seat.name), state(seat.state), h("span.note", {}, [time, reasonsOf(seat)].filter(Boolean).join(" · "))];
}

/** @param {usher.TreeSeat} seat */
const actions = (seat) => h("fieldset.actions", { disabled: underway.has(seat.seatId) },
  seat.host && seat.host !== "process" && seat.state !== "offline" && command(`usher attach ${seat.name}`),
  resumable(seat) && h("button.button.primary", { key: "resume", type: "button", onclick: () => resume(seat.seatId) }, icon("resume"), "Resume"),
  !seat.cannotDismiss && h("button.button", { type: "button", onclick: () => dismiss(seat.seatId, seat.name) }, "Dismiss"));

/** @param {usher.TreeSeat} seat */
function facts(seat) {
  /** @type {[string, import("../dom.js").Content][]} */
  const all = [
    ["Task", seat.handoffId && taskLink(seat)],
    ["Lead", seat.leadId ? h("a", { href: to("seat", seat.leadId) }, seat.lead) : seat.lead],
    ["Role", seat.role],
    ["Runs", [seat.harness, seat.host].filter(Boolean).join(" in ")],
    ["Machine", seat.node],
    ["Branch", seat.worktree?.branch && h("code", {}, seat.worktree.branch)],
    ["Ports", seat.ports && `${seat.ports.first} to ${seat.ports.last}`],
    ["Listening", servers(seat.ports)],
    ["Cost", dollars(seat.cost)],
    ["Tokens", seat.tokens && compact(seat.tokens)],
    ["Folder", (seat.worktree || !seat.peer) && h("code", {}, seat.worktree?.path ?? seat.workspace)],
    ["Cannot be dismissed", seat.cannotDismiss && prose(seat.cannotDismiss)],
  ];
  return strip(all);
}

/** @param {string} seat @returns {View} */
function screen(seat) {
  let text = "";
  return {
    outside: true,
    async load() {
      text = (await ask("peek", { seat })).screen.trimEnd();
    },
    draw: () => (text ? h("div.scroll.terminal", { key: "screen", tabindex: 0 }, h("pre", {}, text))
      : empty("screen", "Its screen is blank", "Whatever its program prints appears here.")),
  };
}

/** @param {string} seat @returns {View} */
function messages(seat) {
  const channel = conversation(`@${seat}`);
  let exists = false;
  return {
    async load() {
      exists = await channel.load().then(() => true, (error) => (error.code === "unknown_thread" ? false : Promise.reject(error)));
    },
    draw: () => (exists ? channel.draw() : empty("threads", "No messages", "Nothing has passed between you and this seat.")),
  };
}
