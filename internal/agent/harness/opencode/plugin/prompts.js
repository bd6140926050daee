import { settings } from "./settings.js";
import { ask } from "./usher.js";

const refusal = "Your permission mode does not allow this, and nobody is asked. Do not work around it.";

/**
 * Prompts takes OpenCode's permission requests and questions to Usher's queue, and brings the decisions back.
 * In a pane its own dialog is up too, and the first answer wins.
 */
export class Prompts {
  /** @type {Map<string, OpenPrompt>} */
  #open = new Map();

  /**
   * Takes a request that has just been made.
   * @param {Pick<OpenPrompt, "request" | "api" | "conversation">} asked
   * @param {Asking} how
   */
  async take(asked, { verdict, call, dir }) {
    const { request, conversation } = asked;
    /** @type {OpenPrompt} */
    const prompt = { ...asked, withdrawn: new AbortController(), waits: verdict === "ask" };
    this.#open.set(request.id, prompt);
    /** @type {Partial<Decision>} */
    let decision = { decision: verdict === "allow" ? "allow" : "deny", message: refusal };
    if (verdict === "ask") {
      const subagent = conversation.parent && conversation.agent;
      const input = { ...request, call, subagent, dir, unattended: settings.driven };
      conversation.note(`It asks about ${call?.tool ?? "a step"}; \`usher questions\` lists what waits`);
      decision = await ask(input, prompt.withdrawn.signal);
    }
    if (!this.#open.has(request.id)) return;
    // With no dialog to fall back on, a prompt whose hook was killed would wait for ever.
    if (!decision.decision && settings.driven) decision = { decision: "deny", message: "Nobody could be asked." };
    if (!decision.decision) return;
    prompt.waits = false;
    if ("questions" in request) {
      const { answers: given = [], message } = decision;
      const answers = request.questions.map((_, i) => [...(given[i] ?? []), message].filter(Boolean));
      await this.#reply(prompt, "reply", { answers });
    } else if (decision.decision === "allow") {
      if (call && verdict === "ask" && request.metadata.command) call.allowed = true;
      await this.#reply(prompt, "reply", { reply: "once" });
    } else {
      prompt.denial = decision.message || "It was denied.";
      this.#denyIfLast(conversation);
    }
  }

  /**
   * Notes that a request has been answered, by anyone.
   * @param {string} id
   */
  settled(id) {
    const prompt = this.#open.get(id);
    if (!prompt) return;
    this.#open.delete(id);
    prompt.withdrawn.abort();
    this.#denyIfLast(prompt.conversation);
  }

  /**
   * Closes what a conversation still asks at the end of its turn. An abort leaves its dialog up, and a
   * yes there would run the command after all.
   * @param {Conversation} conversation
   */
  dismiss(conversation) {
    for (const prompt of this.#of(conversation)) {
      prompt.denial = undefined;
      if ("questions" in prompt.request) void this.#reply(prompt, "reject");
      else void this.#reply(prompt, "reply", { reply: "reject" });
    }
  }

  /** @param {Conversation} conversation has lost its requests in a reload, which no event says */
  forget(conversation) {
    for (const prompt of this.#of(conversation)) prompt.denial = undefined;
    for (const { request } of this.#of(conversation)) this.settled(request.id);
  }

  /** What the agent waits for, if it waits for anybody. */
  waitingFor() {
    const prompt = [...this.#open.values()].find((open) => open.waits);
    return prompt && ("questions" in prompt.request ? "question" : "permission");
  }

  /**
   * Sends a conversation's denials once nothing else of its is undecided. OpenCode takes one denial for
   * all that is open, and then ends the turn, so the reasons go to the next.
   * @param {Conversation} conversation
   */
  #denyIfLast(conversation) {
    const open = this.#of(conversation).filter((prompt) => !("questions" in prompt.request));
    if (open.length === 0 || !open.every((prompt) => prompt.denial)) return;
    const [first, ...others] = open;
    const message = first.denial;
    if (others.length > 0 && conversation.turn) {
      conversation.turn.sequel = `[Usher] Those calls were denied: ${others.map((other) => other.denial).join(" ")}`;
    }
    for (const prompt of open) prompt.denial = undefined;
    void this.#reply(first, "reply", { reply: "reject", message });
  }

  /** @param {Conversation} conversation */
  #of(conversation) {
    return [...this.#open.values()].filter((prompt) => prompt.conversation === conversation);
  }

  /**
   * @param {OpenPrompt} prompt
   * @param {string} action
   * @param {object} [body]
   */
  async #reply({ request, api }, action, body) {
    const url = `/${"questions" in request ? "question" : "permission"}/${request.id}/${action}`;
    await api("post", url, body).catch(() => {}); // It has been answered in the pane.
    this.settled(request.id);
  }
}
