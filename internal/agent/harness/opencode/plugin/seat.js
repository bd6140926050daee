import { tmpdir } from "node:os";
import { checkModel, choiceOf, combine } from "./choice.js";
import { Conversation } from "./conversation.js";
import { fork } from "./fork.js";
import { Modes } from "./modes.js";
import { listen } from "./orders.js";
import { Prompts } from "./prompts.js";
import { Screen } from "./screen.js";
import { settings } from "./settings.js";
import { Tools, uncutMail } from "./tools.js";
import { hook } from "./usher.js";

/** OpenCode's own retries are closer together than this. A longer wait is one that the provider asked for. */
const limitMs = 60_000;
/** How long a prompt may take to start its turn. Some start none. */
const startMs = 10_000;
/** How long OpenCode may take to close a reply, once it has said that it is idle. */
const closeMs = 3000;

/** Seat is the agent: which conversation is its own, how its turns go, and the mail that joins them. */
export class Seat {
  #modes = new Modes();
  #screen = new Screen((shown) => this.#opened(shown));
  #tools = new Tools(this.#modes, this.#screen);
  #prompts = new Prompts();
  /** @type {Map<string, Conversation>} */
  #conversations = new Map();
  /** @type {Conversation | undefined} */
  #current;
  /** @type {Choice} OpenCode forgets the agent and the effort unless each prompt names them. */
  #choice = { agent: settings.agent, model: settings.model, variant: settings.effort };
  /** @type {API} */
  #api = () => Promise.reject(new Error("OpenCode has not started"));
  #dir = "";
  #socket = settings.socket ?? `${tmpdir()}/usher-${crypto.randomUUID().slice(0, 13)}.sock`;
  #seated = false;
  /** @type {{since: number, cut?: Cut}} */
  #rest = { since: Date.now() };
  #promptedAt = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /**
   * @param {API} api
   * @param {Config} config
   * @param {string} dir
   */
  start(api, config, dir) {
    this.#modes.configure(config, this.#dir || dir);
    if (this.#dir) return;
    this.#api = api;
    this.#dir = dir;
    if (settings.guest) return;
    this.#seated = true;
    this.#inOrder(() => this.#launch(config)).catch((/** @type {Error} */ { message: fatal }) => {
      if (settings.driven) process.stdout.write(`${JSON.stringify({ fatal })}\n`);
      else this.#screen.send({ fatal });
    });
  }

  /** @param {Config} config */
  async #launch(config) {
    await checkModel(this.#api, config);
    if (settings.resume) {
      if (settings.fork) await fork(settings.resume, settings.fork);
      const resumed = await this.#enter(settings.resume);
      resumed.catchUp(await this.#api("get", `/session/${resumed.id}/message?limit=20`));
      this.#screen.send({ show: resumed.id });
    }
    if (settings.brief) {
      const conversation = await this.#create();
      await this.#report(conversation, { moment: "prompted" });
      this.#submit(conversation, settings.brief.prompt, settings.brief.text);
    }
    await this.#api("get", "/mcp"); // This starts the MCP servers.
    listen(this.#socket, this);
  }

  /** @param {string} dir is a folder whose turns OpenCode has dropped, to reload its settings or to exit */
  unload(dir) {
    for (const conversation of this.#conversations.values()) {
      if (!conversation.turn || conversation.info?.directory !== dir) continue;
      this.#prompts.forget(conversation);
      conversation.turn.cut ??= "interrupted";
      void this.#endTurn(conversation, conversation.turn);
    }
  }

  /** @param {string} shown is the conversation with which a hand-started agent may have its seat back */
  #opened(shown) {
    if (!settings.guest || !shown) return;
    this.#inOrder(async () => this.#brief(await this.#enter(shown))).catch(() => {}); // Its first prompt tries again.
  }

  /** @param {string} id */
  conversation(id) {
    const conversation = this.#conversations.get(id) ?? new Conversation(id, () => this.#seated);
    this.#conversations.set(id, conversation);
    return conversation;
  }

  /** @param {Session} info */
  #describe(info) {
    const conversation = this.conversation(info.id);
    if (info.parentID) conversation.parent = this.conversation(info.parentID);
    conversation.describe(info);
    return conversation;
  }

  /** @param {string} id */
  async #load(id) {
    const known = this.conversation(id);
    return known.info ? known : this.#describe(await this.#api("get", `/session/${id}`));
  }

  /** @param {string} id is a conversation, or one of its subagents', that is now the seat's */
  async #enter(id) {
    const conversation = await this.#load((await this.#load(id)).root.id);
    if (conversation !== this.#current) {
      // The launch's choice is for the conversation that it resumes. Another keeps its own.
      const own = choiceOf(conversation.info);
      this.#choice = this.#current ? combine(own, this.#choice) : combine(this.#choice, own);
    }
    return (this.#current = conversation);
  }

  async #create() {
    const conversation = this.#describe(await this.#api("post", "/session", { title: settings.title }));
    this.#screen.send({ show: conversation.id });
    return (this.#current = conversation);
  }

  /**
   * Keeps the seat's hooks, and the prompts that follow from them, in the order of their causes.
   * @template T
   * @param {() => Promise<T>} step
   */
  #inOrder(step) {
    const done = this.#queue.then(step);
    this.#queue = done.catch(() => {});
    return done;
  }

  /**
   * Tells Usher of a moment, and keeps what it has for the model.
   * @param {Conversation} conversation
   * @param {HookInput} input
   */
  async #tell(conversation, input) {
    const mode = settings.guest || settings.mode ? undefined : this.#modes.own(conversation.agent);
    const { id: session, record } = conversation;
    const reply = await hook({ ...input, session, record: record.path, address: this.#socket, dir: this.#dir, mode });
    if (reply.seated && !this.#seated) {
      this.#seated = true;
      listen(this.#socket, this);
    }
    if (reply.context) conversation.context += `${conversation.context && "\n\n"}${reply.context}`;
    return reply;
  }

  /** @param {Conversation} conversation */
  async #brief(conversation) {
    if (conversation.briefed) return;
    conversation.briefed = true;
    await this.#tell(conversation, { moment: "session_started" });
  }

  /**
   * @param {Conversation} conversation
   * @param {HookInput} input is a moment after which the model is asked
   */
  async #report(conversation, input) {
    await this.#brief(conversation);
    return this.#tell(conversation, input);
  }

  /**
   * Adds a prompt of Usher's to a conversation.
   * @param {Conversation} conversation
   * @param {{prompt?: string, attached?: string, noReply?: boolean}} message
   */
  #post(conversation, { prompt, attached, noReply }) {
    const parts = [prompt, attached, conversation.context]
      .map((text, i) => ({ type: "text", text, synthetic: i > 0, metadata: { usher: true } }))
      .filter((part) => part.text);
    conversation.context = "";
    return this.#api("post", `/session/${conversation.id}/message`, { ...this.#choice, parts, noReply });
  }

  /**
   * @param {Conversation} conversation
   * @param {string} [prompt]
   * @param {string} [attached]
   */
  #submit(conversation, prompt, attached) {
    void this.#runTurn(conversation, () => this.#post(conversation, { prompt, attached }));
  }

  /**
   * @param {Conversation} conversation
   * @param {() => Promise<unknown>} request starts a turn, and lasts as long as that does
   */
  async #runTurn(conversation, request) {
    const turn = this.#beginTurn(conversation);
    await request().catch((/** @type {Error} */ error) => (turn.error ??= error.message));
    if (!turn.running) void this.#endTurn(conversation, turn);
    return turn;
  }

  /** @param {Conversation} conversation */
  #beginTurn(conversation) {
    if (!conversation.turn || conversation.turn.over.signal.aborted) {
      const { promise: ended, resolve: end } = Promise.withResolvers();
      conversation.turn = { since: Date.now(), replies: 0, over: new AbortController(), ended, end };
    }
    return conversation.turn;
  }

  /**
   * @param {Conversation} conversation
   * @param {Turn} turn
   */
  async #endTurn(conversation, turn) {
    if (turn.over.signal.aborted) return;
    turn.over.abort();
    this.#prompts.dismiss(conversation);
    const last = conversation.reply;
    // No event says that a conversation was too large to compact.
    if (last?.summary && last.time.created >= turn.since && !turn.cut) turn.error ??= last.error?.data?.message;
    const { cut, error, limit, lastWords } = turn;
    const failed = Boolean(cut || error);
    conversation.turnEnded(failed);
    if (!conversation.parent) conversation.note(["The turn ended", error ?? cut].filter(Boolean).join(": "));
    await this.#inOrder(async () => {
      /** @type {Partial<HookOutput>} */
      let reply = {};
      if (conversation.parent) await hook({ step: "subagent_ended", subagent: conversation.id });
      else if (conversation !== this.#current || (cut && !error)) await hook({ step: "calls_ended" });
      else if (error) await this.#tell(conversation, { moment: "turn_failed", lastWords: error, limit });
      else reply = await this.#tell(conversation, { moment: "turn_ended", lastWords, background: this.#delegates() });
      if (conversation.turn === turn) conversation.turn = undefined;
      if (conversation !== this.#current) return;
      this.#rest = { since: Date.now(), cut: error ? undefined : cut };
      this.#promptedAt = 0;
      if (reply.context || (turn.sequel && !failed)) this.#submit(conversation, undefined, turn.sequel);
    });
    turn.end(undefined);
  }

  #delegates() {
    return [...this.#conversations.values()].some((conversation) => conversation.parent && conversation.turn);
  }

  /**
   * @param {Conversation} conversation
   * @param {Cut} why
   */
  async #abort(conversation, why) {
    if (conversation.turn) conversation.turn.cut = why;
    await this.#api("post", `/session/${conversation.id}/abort`);
  }

  /**
   * Follows the server's events, which come in order.
   * @param {ServerEvent} event
   * @param {API} api is that of the folder in which it happened
   */
  follow({ type, properties: p }, api) {
    if (!p.sessionID) return;
    const conversation = this.conversation(p.sessionID);
    switch (type) {
      case "session.created":
      case "session.updated":
        return void this.#describe(p.info);
      case "session.status":
        return this.#statusChanged(conversation, p.status);
      case "session.error":
        return noteError(conversation.turn, p.error);
      case "session.compacted":
        return conversation.compacted();
      case "message.updated":
        return conversation.message(p.info);
      case "message.removed":
        return conversation.removed(p.messageID);
      case "message.part.updated":
        conversation.part(p.part);
        if (["completed", "error"].includes(p.part.state?.status ?? "")) this.#tools.end(conversation, p.part.callID);
        return;
      case "permission.asked":
      case "question.asked":
        return this.#asked(conversation, p, api);
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        return this.#prompts.settled(p.requestID);
    }
  }

  /**
   * @param {Conversation} conversation
   * @param {SessionStatus} status
   */
  #statusChanged(conversation, status) {
    if (status.type !== "idle") {
      this.#beginTurn(conversation).running = true;
      const turn = conversation.root.turn;
      // OpenCode would sleep until then, and look busy. Usher tells the agent to continue at the reset.
      if (status.type === "retry" && status.next - Date.now() > limitMs && turn && this.#seated) {
        Object.assign(turn, { error: status.message, limit: { resetsAt: new Date(status.next) } });
        this.#abort(conversation.root, "interrupted").catch(() => {});
      }
    } else if (conversation.turn?.running) {
      // After an error it says idle twice, and a prompt between the two would be left unanswered.
      const { turn, reply } = conversation;
      if (reply && !reply.time.completed) setTimeout(() => this.#endTurn(conversation, turn), closeMs);
      else void this.#endTurn(conversation, turn);
    }
  }

  /**
   * @param {Conversation} conversation
   * @param {PermissionRequest | Question} request
   * @param {API} api
   */
  #asked(conversation, request, api) {
    const call = this.#tools.find(conversation.id, request.tool?.callID);
    if (call) call.asked = true;
    /** @type {Asking["verdict"]} */
    let verdict = "ask";
    if (!("questions" in request)) {
      // OpenCode asks twice about a command that names an outside folder, and Usher showed all of it the first time.
      if (call?.allowed || this.#modes.allows(request, conversation.agent, call)) verdict = "allow";
      else if (this.#modes.refuses) verdict = "refuse";
    }
    void this.#prompts.take({ request, api, conversation }, { verdict, call, dir: conversation.info?.directory });
  }

  /**
   * Adds mail to a prompt that a person, or OpenCode itself, has made.
   * @param {Message} message
   * @param {Part[]} parts
   */
  async prompted(message, parts) {
    const conversation = await this.#load(message.sessionID);
    conversation.agent = message.agent;
    if (conversation.parent || parts.some((part) => part.metadata?.usher)) return;
    await this.#inOrder(async () => {
      // Its terminal does not know of the launch's effort.
      const sameModel = !settings.model || settings.model.modelID === message.model.modelID;
      if (sameModel) message.model.variant ??= settings.effort;
      const { variant, ...model } = message.model;
      if (!settings.driven) this.#choice = { agent: message.agent, model, variant };
      this.#current = conversation;
      await this.#report(conversation, { moment: "prompted" });
      this.#promptedAt = Date.now();
      const text = conversation.context;
      conversation.context = "";
      const id = `${parts.at(-1)?.id ?? message.id.replace("msg", "prt")}u`; // OpenCode orders parts by id.
      const { id: messageID, sessionID } = message;
      if (text) parts.push({ id, messageID, sessionID, type: "text", text, synthetic: true });
    });
  }

  /** @param {string} session @param {string} agent */
  async beforeRequest(session, agent) {
    const conversation = this.conversation(session);
    const spent = settings.maxTurns && (conversation.turn?.replies ?? 0) >= settings.maxTurns;
    const own = conversation === this.#current && agent === conversation.agent; // and not for a title or a summary
    if (spent && own) await this.#abort(conversation, "max turns");
  }

  /** @param {ToolCall} call @param {Arguments} args */
  beforeTool(call, args) {
    return this.#tools.begin(this.conversation(call.sessionID), call, args);
  }

  /** @param {string} session @param {string} callID @param {Environment} env */
  beforeCommand(session, callID, env) {
    env[settings.commandVariable] = this.#socket;
    this.#tools.beforeCommand(this.conversation(session), callID, env);
  }

  /** @param {ToolCall} call @param {ToolResult} [result] */
  afterTool(call, result) {
    uncutMail(result);
    return this.#joinTurn(this.conversation(call.sessionID));
  }

  /** @param {string} session is about to go on with its turn, and must be told again where things stand */
  compactedInTurn(session) {
    this.conversation(session).compacted();
    return this.#joinTurn(this.conversation(session));
  }

  /**
   * Stores what waits as a prompt, which the turn's next request takes along.
   * @param {Conversation} conversation
   */
  async #joinTurn(conversation) {
    const turn = conversation.turn;
    if (conversation !== this.#current || !turn) return;
    await this.#inOrder(async () => {
      if (turn.over.signal.aborted) return;
      await this.#report(conversation, { moment: "tools_ran" });
      // If this fails, the mail is not in the record, and so is sent again.
      if (conversation.context) await this.#post(conversation, { noReply: true }).catch(() => {});
    });
  }

  /** @param {string} text */
  async #wake(text) {
    const shown = (await this.#screen.shown()) ?? this.#current?.id;
    const conversation = await (shown ? this.#enter(shown) : this.#create());
    const { drop } = await this.#report(conversation, { moment: "prompted", prompt: text });
    if (!drop) this.#submit(conversation, text);
  }

  /** @param {string} text */
  ring(text) {
    this.#inOrder(() => this.#wake(text)).catch(() => {}); // The daemon rings again.
  }

  status() {
    const conversation = this.#current;
    const busySince = conversation?.turn?.since ?? (Date.now() - this.#promptedAt < startMs ? this.#promptedAt : 0);
    return {
      ...(busySince ? { busy: true, since: busySince } : this.#rest),
      session: conversation?.id,
      record: conversation?.record.path,
      waitingFor: this.#prompts.waitingFor(),
      delegates: this.#delegates(),
    };
  }

  /** Returns once the turn has ended, and says whether there was one. */
  async interrupt() {
    const conversation = this.#driven;
    const turn = conversation.turn;
    // A turn whose prompt is still being stored has nothing to abort yet.
    do {
      await this.#abort(conversation, "interrupted");
      await Promise.race([turn?.ended, new Promise((resolve) => setTimeout(resolve, 200))]);
    } while (turn && !turn.over.signal.aborted);
    await turn?.ended;
    return Boolean(turn);
  }

  /** @param {string} mode */
  setMode(mode) {
    if (mode === "plan") this.#choice.agent = "plan";
    else if (this.#choice.agent === "plan") this.#choice.agent = undefined;
    this.#modes.mode = mode;
  }

  commands() {
    return this.#api("get", "/command");
  }

  /**
   * Runs one of OpenCode's commands in a turn of its own, and returns what came of it.
   * @param {string} command
   * @param {string} words
   */
  async run(command, words) {
    const conversation = this.#driven;
    const { agent, variant, model = choiceOf(conversation.info).model } = this.#choice;
    const [route, body] =
      command === "compact" ? ["summarize", model] : ["command", { command, arguments: words, agent, variant }];
    const url = `/session/${conversation.id}/${route}`;
    const turn = await this.#runTurn(conversation, () => this.#api("post", url, body));
    await turn.ended;
    return turn.error ?? turn.lastWords;
  }

  /** A driven worker has its one conversation before it takes orders. */
  get #driven() {
    return /** @type {Conversation} */ (this.#current);
  }
}

/**
 * @param {Turn | undefined} turn
 * @param {ServerError | undefined} error
 */
function noteError(turn, error) {
  if (!turn || !error || error.name === "ContextOverflowError") return; // OpenCode compacts, and goes on.
  if (error.name === "MessageAbortedError") turn.cut ??= "interrupted";
  else turn.error ??= error.data?.message ?? error.name;
  if (error.data?.statusCode === 429) turn.limit ??= {};
}
