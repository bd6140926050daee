#!/bin/sh
# Runs usher in the directory that the person is looking at. Herdr starts it in the plugin's own.
dir=$(printf '%s\n' "$HERDR_PLUGIN_CONTEXT_JSON" |
	sed -nE 's/.*"workspace_cwd":"(([^"\\]|\\.)*)".*/\1/p' | sed -E 's/\\(["\\])/\1/g')
if [ -z "$dir" ]; then
	echo "Herdr did not say which directory this workspace is in."
else
	cd "$dir" && usher "$@"
fi
# The pane closes with this script, and its output with it.
printf '\nPress Enter to close.'
read -r _ || true
