import { spawn } from "node:child_process";
import { settings } from "./settings.js";

/**
 * Runs one of Usher's hooks as this process's own child, which is how the daemon knows it.
 * No fault of Usher's may stop an agent, so whatever goes wrong the answer is only empty.
 * @template Answer
 * @param {"hook" | "ask"} command
 * @param {object} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<Partial<Answer>>}
 */
function run(command, input, signal) {
  const args = [...(settings.guest ? ["guest"] : []), command, "opencode"];
  return new Promise((resolve) => {
    const child = spawn(settings.usher, args, { env: process.env, stdio: ["pipe", "pipe", "ignore"], signal });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
    child.on("error", () => resolve({}));
    child.on("close", (status) => resolve(status === 0 && output.endsWith("}\n") ? JSON.parse(output) : {}));
  });
}

/** @type {(input: HookInput, signal?: AbortSignal) => Promise<Partial<HookOutput>>} */
export const hook = (input, signal) => run("hook", input, signal);

/** @type {(input: object, signal: AbortSignal) => Promise<Partial<Decision>>} */
export const ask = (input, signal) => run("ask", input, signal);
