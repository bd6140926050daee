// The plugin's own types, and those that it shares with the Go package above it.

/** settings.go explains each field. */
interface Settings {
  id: string;
  usher: string;
  bridge: { command: string[]; environment?: Environment };
  records: string;
  compacted: string;
  permitNotice: string;
  subagentArgument: string;
  callVariable: string;
  commandVariable: string;
  guest?: boolean;

  files?: string;
  socket?: string;
  title?: string;
  instructions?: string;
  worker?: boolean;
  driven?: boolean;
  brief?: { prompt: string; text: string };
  resume?: string;
  fork?: { session: string; through: string };
  model?: Model;
  effort?: string;
  agent?: string;
  maxTurns?: number;
  permits?: boolean;

  mode?: string;
  folders?: string[];
  protected?: string[];
  denied?: Record<string, string[]>;
  untrusted?: boolean;
  servers?: string[];
  restore?: Record<string, string>;
  schemaless?: Record<string, string>;
}

type Conversation = import("./conversation.js").Conversation;
type Seat = import("./seat.js").Seat;
type API = <Result>(method: "get" | "post", url: string, body?: object) => Promise<Result>;

/** Why a turn was cut short. */
type Cut = "interrupted" | "max turns";
interface Limit {
  resetsAt?: Date;
}
interface Turn {
  since: number;
  /** Whether OpenCode has begun it. */
  running?: boolean;
  replies: number;
  lastWords?: string;
  cut?: Cut;
  error?: string;
  limit?: Limit;
  /** What to go on with, if OpenCode ends a turn that Usher did not mean to end. */
  sequel?: string;
  /** It is aborted when the turn ends, and `ended` resolves once Usher knows. */
  over: AbortController;
  ended: Promise<unknown>;
  end(value: undefined): void;
}

interface Call {
  tool: string;
  args: Arguments;
  asked?: boolean;
  allowed?: boolean;
}
interface Asking {
  verdict: "allow" | "ask" | "refuse";
  call?: Call;
  dir?: string;
}
interface OpenPrompt {
  request: PermissionRequest | Question;
  api: API;
  conversation: Conversation;
  withdrawn: AbortController;
  /** Whether somebody has yet to decide it. */
  waits: boolean;
  /** The reason for a denial that has not been sent yet. */
  denial?: string;
}
interface Decision {
  decision: "allow" | "deny";
  answers: string[][];
  message: string;
}

interface HookInput {
  moment?: "session_started" | "prompted" | "tools_ran" | "turn_ended" | "turn_failed";
  session?: string;
  record?: string;
  address?: string;
  dir?: string;
  mode?: string;
  prompt?: string;
  lastWords?: string;
  background?: boolean;
  limit?: Limit;

  step?: "command" | "call_ended" | "calls_ended" | "subagent_ended";
  call?: string;
  command?: string;
  subagent?: string;
}
interface HookOutput {
  context: string;
  drop: boolean;
  seated: boolean;
  refusal: string;
}

interface Order {
  verb: string;
  key?: string;
  text?: string;
  mode?: string;
  command?: string;
}
interface ToTerminal {
  ask?: boolean;
  show?: string;
  notice?: string;
  fatal?: string;
}

/** A line of the record, as package ownrecord has it. */
interface Line {
  kind?: "prompt" | "context" | "thinking" | "reply" | "call" | "result" | "note";
  text?: string;
  tool?: string;
  call?: string;
  failed?: boolean;
  id?: string;
  event?: "answered" | "dropped" | "doubted" | "turn_ended";
  through?: string;
  tokens?: { input: number; cached: number; output: number; written: number };
  model?: string;
  title?: string;
  subagent?: string;
  /** OpenCode's own ids for the conversation and for a piece of a prompt. */
  session?: string;
  part?: string;
}
