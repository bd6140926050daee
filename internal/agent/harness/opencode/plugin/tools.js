import { ChildProcess } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { settings } from "./settings.js";
import { hook } from "./usher.js";

const noticeEveryMs = 2000;

/** Tools keeps what Usher must know of the tool calls that are under way. */
export class Tools {
  /** @type {Map<string, Call>} */
  #calls = new Map();
  #modes;
  #screen;

  /**
   * @param {import("./modes.js").Modes} modes
   * @param {import("./screen.js").Screen} screen
   */
  constructor(modes, screen) {
    this.#modes = modes;
    this.#screen = screen;
    reportSignalsAsExits((command) => [...this.#calls.values()].some((call) => call.args.command === command));
  }

  /** @param {string} session @param {string} [callID] */
  find(session, callID) {
    return this.#calls.get(`${session} ${callID}`);
  }

  /**
   * Marks a subagent's call of Usher's, and keeps a heavy command waiting for its permit.
   * @param {Conversation} conversation
   * @param {ToolCall} toolCall
   * @param {Arguments} args
   */
  async begin(conversation, { tool, callID }, args) {
    this.#calls.set(`${conversation.id} ${callID}`, { tool, args });
    const subagent = conversation.parent && conversation.id;
    // Subagents share the MCP server, and OpenCode sends it nothing but the arguments.
    if (subagent && this.#modes.isUshers(tool)) args[settings.subagentArgument] = subagent;
    const turn = conversation.turn;
    if (tool !== "bash" || !settings.permits || !turn) return;
    const notice = setInterval(() => this.#screen.send({ notice: settings.permitNotice }), noticeEveryMs);
    const { signal } = turn.over;
    const { refusal } = await hook({ step: "command", call: callID, command: args.command, subagent }, signal);
    clearInterval(notice);
    // OpenCode goes on with a call whose turn was aborted while a plugin held it.
    if (refusal || signal.aborted) throw new Error(refusal ?? "The turn was interrupted.");
  }

  /**
   * Says in a command's environment whose it is.
   * @param {Conversation} conversation
   * @param {string} callID
   * @param {Environment} env
   */
  beforeCommand(conversation, callID, env) {
    const call = this.find(conversation.id, callID);
    if (call && this.#modes.slipsThrough(call, conversation.agent)) {
      throw new Error("This line writes to a file but has no command that could be approved. Begin it with `true;`.");
    }
    env[settings.callVariable] = callID;
    if (conversation.parent) env.USHER_SUBAGENT = conversation.id;
  }

  /** @param {Conversation} conversation @param {string} [callID] */
  end(conversation, callID) {
    const subagent = conversation.parent && conversation.id;
    if (settings.permits && this.find(conversation.id, callID)?.tool === "bash") {
      void hook({ step: "call_ended", call: callID, subagent });
    }
    this.#calls.delete(`${conversation.id} ${callID}`);
  }
}

/**
 * Has a command that a signal has ended exit as a shell would say. OpenCode would not notice its end, and
 * would wait for the call's time limit. Usher ends commands in that way, when it takes back their leases.
 * @param {(line: string) => boolean} isCommand
 */
function reportSignalsAsExits(isCommand) {
  const { emit } = ChildProcess.prototype;
  ChildProcess.prototype.emit = function (event, ...values) {
    const signal = event === "exit" && constants.signals[String(values[1])];
    if (signal && isCommand(this.spawnargs.at(-1) ?? "")) return emit.call(this, event, 128 + signal, null);
    return emit.call(this, event, ...values);
  };
}

/**
 * Gives back the whole of what `usher inbox` printed. OpenCode keeps only the end of a long output,
 * which is the part that would prove all of it shown.
 * @param {ToolResult} [result]
 */
export function uncutMail(result) {
  const whole = result?.metadata?.outputPath;
  if (whole && /^--- end of mail, /m.test(result.output ?? "") && existsSync(whole)) {
    result.output = readFileSync(whole, "utf8");
  }
}
