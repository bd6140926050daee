// Usher's permission modes, in OpenCode's terms.
//
// OpenCode allows nearly everything, and its last matching rule wins. So a launch puts rules that ask
// before the person's own, where they can weaken no denial, and then answers what its mode allows.

import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { settings } from "./settings.js";

/** A key can be given only once, so Usher's rules end in wildcards that a person's would not. */
const ours = (/** @type {string} */ permission) => `${permission}**`;
const lastWord = (/** @type {string} */ permission) => `${permission}***`;

const changing = ["bash", "edit"];
const reaching = ["webfetch", "websearch"];

/** Only a line of plain words is safe to judge without a shell's parser. It may send its output to one file. */
const plainLine = /^([\w./:=@,+ -]+?)(?: *>>? *([\w./-]+))? *$/;
const reads = /^(true|pwd|ls|echo|git (status|diff|log|show))( |$)/;
/** These would have git write a file or run a program, or would name a path outside the folder. */
const reachesFurther = / --(ou|ext|no-i|text)|[ =]\/|(^|[ =/])\.\.($|[ /])/;

/** Modes decides which of OpenCode's permission requests need nobody. */
export class Modes {
  mode = settings.mode ?? "";
  /** @type {Config} */
  #persons = {};
  /** @type {string[]} */
  #guarded = [];
  #dir = "";

  /**
   * Adds the launch's rules to OpenCode's settings.
   * @param {Config} config
   * @param {string} dir
   */
  configure(config, dir) {
    this.#persons = structuredClone({ permission: config.permission, agent: config.agent, mcp: config.mcp });
    this.#dir = dir;
    const servers = Object.keys(config.mcp ?? {}).filter((name) => name !== "usher");
    const tools = servers.map((name) => `${toolPrefix(name)}*`);
    // A driven worker's mode can change, and OpenCode's rules cannot.
    if (settings.driven || this.asks) {
      this.#guarded = [...changing, ...reaching, ...tools];
      const guards = rulesOf(this.#guarded, ours, "ask");
      const first = config.permission?.["*"] === "allow" ? {} : guards;
      config.permission = { ...first, ...guard(config.permission, guards) };
      config.agent = structuredClone(config.agent ?? {}); // OpenCode keeps the original for a reload.
      for (const agent of Object.values(config.agent)) agent.permission = guard(agent.permission, guards);
      // The guards come after the denials that these agents are made of.
      for (const [name, denied] of Object.entries({ plan: ["edit"], explore: ["edit", ...tools] })) {
        const agent = (config.agent[name] ??= {});
        agent.permission = { ...rulesOf(denied, lastWord, "deny"), ...agent.permission };
      }
    }
    const folders = (settings.folders ?? []).map((folder) => [join(folder, "*"), "allow"]);
    if (folders.length > 0) {
      config.permission = { [ours("external_directory")]: Object.fromEntries(folders), ...config.permission };
    }
    for (const [permission, patterns] of Object.entries(settings.denied ?? {})) {
      config.permission = { ...config.permission, [lastWord(permission)]: rulesOf(patterns, String, "deny") };
    }
  }

  /** Whether the mode holds back what OpenCode would do unasked. */
  get asks() {
    return this.mode !== "" && this.mode !== "bypassPermissions";
  }

  /** Whether what would be asked is refused instead. */
  get refuses() {
    return this.mode === "plan" || this.mode === "dontAsk";
  }

  /**
   * The mode that the person's own rules come to, for a launch that was given none.
   * @param {string} agent
   */
  own(agent) {
    const [runs, edits] = changing.map((permission) => (this.#verdict(agent, permission, "*") ?? "allow") === "allow");
    return runs ? "bypassPermissions" : edits ? "acceptEdits" : "manual";
  }

  /** @param {string} tool */
  isUshers(tool) {
    const server = Object.keys(this.#persons.mcp ?? {}).filter((name) => tool.startsWith(toolPrefix(name)));
    return server.length === 1 && server[0] === "usher";
  }

  /**
   * Whether a request can be allowed with nobody asked.
   * @param {PermissionRequest} request
   * @param {string} agent
   * @param {Call} [call]
   */
  allows({ permission, patterns, metadata }, agent, call) {
    if (this.isUshers(permission)) return true;
    if (patterns.some((pattern) => this.#verdict(agent, permission, pattern) === "ask")) return false;
    if (!this.asks) {
      const unattended = this.mode !== "" && settings.worker;
      return unattended || this.#guarded.some((guarded) => matches(permission, guarded));
    }
    const edits = this.mode === "acceptEdits" || this.mode === "auto";
    switch (permission) {
      case "edit": {
        const files = metadata.files?.flatMap((file) => [file.filePath, file.movePath ?? file.filePath]);
        return edits && (files ?? [metadata.filepath ?? "/"]).every((file) => this.#mayEdit(file));
      }
      case "bash": {
        const [, line, output] = plainLine.exec(metadata.command ?? "") ?? [];
        if (!line) return false;
        const [program, ...words] = line.split(" ").filter((word) => word && word !== "-p");
        const makes = ["touch", "mkdir"].includes(program) && !words.some((word) => word.startsWith("-"));
        const written = [...(makes ? words : []), ...(output ? [output] : [])];
        const from = resolve(this.#dir, call?.args.workdir ?? "");
        const harmless = makes || (reads.test(line) && !reachesFurther.test(line));
        return harmless && written.every((file) => edits && !file.includes("..") && this.#mayEdit(resolve(from, file)));
      }
      case "external_directory": // The edit itself is asked next, and that shows the change.
        return ["edit", "write", "apply_patch"].includes(call?.tool ?? "") && !this.#allowsAny(agent, "edit");
    }
    return false;
  }

  /**
   * Whether a command line would write to a file though nobody was asked. OpenCode asks about a
   * line's commands, so it lets one through that has only a redirection.
   * @param {Call} call
   * @param {string} agent
   */
  slipsThrough({ args, asked }, agent) {
    const hasCommand = (args.command ?? "").split(/[;&|\n]/).some((part) => this.#allowedByName(agent, part.trim()));
    return this.asks && !asked && !hasCommand && Boolean(args.command?.includes(">"));
  }

  /** @param {string} agent @param {string} command */
  #allowedByName(agent, command) {
    const rule = this.#rules(agent, "bash").findLast(([pattern]) => matches(command, pattern));
    return rule?.[1] === "allow" && rule[0] !== "*";
  }

  /** @param {string} agent @param {string} permission */
  #allowsAny(agent, permission) {
    return this.#rules(agent, permission).some(([pattern, action]) => action === "allow" && pattern !== "*");
  }

  /**
   * What the person's own rules say of a request, if they say anything.
   * @param {string} agent @param {string} permission @param {string} subject
   */
  #verdict(agent, permission, subject) {
    return this.#rules(agent, permission).findLast(([pattern]) => matches(subject, pattern))?.[1];
  }

  /** @param {string} agent @param {string} permission */
  #rules(agent, permission) {
    return [this.#persons.permission, this.#persons.agent?.[agent]?.permission]
      .flatMap((rules) => Object.entries(rules ?? {}))
      .filter(([key]) => matches(permission, key))
      .flatMap(([, rule]) => Object.entries(typeof rule === "string" ? { "*": rule } : rule));
  }

  /**
   * Whether a file is in the agent's folders, and is none of git's or of any agent's settings.
   * @param {string} file
   */
  #mayEdit(file) {
    const target = follow(resolve(this.#dir, file));
    return [this.#dir, ...(settings.folders ?? [])].map(follow).some((folder) => {
      const names = [...target.slice(folder.length).split("/"), basename(file)];
      const below = `/${names.join("/").toLowerCase()}/`;
      return target.startsWith(`${folder}/`) && !settings.protected?.some((name) => below.includes(`/${name}/`));
    });
  }
}

/**
 * Makes a person's blanket "allow" of commands or edits ask, since it only repeats OpenCode's default.
 * Each rule keeps its place, so no denial changes.
 * @param {Rules | undefined} rules
 * @param {Rules} guards
 */
function guard(rules, guards) {
  /** @type {Rules} */
  const guarded = {};
  for (const [key, rule] of Object.entries(rules ?? {})) {
    const patterns = typeof rule === "string" ? { "*": rule } : rule;
    if (key === "*" && rule === "allow") Object.assign(guarded, { [key]: rule }, guards);
    else if (patterns["*"] === "allow" && changing.some((name) => matches(name, key))) {
      guarded[key] = { ...patterns, "*": "ask" };
    } else guarded[key] = rule;
  }
  return guarded;
}

/**
 * @param {string[]} names
 * @param {(name: string) => string} spell
 * @param {Action} action
 */
function rulesOf(names, spell, action) {
  return Object.fromEntries(names.map((name) => [spell(name), action]));
}

/** @param {string} server */
function toolPrefix(server) {
  return `${server.replace(/[^\w-]/g, "_")}_`;
}

/**
 * Matches as OpenCode's rules do, where "git *" also stands for "git".
 * @param {string} subject
 * @param {string} pattern
 */
function matches(subject, pattern) {
  const source = pattern
    .replace(/^(~|\$HOME)(?=\/|$)/, process.env.HOME ?? "")
    .replace(/[^\w *?]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*")
    .replace(/ \.\*$/, "( .*)?");
  return new RegExp(`^${source}$`, "s").test(subject);
}

/**
 * The file that a write to path would reach. A link that leads nowhere could lead anywhere.
 * @param {string} path
 * @returns {string}
 */
function follow(path) {
  if (existsSync(path)) return realpathSync(path);
  const folder = follow(dirname(path));
  const isLink = existsSync(folder) && lstatSync(folder).isDirectory() && lstatSync(path, { throwIfNoEntry: false });
  return isLink ? "/" : join(folder, basename(path));
}
