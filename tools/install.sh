#!/bin/sh
# Installs Usher: sh install.sh [SOURCE]
#
# SOURCE is a release's folder or URL, one of its archives, or a folder of built programs. It defaults to this script's folder.
# An archive is unpacked only if it matches the checksums.txt beside it.
# The programs go in $BINDIR, else $PREFIX/bin, else the first usual folder that is on PATH and writable.
set -eu

programs="usherd usher-mcp usher-top usher"

has() { command -v "$1" >/dev/null 2>&1; }

on_path() { case ":$PATH:" in *":$1:"*) ;; *) return 1 ;; esac; }

fail() {
	printf 'install.sh: %s\nNothing was installed.\n' "$1" >&2
	exit 1
}

platform() {
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	*) fail "Usher runs on Linux and macOS, not on $(uname -s)." ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) echo "${os}_amd64" ;;
	aarch64 | arm64) echo "${os}_arm64" ;;
	*) fail "There is no archive for $(uname -m). Build from the source, with make install." ;;
	esac
}

# fetch RELEASE NAME copies one of a release's files into $work.
fetch() {
	case $1 in
	http://* | https://*) curl -fsSL -o "$work/$2" "$1/$2" ;;
	*) cp -- "$1/$2" "$work/$2" ;;
	esac || fail "Cannot get $2 from $1. An archive and its checksums.txt belong in one folder."
}

sha256() { if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

# unpack RELEASE [ARCHIVE] leaves the programs in $work.
unpack() {
	suffix=_$(platform).tar.gz
	case ${2:-$suffix} in *"$suffix") ;; *) fail "$2 is for another machine. This one needs the archive that ends in $suffix." ;; esac
	fetch "$1" checksums.txt
	tr -d '\r' <"$work/checksums.txt" | sed -n "s/^[^0-9a-f]*\([0-9a-f]\{64\}\) [ *]\(usher_[^/ ]*$suffix\)\$/\1 \2/p" |
		awk -v only="${2-}" 'only == "" || $2 == only' >"$work/listed"
	read -r sum archive <"$work/listed" || fail "The checksums.txt of $1 does not list ${2:-an archive that ends in $suffix}."
	fetch "$1" "$archive"
	[ "$(sha256 <"$work/$archive")" = "$sum" ] || fail "$archive does not match its checksum. Download it again."
	# shellcheck disable=SC2086 # a list
	tar -xzf "$work/$archive" -C "$work" $programs || fail "Cannot unpack $archive."
}

choose() {
	gobin='' gopath=''
	if has go; then
		gobin=$(go env GOBIN) gopath=$(go env GOPATH)/bin
	fi
	for dir in "$gobin" "$HOME/.local/bin" "$HOME/bin" "$gopath" /usr/local/bin /opt/homebrew/bin; do
		if [ -n "$dir" ] && on_path "$dir" && mkdir -p "$dir" 2>/dev/null && [ -w "$dir" ]; then
			echo "$dir"
			return
		fi
	done
	echo "$HOME/.local/bin"
}

case ${1-} in -* | '') [ $# = 0 ] || fail "Usage: sh install.sh [FOLDER | URL | ARCHIVE]" ;; esac
[ $# -le 1 ] || fail "Give one folder, URL or archive."
source=${1:-$(dirname "$0")}
work=$(mktemp -d) staged=''
trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
trap 'exit 1' HUP INT TERM

from=$work
case $source in
*.tar.gz) unpack "$(dirname "$source")" "${source##*/}" ;;
*) if [ -f "$source/usherd" ] && [ ! -e "$source/checksums.txt" ]; then from=$source; else unpack "${source%/}"; fi ;;
esac

dir=${BINDIR:-${PREFIX:+$PREFIX/bin}}
dir=${dir:-$(choose)}
mkdir -p "$dir" && staged=$(mktemp -d "$dir/.usher-new.XXXXXX") || fail "Cannot write to $dir. Set BINDIR to a folder of your own."
for program in $programs; do
	cp "$from/$program" "$staged/" || fail "Cannot copy $program to $dir."
done
# By rename: running agents call these programs all the while.
for program in $programs; do
	chmod 755 "$staged/$program"
	mv -f "$staged/$program" "$dir/"
done
echo "Installed Usher in $dir. \`usher doctor\` checks it."
on_path "$dir" || echo "That is not on your PATH. Add it: export PATH=\"$dir:\$PATH\""
