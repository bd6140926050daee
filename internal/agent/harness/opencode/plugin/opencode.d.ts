// What the plugin uses of OpenCode's own interfaces.

type Action = "allow" | "ask" | "deny";
type Rules = Record<string, Action | Record<string, Action>>;

interface Config {
  model?: string;
  permission?: Rules;
  agent?: Record<string, { permission?: Rules }>;
  mcp?: Record<string, { type?: string; enabled?: boolean; timeout?: number }>;
  formatter?: false;
  lsp?: false;
}

interface Model {
  providerID: string;
  modelID: string;
}
interface Choice {
  agent?: string;
  model?: Model;
  variant?: string;
}
interface Session {
  id: string;
  parentID?: string;
  title: string;
  directory: string;
  agent?: string;
  model?: { providerID: string; id: string; variant?: string };
}
type SessionStatus = { type: "idle" | "busy" } | { type: "retry"; message: string; next: number };
interface ServerError {
  name: string;
  data?: { message?: string; statusCode?: number };
}
interface Message {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  agent: string;
  time: { created: number; completed?: number };
  /** A prompt has a model, and a reply the rest. */
  model: Model & { variant?: string };
  modelID?: string;
  parentID?: string;
  summary?: boolean;
  error?: ServerError;
}
interface Part {
  id: string;
  messageID: string;
  sessionID: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  ignored?: boolean;
  metadata?: { usher?: boolean };
  time?: { end?: number };
  tool?: string;
  callID?: string;
  state?: ToolState;
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
  cost?: number;
  tail_start_id?: string;
}
interface ToolState {
  status: "pending" | "running" | "completed" | "error";
  input: object;
  output?: string;
  error?: string;
  metadata?: { exit?: number; sessionId?: string };
}

interface ToolCall {
  tool: string;
  sessionID: string;
  callID: string;
}
type Arguments = Record<string, unknown> & { command?: string; workdir?: string };
interface ToolResult {
  output?: string;
  metadata?: { outputPath?: string };
}

interface Asked {
  id: string;
  sessionID: string;
  tool?: { callID: string };
}
interface PermissionRequest extends Asked {
  permission: string;
  patterns: string[];
  metadata: { command?: string; filepath?: string; files?: { filePath: string; movePath?: string }[] };
}
interface Question extends Asked {
  questions: object[];
}

type EventOf<Type, Properties> = { type: Type; properties: Properties & { sessionID?: string } };
type ServerEvent =
  | EventOf<"session.created" | "session.updated", { info: Session }>
  | EventOf<"session.status", { status: SessionStatus }>
  | EventOf<"session.error", { error?: ServerError }>
  | EventOf<"session.compacted", object>
  | EventOf<"message.updated", { info: Message }>
  | EventOf<"message.removed", { messageID: string }>
  | EventOf<"message.part.updated", { part: Part }>
  | EventOf<"permission.asked", PermissionRequest>
  | EventOf<"question.asked", Question>
  | EventOf<"permission.replied" | "question.replied" | "question.rejected", { requestID: string }>;

interface Client {
  _client: Record<
    "get" | "post",
    (request: { url: string; body?: object }) => Promise<{
      data: never;
      error?: ServerError;
      response: { ok: boolean; status: number };
    }>
  >;
}

type Plugin = (input: { client: Client; directory: string }) => Promise<{
  config?(config: Config): Promise<void>;
  event?(input: { event: ServerEvent }): Promise<void>;
  dispose?(): Promise<void>;
  "chat.message"?(input: object, prompt: { message: Message; parts: Part[] }): Promise<void>;
  "chat.params"?(request: { sessionID: string; agent: string }): Promise<void>;
  "experimental.chat.system.transform"?(input: { sessionID?: string }, output: { system: string[] }): Promise<void>;
  "experimental.compaction.autocontinue"?(input: { sessionID: string }): Promise<void>;
  "tool.execute.before"?(call: ToolCall, output: { args: Arguments }): Promise<void>;
  "tool.execute.after"?(call: ToolCall, result?: ToolResult): Promise<void>;
  "shell.env"?(input: { sessionID?: string; callID?: string }, output: { env: Environment }): Promise<void>;
}>;

interface Terminal {
  route: { current: { params?: { sessionID?: string } }; navigate(to: "session", params: { sessionID: string }): void };
  ui: { toast(toast: { message: string; variant: "info"; duration: number }): void };
  renderer: { destroy(): void };
  lifecycle: { onDispose(then: () => void): void };
}
