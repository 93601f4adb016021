// Installs the clients if they are missing or not the versions wanted: the pinned ones, or with
// ORLOP_TEST_CLIENTS=newest the registry's latest. Neither changes a tracked file.
import { execFileSync, spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { newerNode, newerNodeFolder } from "./newer-node.mjs"

const here = import.meta.dirname
const manifestOf = (...path) => JSON.parse(readFileSync(join(here, ...path, "package.json"), "utf8"))
const run = (program, args, env) => execFileSync(program, args, { cwd: here, env, stdio: ["ignore", 2, 2] })

const choice = process.env.ORLOP_TEST_CLIENTS || "pinned"
if (choice !== "pinned" && choice !== "newest") {
  console.error(`ORLOP_TEST_CLIENTS is "${choice}". It can be "pinned" or "newest".`)
  process.exit(64)
}

const { dependencies, allowScripts } = manifestOf()
const newestOf = (name) => execFileSync("npm", ["view", name, "version"], { cwd: here, encoding: "utf8" }).trim()
const wanted = Object.entries(dependencies).map(([name, pinned]) => ({
  name,
  version: choice === "newest" ? newestOf(name) : pinned,
}))
const specs = wanted.map(({ name, version }) => `${name}@${version}`)

const isInstalled = ({ name, version }) =>
  existsSync(join(here, "node_modules", name, "package.json")) && manifestOf("node_modules", name).version === version

/** Until its install script has run, a package has a short shell script in place of its program. */
const hasProgram = (name) =>
  Object.values(manifestOf("node_modules", name).bin).every(
    (path) => statSync(join(here, "node_modules", name, path), { throwIfNoEntry: false })?.size > 1_000_000,
  )

if (!wanted.every(isInstalled)) {
  console.error("Installing the clients, about 1.9 GB.")
  const how = choice === "newest" ? ["install", "--no-save", ...specs] : ["ci"]
  run("npm", [...how, "--ignore-scripts", "--no-audit", "--no-fund"])
}

// An install script may start its client, so it runs as the tests do: in a scratch home, with only loopback.
const unfinished = Object.keys(dependencies).filter((name) => allowScripts[name] && !hasProgram(name))
if (unfinished.length > 0) {
  const home = mkdtempSync(join(tmpdir(), "orlop-install-"))
  try {
    run(join(here, "../../scripts/with-loopback.sh"), ["npm", "rebuild", "--offline", ...unfinished], {
      PATH: process.env.PATH,
      HOME: home,
      ORLOP_HOME: join(home, "orlop"),
      CLAUDE_CONFIG_DIR: join(home, "claude"),
      CODEX_HOME: join(home, "codex"),
    })
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
}

if (!newerNode()) {
  if (spawnSync("micromamba", ["--version"]).status === 0)
    run("micromamba", ["create", "-y", "-q", "-p", newerNodeFolder, "-c", "conda-forge", "nodejs=22.22.3"])
  else console.error("SKIPPED: Pi and Qwen Code, which need Node 22.19 or later, or micromamba to install it with.")
}
console.error(`Clients: ${specs.join(", ")}`)
