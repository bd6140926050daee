#!/bin/sh
# Installs whatever is lacking for the purpose in its argument: lint, test or dist.
# All but system packages goes in $USHER_TOOLS, outside the checkout.
#
# If a server or a tool cannot be had on this machine, what needs it is skipped, and
# $USHER_TOOLS/skipped-PURPOSE names it. With CI set, that is an error instead.
set -eu
cd "$(dirname "$0")"
mkdir -p "$USHER_TOOLS/bin"
skipped=$USHER_TOOLS/skipped-${1-}

has() { command -v "$1" >/dev/null 2>&1; }

has_postgres() { has postgres || ls /usr/lib/postgresql/*/bin/postgres >/dev/null 2>&1; }

# Debian's is version 1, which cannot read the file. No engine is needed.
has_compose() {
	[ -x "$USHER_TOOLS/conda/bin/docker-compose" ] ||
		docker-compose version 2>/dev/null | grep -q '^Docker Compose'
}

has_chromium() {
	has chromium || has chromium-browser || has google-chrome || [ -d "/Applications/Google Chrome.app" ]
}

has_firefox() { has firefox-esr || has firefox || [ -d /Applications/Firefox.app ]; }

# The pinned packages need Node.js 18, which Debian has had since version 12.
node_is_recent() { node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)' 2>/dev/null; }

conda_forge() {
	[ -d "$USHER_TOOLS/conda" ] && verb=install || verb=create
	micromamba "$verb" -q -y -p "$USHER_TOOLS/conda" --override-channels -c conda-forge "$1"
}

# package DEBIAN HOMEBREW CONDA installs a package by whichever of the three is to hand.
# A dash stands for one that does not have it.
package() {
	if [ "$1" != - ] && has apt-get && [ "$(id -u)" = 0 ]; then
		echo "==> Installing $1 with apt"
		apt-get update -qq &&
			DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1"
	elif [ "$2" != - ] && has brew; then
		echo "==> Installing $2 with Homebrew"
		brew install "$2" && brew link "$2"
	elif [ "$3" != - ] && has micromamba; then
		echo "==> Installing $3 with micromamba"
		conda_forge "$3"
	elif [ "$1" != - ] && has apt-get && has sudo; then
		echo "==> Installing $1 with apt" # and what it recommends, such as Chromium's sandbox
		sudo apt-get update -qq && sudo apt-get install -qq -y "$1"
	else
		return 1
	fi
}

fail() {
	echo "Could not install $1. Put it on your PATH, then try again." >&2
	exit 1
}

# skip WHAT WITHOUT goes on without something, except in CI.
skip() {
	[ -z "${CI-}" ] || fail "$2"
	echo "==> Skipped: $1. Could not install $2." | tee -a "$skipped" >&2
}

# npm_packages FOLDER installs those that the folder's package.json pins.
npm_packages() {
	cmp -s "$1/package.json" "$USHER_TOOLS/$1/installed.json" && return
	{ has npm || package npm node nodejs; } && node_is_recent || return
	echo "==> Installing the packages that tools/$1 pins"
	mkdir -p "$USHER_TOOLS/$1" && cp "$1/package.json" "$USHER_TOOLS/$1/" && (
		cd "$USHER_TOOLS/$1" &&
			npm install --no-audit --no-fund --loglevel=error &&
			cp package.json installed.json
	)
}

# Qwen Code needs Node.js 22. If the machine's is older, the tests get one of their own.
get_node_for_agents() {
	node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null && return
	[ -x "$USHER_TOOLS/node/bin/node" ] && return
	if has micromamba; then
		echo "==> Installing Node.js 24 with micromamba"
		micromamba create -q -y -p "$USHER_TOOLS/node" --override-channels -c conda-forge 'nodejs>=24,<25'
	else
		has brew && brew install node@24 && ln -sfn "$(brew --prefix node@24)" "$USHER_TOOLS/node"
	fi
}

get_goreleaser() { has goreleaser || package - goreleaser 'goreleaser>=2.11,<3'; }

for_lint() {
	has git || package git git git || fail git
	npm_packages typescript ||
		skip "the type check of the dashboard" "TypeScript, which needs npm and Node.js 18"
	if ! cmp -s go.mod "$USHER_TOOLS/bin/installed.mod"; then
		echo "==> Building the linters"
		GOBIN="$USHER_TOOLS/bin" go install tool
		cp go.mod "$USHER_TOOLS/bin/installed.mod"
	fi
}

for_test() {
	has tmux || package tmux tmux tmux || fail tmux
	has cc || package build-essential gcc c-compiler || fail "a C compiler, for the race detector"
	has_postgres || package postgresql postgresql@17 postgresql ||
		skip "the tests on PostgreSQL" PostgreSQL
	has pgbouncer || has /usr/sbin/pgbouncer || package pgbouncer pgbouncer - ||
		skip "the tests through PgBouncer" PgBouncer
	has temporal || package - temporal temporalio-cli ||
		skip "the tests of a cluster" "Temporal's command"
	has_compose || package - docker-compose docker-compose ||
		skip "the tests of docker/" "docker-compose 2"
	has ssh-keygen || package openssh-client openssh openssh ||
		skip "the tests of signing" ssh-keygen
	has sshd || has /usr/sbin/sshd || package openssh-server openssh openssh ||
		skip "the tests of peers" sshd
	has git-crypt || package git-crypt git-crypt git-crypt ||
		skip "the test of an encrypted repository" git-crypt
	has python3 || package python3 python python ||
		skip "the tests of virtual environments" Python
	[ "$(uname)" != Linux ] || { has bwrap && has socat; } ||
		{ package bubblewrap - - && package socat - -; } ||
		skip "the test in Claude Code's sandbox" "bubblewrap and socat"
	has_chromium || package chromium - - ||
		skip "the tests in a browser" "Chromium or Chrome"
	has_firefox || package firefox-esr - - ||
		skip "the test in Firefox" Firefox
	npm_packages axe ||
		skip "the check of accessibility" "axe-core, which needs npm and Node.js 18"
	npm_packages webhooks ||
		skip "the test of GitHub's sample events" "those, which need npm and Node.js 18"
	has ntfy || package - - ntfy ||
		skip "the tests of push messages" "ntfy's server"
	has gitea || package - gitea 'gitea>=1.25,<1.26' ||
		skip "the tests on Gitea" Gitea
	npm_packages github ||
		skip "the tests on the stand-in for GitHub" "GitHub's API description, which needs npm and Node.js 18"
	has caddy || package - caddy caddy ||
		skip "the test through a proxy" Caddy
	get_goreleaser ||
		skip "the test of the archives" GoReleaser
	npm_packages harness ||
		skip "the tests with real agents" "those, which need npm and Node.js 18"
	get_node_for_agents ||
		skip "the tests with Gemini CLI and Qwen Code" "Node.js 22"
}

# Building GoReleaser takes many minutes, which is worth it for a release but not for one test.
for_dist() {
	get_goreleaser || GOBIN="$USHER_TOOLS/bin" go install github.com/goreleaser/goreleaser/v2@v2.11.2
}

case ${1-} in
lint | test | dist)
	: >"$skipped"
	"for_$1"
	;;
*)
	echo "Usage: fetch.sh lint|test|dist" >&2
	exit 2
	;;
esac
