// What a launch adds to OpenCode's settings, once it has merged the person's own.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { settings } from "./settings.js";

/** OpenCode would give up on a tool of Usher's after a minute, and some wait for longer. */
const toolTimeoutMs = 7 * 24 * 3600 * 1000;

const addedSchema = '{\n  "$schema": "https://opencode.ai/config.json",';

/** The environment in which OpenCode was started, before configure restores the person's. */
export const startEnvironment = { ...process.env };

/** @param {Config} config */
export function configure(config) {
  config.mcp ??= {};
  for (const [name, server] of Object.entries(config.mcp)) {
    if (settings.servers && !settings.servers.includes(name)) server.enabled = false;
  }
  config.mcp.usher = { type: "local", ...settings.bridge, timeout: toolTimeoutMs };
  if (settings.untrusted) config.formatter = config.lsp = false; // They would run the project's own tools.

  // OpenCode reads its own variables again at a reload, so only commands are spared those.
  for (const [name, value] of Object.entries(settings.restore ?? {})) {
    if (name.startsWith("OPENCODE_")) continue;
    if (value) process.env[name] = value;
    else delete process.env[name];
  }
  for (const [path, text] of Object.entries(settings.schemaless ?? {})) removeSchema(path, text);
}

/**
 * Gives a command the person's own values of the variables that the launch changed.
 * @param {Environment} env
 */
export function restoreEnvironment(env) {
  for (const [name, value] of Object.entries(settings.restore ?? {})) env[name] = value || undefined;
}

/**
 * Takes back the line that OpenCode writes into a project's settings, which would be landed with the work.
 * @param {string} path
 * @param {string} opening the file's own text up to its first brace
 */
function removeSchema(path, opening) {
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  if (text.startsWith(addedSchema)) writeFileSync(path, opening + text.slice(addedSchema.length));
}
