import { h, redraw } from "../dom.js";
import { compact, count, since, to } from "../format.js";
import { icon } from "../icons.js";
import { countByState, dismiss, empty, hasTranscript, iconLink, resumable, resume, segments, servers, state, underway } from "../parts.js";
import { dollars } from "./money.js";
import { needsYou } from "./needs.js";
import { progressOf, reasonsOf, taskLink } from "./seatparts.js";

const filter = { state: "", text: "" };

/** @returns {import("../parts.js").View} */
export const fleetView = () => ({ draw: (fleet) => [h("h1.unseen", {}, "Usher"), needsYou(fleet), tree(fleet)] });

/** @param {usher.OverviewResult} fleet */
function tree({ seats, tally }) {
  if (seats.length === 0) {
    return empty("fleet", "No agents yet", "Start a lead in your project’s folder, and ask it to hire. It and its workers appear here as they start.", "usher claude");
  }
  const workspaces = [...new Set(seats.map((seat) => seat.workspace))];
  const rows = matching(seats, workspaces);
  const tokens = seats.reduce((sum, seat) => sum + (seat.tokens ?? 0), 0);
  return h("section.fleet", { "aria-label": "Fleet" },
    h("header.heading", {},
      h("h2", {}, "Fleet"), h("span.note", {}, count(tally.seats, "seat"), tokens > 0 && ` · ${compact(tokens)} tokens`),
      stateFilter(seats),
      h("input", {
        type: "search", placeholder: "Filter", "aria-label": "Filter the fleet", value: filter.text,
        oninput: (/** @type {{target: HTMLInputElement}} */ event) => ((filter.text = event.target.value), redraw()),
      })),
    h("ul.card.seats", {},
      h("li.seat.labels", { "aria-hidden": true }, ["Seat", "State", "Task and last words", "Branch", "Cost"].map((label) => h("span", {}, label))),
      rows.map((seat, i) => row(seat, rows.slice(i + 1).find((later) => later.depth <= seat.depth)?.depth !== seat.depth, workspaces)),
      rows.length === 0 && h("li.none", {}, "No seat matches. Clear the filter to see them all.")),
    tally.seats > seats.length && h("p.note", {}, `These are the first ${seats.length}.`));
}

/** @param {usher.TreeSeat[]} seats */
function stateFilter(seats) {
  const counted = countByState(seats).filter(({ name, n }) => n > 0 || name === filter.state);
  /** @type {[string, import("../dom.js").Content][]} */
  const choices = counted.map(({ name, n }) => [name, [state(name), h("b", {}, n)]]);
  return segments("State", [["", "All"], ...choices], filter.state, (name) => (filter.state = name));
}

/**
 * The seats whose rows show every word of the filter, with the leads above them.
 * @param {usher.TreeSeat[]} seats
 * @param {string[]} workspaces
 */
function matching(seats, workspaces) {
  const wanted = filter.text.toLowerCase().split(/\s+/);
  const kept = new Set();
  for (const seat of seats.toReversed()) {
    const shown = [
      seat.name, caption(seat, workspaces), seat.state, progressOf(seat), seat.handoffId ? seat.task : folder(seat),
      reasonsOf(seat), seat.lastWords, seat.worktree?.branch,
    ].join("\n").toLowerCase();
    if (kept.has(seat.seatId) || (wanted.every((word) => shown.includes(word)) && (!filter.state || seat.state === filter.state))) {
      kept.add(seat.seatId).add(seat.leadId);
    }
  }
  return seats.filter((seat) => kept.has(seat.seatId));
}

/**
 * What stands under a seat's name.
 * @param {usher.TreeSeat} seat
 * @param {string[]} workspaces
 */
function caption(seat, workspaces) {
  const role = seat.role ?? (seat.kind !== "worker" && seat.kind !== seat.name && seat.kind);
  return [workspaceLabel(seat.workspace, workspaces), role, seat.harness].filter(Boolean).join(" · ");
}

/** What a seat that has no task shows in its place. @param {usher.TreeSeat} seat */
const folder = (seat) => (seat.peer ? `${seat.peer}:` : `${seat.workspace.split("/").at(-1)}/`);

/**
 * The shortest ending that tells a workspace from the others, or nothing if there is only one.
 * @param {string} path
 * @param {string[]} all
 */
function workspaceLabel(path, all) {
  const endings = path.split("/").map((_, i, parts) => parts.slice(-1 - i).join("/"));
  return all.length < 2 ? "" : endings.find((end) => all.every((other) => other === path || !other.endsWith(`/${end}`))) ?? path;
}

/**
 * @param {usher.TreeSeat} seat
 * @param {boolean} last among its lead's workers
 * @param {string[]} workspaces
 */
function row(seat, last, workspaces) {
  const reasons = reasonsOf(seat);
  const branch = seat.worktree?.branch;
  return h("li.seat", { key: seat.seatId, class: seat.depth > 0 ? `under ${last ? "last" : ""}` : "top", style: `--depth: ${seat.depth}` },
    h("span.who", {}, h("a.name", { href: to("seat", seat.seatId), "data-item": "" }, seat.name),
      h("span.note", { title: seat.workspace }, caption(seat, workspaces))),
    h("span.how", {}, state(seat.state), h("span.note", {}, since(seat.since), seat.waiting > 0 && ` · ${seat.waiting} unread`)),
    h("span.what", { class: !branch && "wide" },
      seat.handoffId ? taskLink(seat) : h("span.task.note", { title: seat.workspace }, h("code", {}, folder(seat))),
      reasons && h("span.aside.note", {}, reasons),
      servers(seat.ports),
      seat.lastWords && h("span.note", { title: seat.lastWords }, h("q", {}, seat.lastWords))),
    branch && h("span.branch", { title: branch }, icon("branch"), h("code", {}, branch)),
    h("span.spent", {}, h("span.cost", {}, dollars(seat.cost)), h("span.note", {}, seat.tokens ? `${compact(seat.tokens)} tokens` : "")),
    tools(seat));
}

/** @param {usher.TreeSeat} seat */
function tools(seat) {
  const { seatId, name } = seat;
  /** @type {(picture: "resume" | "dismiss", label: string, onclick: () => unknown) => import("../dom.js").Node} */
  const tool = (picture, label, onclick) => h("button.tool", {
    key: picture, type: "button", title: label, "aria-label": label, disabled: underway.has(seatId), onclick,
  }, icon(picture));
  return h("span.tools", {},
    resumable(seat) && tool("resume", `Resume ${name}`, () => resume(seatId)),
    hasTranscript(seat) && iconLink(to("seat", seatId, "transcript"), "transcript", `Transcript of ${name}`),
    seat.harness && iconLink(to("seat", seatId, "screen"), "screen", `Screen of ${name}`),
    iconLink(to("seat", seatId, "messages"), "threads", `Message ${name}`),
    seat.cannotDismiss ? h("span.gap", {}) : tool("dismiss", `Dismiss ${name}`, () => dismiss(seatId, name)));
}
