#!/bin/sh
# Finds the installed usher and becomes it, so that usher is Claude Code's own child. $1 is hook, ask or mcp.

# An agent that Usher started has hooks and an MCP server already.
if [ -z "${USHER_LAUNCH:-}" ]; then
	chosen=
	[ ! -r "${0%/*}/program" ] || IFS= read -r chosen <"${0%/*}/program" # `usher setup` writes that
	for usher in "$chosen" usher "$HOME/.local/bin/usher" "$HOME/bin/usher" "$HOME/go/bin/usher"; do
		case $usher in
		usher) command -v usher >/dev/null || continue ;;
		*) [ -f "$usher" ] && [ -x "$usher" ] || continue ;;
		esac
		exec "$usher" guest "$1" claude
	done
	if [ "$1" = hook ] && grep -Eq '"source": ?"startup"'; then
		echo '{"systemMessage":"The usher program is not installed. Install it (https://github.com/usher-fleet/usher), then run `usher setup`."}'
	fi
fi
[ "$1" = mcp ] || exit 0

# An MCP server with no tools, since Claude Code complains of one that exits.
field() { printf '%s\n' "$request" | sed -nE 's/.*"'"$1"'": ?("[^"]*"|-?[0-9]+).*/\1/p'; }
while IFS= read -r request; do
	id=$(field id)
	[ -n "$id" ] || continue
	case $(field method) in
	'"initialize"') answer='"result":{"protocolVersion":'$(field protocolVersion)',"capabilities":{"tools":{}},"serverInfo":{"name":"usher","version":"0"}}' ;;
	'"tools/list"') answer='"result":{"tools":[]}' ;;
	'"ping"') answer='"result":{}' ;;
	*) answer='"error":{"code":-32601,"message":"method not found"}' ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
