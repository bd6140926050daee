#!/bin/sh
# Installs whatever the tests lack, or with the argument goreleaser only that.
# All but system packages goes in $USHER_TOOLS, outside the checkout.
set -eu
cd "$(dirname "$0")"
mkdir -p "$USHER_TOOLS/bin"

has() { command -v "$1" >/dev/null 2>&1; }

conda_forge() {
	[ -d "$USHER_TOOLS/conda" ] && verb=install || verb=create
	micromamba "$verb" -q -y -p "$USHER_TOOLS/conda" --override-channels -c conda-forge "$1"
}

# package DEBIAN HOMEBREW CONDA installs one program by whichever of the three is to hand.
package() {
	echo "==> Installing $1"
	if has apt-get && [ "$(id -u)" = 0 ]; then
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$1"
	elif has brew; then
		brew install "$2" && brew link "$2"
	elif has micromamba; then
		conda_forge "$3"
	elif has apt-get && has sudo; then
		sudo apt-get update -qq && sudo apt-get install -qq -y "$1"
	else
		echo "Found no apt-get, brew or micromamba to install $1 with. Install it, then try again." >&2
		exit 1
	fi
}

if ! has goreleaser; then
	echo "==> Installing GoReleaser"
	if has micromamba; then
		conda_forge 'goreleaser>=2.11,<3'
	elif has brew; then
		brew install goreleaser
	else
		GOBIN="$USHER_TOOLS/bin" go install github.com/goreleaser/goreleaser/v2@v2.11.2
	fi
fi
[ "${1-}" != goreleaser ] || exit 0

has tmux || package tmux tmux tmux
has git || package git git git
has cc || package build-essential gcc c-compiler # for the race detector
has npm || package npm node nodejs
has postgres || ls /usr/lib/postgresql/*/bin/postgres >/dev/null 2>&1 || package postgresql postgresql@17 postgresql

if ! has temporal; then # for the tests of a cluster; Debian has no build of it
	echo "==> Installing Temporal's command"
	if has micromamba; then
		conda_forge temporalio-cli
	elif has brew; then
		brew install temporal
	else
		echo "Found no micromamba or brew to install Temporal's command with. Put temporal on your PATH, then try again." >&2
		exit 1
	fi
fi

# Debian's is version 1, which cannot read the file. No engine is needed.
if ! [ -x "$USHER_TOOLS/conda/bin/docker-compose" ] && ! docker-compose version 2>/dev/null | grep -q '^Docker Compose'; then
	echo "==> Installing docker-compose"
	if has micromamba; then
		conda_forge docker-compose
	elif has brew; then
		brew install docker-compose
	else
		echo "Found no micromamba or brew to install docker-compose with. Put version 2 or later on your PATH, then try again." >&2
		exit 1
	fi
fi

if ! { has chromium || has chromium-browser || has google-chrome || [ -d "/Applications/Google Chrome.app" ]; }; then
	echo "==> Installing chromium"
	if has apt-get && [ "$(id -u)" = 0 ]; then # root runs it with no sandbox, so needs none of what it recommends
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium
	elif has apt-get && has sudo; then
		sudo apt-get update -qq && sudo apt-get install -qq -y chromium
	else
		echo "The dashboard's tests need Chromium or Chrome. Install one, then try again." >&2
		exit 1
	fi
fi

for folder in harness typescript; do
	cmp -s "$folder/package.json" "$USHER_TOOLS/$folder/installed.json" && continue
	echo "==> Installing the packages that tools/$folder pins"
	mkdir -p "$USHER_TOOLS/$folder"
	cp "$folder/package.json" "$USHER_TOOLS/$folder/"
	(cd "$USHER_TOOLS/$folder" && npm install --no-audit --no-fund --loglevel=error && cp package.json installed.json)
done

if ! cmp -s go.mod "$USHER_TOOLS/bin/installed.mod"; then
	echo "==> Building the linters"
	GOBIN="$USHER_TOOLS/bin" go install tool
	cp go.mod "$USHER_TOOLS/bin/installed.mod"
fi
