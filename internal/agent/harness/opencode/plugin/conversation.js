import { RecordFile } from "./record.js";
import { settings } from "./settings.js";

/** How much of an entry goes to a driven worker's log. */
const loggedChars = 4000;

/** Conversation follows one of OpenCode's sessions, and keeps its record. */
export class Conversation {
  /** @type {Conversation | undefined} It is set for a subagent. */
  parent;
  /** @type {Session | undefined} */
  info;
  agent = "";
  /** @type {Turn | undefined} */
  turn;
  /** @type {Message | undefined} The model's latest reply. */
  reply;
  /** Whether it has been told where things stand since it began, was resumed or was compacted. */
  briefed = false;
  /** What Usher has given for it, and it has yet to be shown. */
  context = "";

  /** @type {Set<string>} */
  #prompts = new Set();
  /** @type {Set<string>} */
  #recorded = new Set();
  #lastPrompt = "";
  /** The oldest message with something in it that the model has not been asked about. */
  #unanswered = "";
  /** The oldest message that the latest compaction keeps. */
  #kept = "";
  #keepsRecord;

  /**
   * @param {string} id
   * @param {() => boolean} keepsRecord
   */
  constructor(id, keepsRecord) {
    this.id = id;
    this.record = new RecordFile(id);
    this.#keepsRecord = keepsRecord;
  }

  /** @returns {Conversation} */
  get root() {
    return this.parent?.root ?? this;
  }

  /** @param {Session} info */
  describe(info) {
    const renamed = info.title !== this.info?.title;
    this.info = info;
    if (renamed && this.#title) this.write({ title: this.#title });
  }

  get #title() {
    return this.info?.title.startsWith("New session - ") ? undefined : this.info?.title;
  }

  /**
   * A fork is cut at this line. It repeats the title, so that a reader need not search a long record for that.
   * @param {boolean} failed
   */
  turnEnded(failed) {
    this.write({ event: "turn_ended", failed, id: this.reply?.id, session: this.id, title: this.#title });
  }

  /**
   * @param {Line} line
   * @param {number} [cost]
   */
  write(line, cost) {
    if (this.#keepsRecord()) this.record.append(line, cost);
    if (line.kind === "call" || line.kind === "reply") this.#log({ ...line, text: line.text?.slice(0, loggedChars) });
  }

  /** @param {string} text is for a driven worker's log alone */
  note(text) {
    this.root.#log({ kind: "note", text });
  }

  /** @param {Line} line */
  #log(line) {
    if (settings.driven && !this.parent) process.stdout.write(`${JSON.stringify(line)}\n`);
  }

  /**
   * Records the last prompts, if a kill fell between OpenCode's storing them and the record's line.
   * @param {{info: Message, parts: Part[]}[]} messages
   */
  catchUp(messages) {
    const recorded = this.record.read();
    const asked = messages.findLast(({ parts }) => parts.some((part) => part.type === "step-start"))?.info.parentID;
    for (const { info, parts } of messages.slice(messages.findIndex((m) => m.info.id === asked) + 1)) {
      if (info.role !== "user") continue;
      this.#unanswered ||= info.id;
      for (const part of parts) if (!recorded.includes(`"${part.id}"`)) this.#promptPart(part);
    }
  }

  /** @param {Message} message */
  message(message) {
    if (message.role === "user") this.#prompts.add(message.id);
    else if (!this.reply || message.time.created >= this.reply.time.created) this.reply = message;
    // OpenCode leaves a reply that failed out of later requests, with its tools' results.
    if (message.id === this.#unanswered && message.error && message.error.name !== "MessageAbortedError") {
      this.#settle("doubted");
    }
  }

  /** @param {Part} part */
  part(part) {
    if (this.#prompts.has(part.messageID)) this.#promptPart(part);
    else if (part.messageID === this.reply?.id) this.#replyPart(part, this.reply);
  }

  /** @param {string} id is a message that /undo has taken back, as it does all later ones */
  removed(id) {
    if (this.#unanswered && id >= this.#unanswered) this.#settle(id === this.#unanswered ? "dropped" : "doubted");
  }

  compacted() {
    if (!this.#isNew(`${this.reply?.id} compacted`)) return;
    // What only the summary's writer saw must come again, unless some of it was kept or has been put back.
    const mixed = this.#kept || this.#lastPrompt !== this.reply?.parentID;
    const allKept = this.#kept && this.#kept <= this.#unanswered;
    if (this.#unanswered && !allKept) this.#settle(mixed ? "doubted" : "dropped");
    this.write({ kind: "note", text: settings.compacted });
    this.briefed = false;
  }

  /** @param {Part} part */
  #promptPart(part) {
    if (part.type === "compaction") this.#kept = part.tail_start_id ?? "";
    if (!this.#isNew(part.id)) return;
    this.#lastPrompt = part.messageID;
    if (part.type !== "text" || part.ignored) return;
    this.#unanswered ||= part.messageID;
    this.write({ kind: part.synthetic ? "context" : "prompt", text: part.text, id: part.messageID, part: part.id });
  }

  /**
   * @param {Part} part
   * @param {Message} reply
   */
  #replyPart(part, reply) {
    if (part.type === "step-finish" && part.tokens) {
      const { input, output, reasoning, cache } = part.tokens;
      const { read: cached, write: written } = cache;
      const tokens = { input: input + written, written, cached, output: output + reasoning };
      this.root.write({ tokens, model: reply.modelID }, part.cost);
    } else if (reply.summary) {
      // Whoever writes a summary is not the agent, and has not been shown its mail.
    } else if (part.type === "step-start") {
      if (this.turn) this.turn.replies++;
      // A prompt that came after the request was made is not in it.
      if (reply.parentID === this.#lastPrompt) this.#settle("answered");
      else this.write({ event: "answered", through: reply.parentID });
    } else if (part.type === "tool" && part.state) {
      this.#toolPart(part, part.state);
    } else if (part.text && part.time?.end && this.#isNew(part.id)) {
      this.write({ kind: part.type === "text" ? "reply" : "thinking", text: part.text });
      if (this.turn && part.type === "text") this.turn.lastWords = part.text;
    }
  }

  /**
   * @param {Part} part
   * @param {ToolState} state
   */
  #toolPart({ id, messageID, tool, callID: call }, { status, input, output, error, metadata }) {
    if (status === "pending") return;
    if (this.#isNew(id)) this.write({ kind: "call", tool, call, text: JSON.stringify(input) });
    if (tool === "task" && metadata?.sessionId && this.#isNew(`${id} spawn`)) {
      this.write({ call, subagent: new RecordFile(metadata.sessionId).path.split("/").at(-1) });
    }
    if (status === "running" || !this.#isNew(`${id} result`)) return;
    this.#unanswered ||= messageID;
    this.write({ kind: "result", call, text: output ?? error, failed: status === "error" || Boolean(metadata?.exit) });
  }

  /** @param {Line["event"]} event */
  #settle(event) {
    this.write({ event });
    this.#unanswered = "";
  }

  /** @param {string} key */
  #isNew(key) {
    return !this.#recorded.has(key) && Boolean(this.#recorded.add(key));
  }
}
