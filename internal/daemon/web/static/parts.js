// These are the components that several views share.
import { call, connection, now, Refusal } from "./daemon.js";
import { byId, h, patch, redraw, reload } from "./dom.js";
import { since, to, until } from "./format.js";
import { icon } from "./icons.js";

/** @import { Content } from "./dom.js" */
/** @import { Icon } from "./icons.js" */

/**
 * A page of the dashboard, for as long as its address is shown.
 * @typedef {object} View
 * @property {() => Promise<void>} [load] reads what it shows; called at every change
 * @property {(fleet: usher.OverviewResult) => Content} draw
 * @property {boolean} [outside] what it shows changes without the ledger, as a screen does
 * @property {boolean} [early] it can be drawn before it has loaded
 */

/**
 * Renders Usher's own text, and shows what is between backticks as code.
 * @param {string} text
 */
export const prose = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/**
 * Links to each of a seat's ports that is listening. A link works only in a browser on the seat's own machine.
 * @param {usher.Ports | undefined} ports
 */
export function servers(ports) {
  const isHere = ["127.0.0.1", "localhost"].includes(location.hostname);
  return ports?.listening && h("span.servers.note", {}, ports.listening.map((port, i) => {
    const href = isHere && ports.urls?.[i];
    const link = href && h("a", { href, target: "_blank", rel: "noopener noreferrer" }, `localhost:${port}`);
    return [i > 0 && ", ", link || `port ${port}`];
  }));
}

/**
 * @param {string} title
 * @param {...Content} more
 */
export const heading = (title, ...more) => h("header.heading", {}, h("h1", {}, title), more);

/**
 * @param {Icon} picture
 * @param {string} title
 * @param {string} next what to do about it
 * @param {string} [line] a command that does that
 */
export const empty = (picture, title, next, line) =>
  h("div.empty", {}, icon(picture), h("h2", {}, title), h("p", {}, prose(next)), line && command(line));

/** Stands in for what has not been read yet, and says so if the daemon is why. */
export const awaited = () => (connection.state === "lost"
  ? empty("warning", "This cannot be shown yet", "The daemon is not answering. This appears as soon as it is back.")
  : h("p.loading", { role: "status" }, "Waiting for the daemon…"));

/** @type {(label: string, onclick: () => unknown, style?: string) => Content} */
export const button = (label, onclick, style) =>
  h("button.button", { key: label, type: "button", class: style, onclick }, label);

/**
 * A row of facts, each under its label. Those that are empty are left out.
 * @param {[string, Content][]} facts
 */
export const strip = (facts) => h("dl.strip", {},
  facts.map(([label, value]) => Boolean(value) && h("div", { key: label }, h("dt", {}, label), h("dd", {}, value))));

/** @param {string} line */
export function command(line) {
  const copy = () => navigator.clipboard.writeText(line).then(() => toast("Copied."), failed);
  return h("button.command", { type: "button", title: "Copy this command", onclick: copy }, h("code", {}, line), icon("copy"));
}

/** @param {string} name of a seat's or a handoff's state */
export const state = (name) => h("span.state", { class: `is-${name}` }, name);

export const states = ["busy", "blocked", "limited", "starting", "idle", "offline"];

/** @param {usher.TreeSeat[]} seats */
export const countByState = (seats) => [...states, "unreachable", "moving"].map((name) => ({ name, n: seats.filter((seat) => seat.state === name).length }));

/** @param {string} at */
export const ago = (at) => h("time", { datetime: at, title: new Date(at).toLocaleString() }, since(at), " ago");

/** @param {string} dueAt */
export const countdown = (dueAt) => h("time", { datetime: dueAt }, Date.parse(dueAt) > now() ? `due in ${until(dueAt)}` : `${since(dueAt)} late`);

/**
 * @param {string} href
 * @param {Icon} picture
 * @param {string} label
 */
export const iconLink = (href, picture, label) => h("a.tool", { href, title: label, "aria-label": label }, icon(picture));

/** @param {string} id */
export const historyLink = (id) => iconLink(to("history", id), "history", "History");

/**
 * A row of buttons, of which one is chosen.
 * @template T
 * @param {string} label
 * @param {[T, Content][]} choices
 * @param {T} chosen
 * @param {(choice: T) => void} choose
 */
export function segments(label, choices, chosen, choose) {
  return h("div.segments", { role: "group", "aria-label": label }, choices.map(([choice, text]) =>
    h("button", { key: String(choice), type: "button", "aria-pressed": choice === chosen, onclick: () => (choose(choice), redraw()) }, text)));
}

/** The period that the timeline and the handoffs show. */
export const period = {
  minutes: 60,
  picker: () => segments("Period", [[5, "5m"], [15, "15m"], [60, "1h"], [360, "6h"], [1440, "24h"], [10080, "7d"]], period.minutes, (minutes) => {
    period.minutes = minutes;
    reload();
  }),
};

/**
 * @param {Content} text
 * @param {boolean} [bad]
 */
function toast(text, bad) {
  const note = document.createElement("div");
  patch(note, h("p.toast", { class: bad && "bad" }, icon(bad ? "warning" : "check"), h("span", {}, text)));
  byId("toasts").append(note);
  setTimeout(() => note.remove(), bad ? 12000 : 4000);
}

/** @param {unknown} error */
const failed = (error) => toast(error instanceof Refusal ? [error.message, " ", prose(error.hint)] : String(error), true);

/**
 * Shows a dialog. It resolves to true if the person pressed the button labelled verb.
 * @param {string} title
 * @param {Content} body
 * @param {string} [verb]
 * @returns {Promise<boolean>}
 */
export function dialog(title, body, verb) {
  const box = /** @type {HTMLDialogElement} */ (byId("dialog"));
  return new Promise((resolve) => {
    patch(box, [h("h2", { id: "dialog-title" }, title), h("div", {}, body), h("footer.actions", {},
      h("button.button", { type: "button", onclick: () => box.close() }, verb ? "Cancel" : "Close"),
      verb && h("button.button.danger", { type: "button", onclick: () => (box.close(), resolve(true)) }, verb))]);
    box.onclose = () => box.open || resolve(false); // the event may be of the dialog before this one
    box.showModal();
  });
}

/** @type {Set<string>} */
export const underway = new Set();

/**
 * Makes a call, unless one about the same thing is under way, and says how it went.
 * It resolves to the result, or to false if there is none.
 * @template {{[Op in keyof Ops]: Ops[Op]["result"] extends {summary: string} ? Op : never}[keyof Ops]} Op
 * @param {string} about
 * @param {Op} op
 * @param {Ops[Op]["request"]} args
 * @param {{drafted?: boolean}} [how] as for call
 */
export async function act(about, op, args, how) {
  if (underway.has(about)) return false;
  underway.add(about);
  const answer = call(op, args, how);
  redraw();
  try {
    const result = await answer;
    const { summary, next, items } = /** @type {{summary: string, next?: string, items?: usher.Resumed[]}} */ (result);
    const resumed = op === "resume" ? items?.[0] : undefined; // a resume answers seat by seat
    if (resumed?.error) throw new Refusal(resumed.error);
    toast([resumed ? prose(resumed.summary) : summary, op === "dismiss" && next && [" ", prose(next)]]);
    return result;
  } catch (error) {
    failed(error);
    return false;
  } finally {
    underway.delete(about);
    reload();
  }
}

/**
 * @param {string} seatId
 * @param {string} name
 */
export async function dismiss(seatId, name) {
  const consequence = "Its agent and all that it started are stopped, and the seat ends. Its worktree and transcript are kept.";
  if (await dialog(`Dismiss ${name}?`, consequence, "Dismiss")) await act(seatId, "dismiss", { name: seatId });
}

/** @param {usher.TreeSeat} seat */
export const resumable = (seat) => seat.state === "offline" && seat.kind !== "script";

/** @param {usher.TreeSeat} seat */
export const hasTranscript = (seat) => seat.harness !== undefined && seat.harness !== "command";

/** @param {string} seatId */
export const resume = (seatId) => act(seatId, "resume", { name: seatId });

/**
 * A link to a page of a forge's, which opens beside the dashboard.
 * @param {string} url
 * @param {string} label
 * @param {"a" | "a.button"} [tag]
 */
export const forgeLink = (url, label, tag = "a") =>
  /^https?:\/\//.test(url) && h(tag, { key: url, href: url, target: "_blank", rel: "noopener noreferrer" }, label);
