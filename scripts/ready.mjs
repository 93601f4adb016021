// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { buildStamp, root, sourceFingerprint } from "./fingerprint.mjs"

const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"))

const run = (why, commandLine) => {
  console.error(why)
  // Output goes to stderr: stdout belongs to the command that follows.
  const { status } = spawnSync(commandLine, { cwd: root, shell: true, stdio: ["ignore", 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}

const { dependencies, devDependencies } = readJson("package.json")
const isInstalled = ([name, version]) =>
  existsSync(join(root, "node_modules", name, "package.json")) &&
  readJson("node_modules", name, "package.json").version === version
// The addon is there but does not load once Node has been upgraded.
const sqliteAddon = join(root, "node_modules/better-sqlite3/build/Release/better_sqlite3.node")
const sqliteLoads = spawnSync(process.execPath, ["--require", sqliteAddon, "--eval", ""]).status === 0

if (!sqliteLoads || !Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  run("Installing dependencies. Where SQLite has to be compiled, this takes about two minutes.", "npm ci --include=dev")
}
if (!existsSync(buildStamp) || readFileSync(buildStamp, "utf8") !== sourceFingerprint()) {
  run("Building Orlop.", "npm run --silent build")
}
