// The little of Node's API, as OpenCode's runtime has it, that the plugin uses.

type Environment = Record<string, string | undefined>;

interface Stream {
  setEncoding(encoding: "utf8"): this;
  on(event: "data", handle: (text: string) => void): this;
  on(event: "error", handle: () => void): this;
  write(text: string): void;
  end(text: string): void;
}

declare const process: {
  env: Environment;
  pid: number;
  execPath: string;
  stdout: Stream;
  stderr: Stream;
  on(event: "exit", handle: () => void): void;
  exit(status: number): never;
};
declare const crypto: { randomUUID(): string };
declare function structuredClone<T>(value: T): T;
declare function setTimeout(then: (value?: never) => void, ms: number): number;
declare function setInterval(each: () => void, ms: number): number;
declare function clearInterval(timer: number): void;

interface ImportMeta {
  dirname: string;
}
interface AbortSignal {
  aborted: boolean;
}
declare class AbortController {
  signal: AbortSignal;
  abort(): void;
}
interface MessageEvent<T> {
  data: T;
}
declare class BroadcastChannel {
  constructor(name: string);
  onmessage(event: MessageEvent<object>): void;
  postMessage(message: object): void;
  unref(): void;
  close(): void;
}

declare module "node:child_process" {
  export class ChildProcess {
    spawnargs: string[];
    emit(this: ChildProcess, event: string, ...values: unknown[]): boolean;
    stdin: Stream;
    stdout: Stream;
    stderr: Stream;
    on(event: "close", handle: (status: number | null) => void): void;
    on(event: "error", handle: (error: Error) => void): void;
  }
  type Options = { env: Environment; stdio: ("pipe" | "ignore" | number)[]; signal?: AbortSignal };
  export function spawn(program: string, args: string[], options: Options): ChildProcess;
}
declare module "node:fs" {
  export function appendFileSync(path: string, text: string, options: { mode: number }): void;
  export function chmodSync(path: string, mode: number): void;
  export function closeSync(file: number): void;
  export function existsSync(path: string): boolean;
  export function lstatSync(path: string): { isDirectory(): boolean };
  export function lstatSync(path: string, options: { throwIfNoEntry: false }): object | undefined;
  export function mkdirSync(path: string, options: { recursive: true; mode: number }): void;
  export function openSync(path: string, flags: "w", mode: number): number;
  export function readFileSync(path: string, encoding: "utf8"): string;
  export function realpathSync(path: string): string;
  export function rmSync(path: string, options?: { force: true }): void;
  export function writeFileSync(path: string, text: string): void;
}
declare module "node:net" {
  export function createServer(serve: (connection: Stream) => void): {
    listen(path: string, then: () => void): { unref(): void };
  };
}
declare module "node:os" {
  export const constants: { signals: Record<string, number | undefined> };
  export function tmpdir(): string;
}
declare module "node:path" {
  export function basename(path: string): string;
  export function dirname(path: string): string;
  export function join(...parts: string[]): string;
  export function resolve(...parts: string[]): string;
}
