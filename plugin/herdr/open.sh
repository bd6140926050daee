#!/bin/sh
# Opens one of this plugin's panes.
exec "${HERDR_BIN_PATH:-herdr}" plugin pane open --plugin "$HERDR_PLUGIN_ID" --entrypoint "$1"
