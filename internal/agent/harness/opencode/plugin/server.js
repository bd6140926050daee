// Usher's plugin for OpenCode's server. It stands in for the hooks that other agents have.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { configure, restoreEnvironment } from "./config.js";
import { Seat } from "./seat.js";
import { settings } from "./settings.js";

/** OpenCode loads a plugin again for each folder and after each reload, but a process is one agent. */
const seat = isWanted() ? new Seat() : undefined;

function isWanted() {
  if (settings.guest) {
    return !process.env.USHER_LAUNCH && existsSync(settings.usher); // A launch brings its own copy.
  }
  // An OpenCode that this one starts may inherit the plugin, and must not take the seat.
  const claim = `${settings.files}/pid`;
  if (!existsSync(claim)) writeFileSync(claim, String(process.pid));
  return readFileSync(claim, "utf8") === String(process.pid);
}

/** @type {Plugin} */
async function server({ client, directory }) {
  if (!seat) return {};
  const api = connect(client);
  return {
    async config(config) {
      configure(config);
      seat.start(api, config, directory);
    },
    async event({ event }) {
      seat.follow(event, api);
    },
    async dispose() {
      seat.unload(directory);
    },
    "chat.message": (_, prompt) => seat.prompted(prompt.message, prompt.parts),
    "chat.params": (request) => seat.beforeRequest(request.sessionID, request.agent),
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const forTitle = system[0]?.startsWith("You are a title generator");
      if (settings.instructions && sessionID && !forTitle && !seat.conversation(sessionID).parent) {
        system.push(settings.instructions);
      }
    },
    "experimental.compaction.autocontinue": ({ sessionID }) => seat.compactedInTurn(sessionID),
    "tool.execute.before": (call, { args }) => seat.beforeTool(call, args),
    "tool.execute.after": (call, result) => seat.afterTool(call, result),
    async "shell.env"({ sessionID, callID }, { env }) {
      restoreEnvironment(env);
      if (sessionID && callID) seat.beforeCommand(sessionID, callID, env);
    },
  };
}

/**
 * Calls the server that runs in this process. The typed client that plugins get lacks several routes.
 * @param {Client} client
 * @returns {API}
 */
function connect(client) {
  return async (method, url, body) => {
    const { data, error, response } = await client._client[method]({ url, body });
    if (!response.ok) throw new Error(error?.data?.message ?? `OpenCode answered ${response.status} to ${url}`);
    return data;
  };
}

export default { id: settings.id, server };
