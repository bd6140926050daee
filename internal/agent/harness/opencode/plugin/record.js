import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { settings } from "./settings.js";

/** RecordFile is the JSON lines in which Usher keeps one conversation. Package ownrecord reads them. */
export class RecordFile {
  /** @type {number | undefined} */
  #dollars;

  /** @param {string} session */
  constructor(session) {
    this.path = `${settings.records}${session}.jsonl`;
  }

  read() {
    return existsSync(this.path) ? readFileSync(this.path, "utf8") : "";
  }

  /**
   * @param {Line} line
   * @param {number} [cost] what the line's tokens cost, in dollars
   */
  append(line, cost) {
    let start = "";
    try {
      if (this.#dollars === undefined) {
        mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
        const earlier = this.read();
        this.#dollars = Number([...earlier.matchAll(/,"dollars":([\d.e-]+)}\n/g)].at(-1)?.[1] ?? 0);
        if (earlier && !earlier.endsWith("\n")) start = "\n"; // A power cut left half a line.
      }
      const dollars = cost ? (this.#dollars += cost) : undefined;
      appendFileSync(this.path, `${start}${JSON.stringify({ at: new Date(), ...line, dollars })}\n`, { mode: 0o600 });
    } catch {
      this.#dollars = undefined; // A full disk must not stop the agent. The next line looks at the file again.
    }
  }
}
