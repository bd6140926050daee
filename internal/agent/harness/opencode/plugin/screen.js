import { settings } from "./settings.js";

/** How long a terminal has to say what it shows. */
const answerMs = 5000;

/** Screen is the server's line to tui.js, which runs in another thread if it runs at all. */
export class Screen {
  #terminal = new BroadcastChannel(settings.id);
  #up = false;
  /** @type {ToTerminal[]} */
  #unsent = [];
  /** @type {(shown: string) => void} */
  #answer;

  /** @param {(shown: string) => void} opened gets the conversation that the terminal starts with */
  constructor(opened) {
    this.#answer = opened;
    this.#terminal.onmessage = (/** @type {MessageEvent<{shown: string}>} */ { data }) => {
      this.#up = true;
      for (const message of this.#unsent.splice(0)) this.send(message);
      this.#answer(data.shown);
      this.#answer = () => {};
    };
    this.#terminal.unref();
    this.#terminal.postMessage({ ask: true });
  }

  /** @param {ToTerminal} message */
  send(message) {
    if (this.#up) this.#terminal.postMessage(message);
    else if (!message.notice) this.#unsent.push(message);
  }

  /**
   * The conversation on the screen. It is empty after /new, and undefined if no terminal says.
   * @returns {Promise<string | undefined>}
   */
  async shown() {
    if (!this.#up) return undefined;
    return new Promise((resolve) => {
      this.#answer = resolve;
      this.send({ ask: true });
      setTimeout(() => resolve(undefined), answerMs);
    });
  }
}
