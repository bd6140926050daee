#!/bin/sh
# Installs the given programs: in $BINDIR, else $PREFIX/bin, else the first usual folder that is on PATH and writable.
set -eu

on_path() { case ":$PATH:" in *":$1:"*) ;; *) return 1 ;; esac; }

choose() {
	for dir in "$(go env GOBIN)" "$HOME/.local/bin" "$HOME/bin" "$(go env GOPATH)/bin" /usr/local/bin /opt/homebrew/bin; do
		if [ -n "$dir" ] && on_path "$dir" && mkdir -p "$dir" 2>/dev/null && [ -w "$dir" ]; then
			echo "$dir"
			return
		fi
	done
	echo "$HOME/.local/bin"
}

dir=${BINDIR:-${PREFIX:+$PREFIX/bin}}
dir=${dir:-$(choose)}
mkdir -p "$dir"
for program in "$@"; do
	# By rename: running agents call these programs all the while.
	cp "$program" "$dir/.usher-new"
	mv -f "$dir/.usher-new" "$dir/${program##*/}"
done
echo "Installed Usher in $dir."
on_path "$dir" || echo "That is not on your PATH. Add it: export PATH=\"$dir:\$PATH\""
