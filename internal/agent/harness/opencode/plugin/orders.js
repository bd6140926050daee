import { chmodSync, rmSync } from "node:fs";
import { createServer } from "node:net";

/**
 * Takes orders on a unix socket: a line of JSON each way, on each connection.
 * @param {string} socket
 * @param {(order: Order) => Promise<object | void>} carryOut
 */
export function listen(socket, carryOut) {
  const server = createServer((connection) => {
    let line = "";
    connection.on("error", () => {}); // Its sender has given up.
    connection.setEncoding("utf8").on("data", async (text) => {
      line += text;
      if (!text.endsWith("\n")) return;
      let outcome;
      try {
        outcome = await carryOut(JSON.parse(line));
      } catch (error) {
        outcome = { refusal: error instanceof Error ? error.message : String(error) };
      }
      connection.end(`${JSON.stringify(outcome ?? {})}\n`);
    });
  });
  server.listen(socket, () => chmodSync(socket, 0o600)).unref();
  process.on("exit", () => rmSync(socket, { force: true }));
}
