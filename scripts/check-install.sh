#!/usr/bin/env bash
# Installs Orlop as a user would, from `npm pack` and from a git URL, and runs the bin and the library.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# SQLite's installer takes the addon that this checkout already has for a prebuilt one, which saves compiling it.
sqlite=$root/node_modules/better-sqlite3
prebuilt=$(node -p "\`better-sqlite3-v\${require('$sqlite/package.json').version}-node-v\${process.versions.modules}-\${process.platform}-\${process.arch}\`")
tar -czf "$prebuilt.tar.gz" -C "$sqlite" build/Release/better_sqlite3.node
export npm_config_better_sqlite3_local_prebuilds=$scratch
export npm_config_prefer_offline=true npm_config_audit=false npm_config_fund=false

isolated() {
  local home
  home=$(mktemp -d "$scratch/home.XXXXXX")
  env -i PATH="$PATH" HOME="$home" ORLOP_HOME="$home/orlop" CLAUDE_CONFIG_DIR="$home/claude" CODEX_HOME="$home/codex" "$@"
}

check_bin() {
  isolated "$1" project create shop --json | grep '"name": "shop"'
  isolated "$1" digest | grep SAMPLE
  isolated "$1" trace query "select 6 * 7 as n" | grep 42
}

echo "== npm pack, installed globally"
npm install --global --prefix "$scratch/global" --allow-scripts=better-sqlite3 "./$(npm pack --silent "$root")"
check_bin "$scratch/global/bin/orlop"

echo "== git URL, installed globally"
git init --quiet --bare orlop.git
snapshot() { git --git-dir="$scratch/orlop.git" -C "$root" --work-tree=. -c user.name=check -c user.email=check@example.com "$@"; }
snapshot add --all
snapshot commit --quiet --message=snapshot
npm install --global --prefix "$scratch/from-git" --install-links --allow-scripts=better-sqlite3 "git+file://$scratch/orlop.git"
check_bin "$scratch/from-git/bin/orlop"

echo "== git URL, installed in a project"
mkdir app
cd app
echo '{ "private": true, "allowScripts": { "better-sqlite3": true } }' >package.json
npm install "git+file://$scratch/orlop.git"
check_bin node_modules/.bin/orlop
cp "$root"/examples/embed/*.mjs .
isolated node main.mjs

echo "== npm pack, as a library"
mkdir "$scratch/library"
cd "$scratch/library"
echo '{ "private": true, "type": "module", "allowScripts": { "better-sqlite3": true } }' >package.json
npm install "$scratch"/orlop-*.tgz effect
[ "$(find node_modules -type d -path '*node_modules/effect' | wc -l)" = 1 ]
cp "$root"/test/types/*.ts .
"$root/node_modules/.bin/tsc" --strict --declaration --skipLibCheck --module nodenext --target es2023 ./*.ts
isolated node first-program.js | grep -x ada
