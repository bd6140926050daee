import { chmodSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { settings } from "./settings.js";

/** Only a driven worker's launcher is told this, so the agent cannot give itself orders. */
const launchersKey = crypto.randomUUID();

/**
 * Takes orders on a unix socket: a line of JSON each way, on each connection.
 * @param {string} socket
 * @param {Seat} seat
 */
export function listen(socket, seat) {
  const server = createServer((connection) => {
    let line = "";
    connection.on("error", () => {}); // Its sender has given up.
    connection.setEncoding("utf8").on("data", async (text) => {
      line += text;
      if (!text.endsWith("\n")) return;
      let outcome;
      try {
        outcome = await carryOut(seat, JSON.parse(line));
      } catch (error) {
        outcome = { refusal: error instanceof Error ? error.message : String(error) };
      }
      connection.end(`${JSON.stringify(outcome ?? {})}\n`);
    });
  });
  server
    .listen(socket, () => {
      chmodSync(socket, 0o600);
      if (settings.driven) process.stdout.write(`${JSON.stringify({ key: launchersKey })}\n`);
    })
    .unref();
  process.on("exit", () => rmSync(socket, { force: true }));
}

/**
 * The verbs are those of package drive.
 * @param {Seat} seat
 * @param {Order} order
 */
async function carryOut(seat, { verb, key, text = "", mode = "", command = "" }) {
  if (verb === "status") return seat.status();
  if (verb === "ring") return seat.ring(text);
  if (key !== launchersKey) throw new Error("only the launcher gives orders");
  switch (verb) {
    case "interrupt":
      return { busy: await seat.interrupt() };
    case "set_mode":
      return seat.setMode(mode);
    case "commands":
      return { commands: await seat.commands() };
    case "run":
      return { output: await seat.run(command, text) };
  }
  throw new Error(`there is no order ${verb}`);
}
