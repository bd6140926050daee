import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { startEnvironment } from "./config.js";
import { settings } from "./settings.js";

/**
 * Makes a session that starts as a copy of another's beginning. OpenCode's own fork would stay in the
 * source's folder, while an import lands in this one. Doing it again changes nothing.
 * @param {string} id
 * @param {{session: string, through: string}} source
 */
export async function fork(id, source) {
  const file = `${settings.files}/fork.json`;
  await opencode(["export", source.session], file);
  /** @type {{info: Session, messages: {info: Message}[]}} */
  const { info, messages } = JSON.parse(readFileSync(file, "utf8"));
  const end = messages.findIndex((message) => message.info.id === source.through) + 1;
  if (end === 0) throw new Error("the turn from which it was to go on is no longer in OpenCode's conversation");

  const own = { title: settings.title, cost: 0, tokens: undefined, revert: undefined, share: undefined };
  const copy = JSON.stringify({ info: { ...info, ...own }, messages: messages.slice(0, end) }, (key, value) => {
    if (!["id", "sessionID", "messageID", "parentID", "tail_start_id"].includes(key)) return value;
    // A suffix makes an id new, and keeps the order, which OpenCode goes by.
    return value === source.session ? id : /^(msg|prt)_/.test(value) ? value + id.slice(-8) : value;
  });
  writeFileSync(file, copy);
  await opencode(["import", file], "/dev/null");
  rmSync(file);
}

/**
 * @param {string[]} args
 * @param {string} output is a file, since OpenCode exits before a pipe has taken all of a long one
 * @returns {Promise<void>}
 */
function opencode(args, output) {
  const out = openSync(output, "w", 0o600);
  const child = spawn(process.execPath, [...args, "--pure"], { env: startEnvironment, stdio: ["ignore", out, "pipe"] });
  closeSync(out);
  return new Promise((resolve, reject) => {
    let complaint = "";
    child.stderr.setEncoding("utf8").on("data", (text) => (complaint += text));
    child.on("error", reject);
    child.on("close", (status) => (status === 0 ? resolve() : reject(new Error(`opencode ${args[0]}: ${complaint}`))));
  });
}
