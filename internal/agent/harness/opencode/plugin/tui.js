// Usher's plugin for OpenCode's terminal. The server cannot tell which conversation is on the screen.

import { settings } from "./settings.js";

/** @param {Terminal} terminal */
async function tui(terminal) {
  const server = new BroadcastChannel(settings.id);
  const tell = () => server.postMessage({ shown: terminal.route.current.params?.sessionID ?? "" });
  server.onmessage = (/** @type {MessageEvent<ToTerminal>} */ { data }) => {
    if (data.show) terminal.route.navigate("session", { sessionID: data.show });
    if (data.notice) terminal.ui.toast({ message: data.notice, variant: "info", duration: 2500 });
    if (data.ask) tell();
    if (data.fatal) {
      terminal.renderer.destroy();
      process.stderr.write(`usher: ${data.fatal}\n`);
      process.exit(1);
    }
  };
  terminal.lifecycle.onDispose(() => server.close());
  tell();
}

export default { id: settings.id, tui };
