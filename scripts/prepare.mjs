// npm runs this before it packs Orlop. For a git URL with --global, it has not installed the build tools by then.
//
// In that case npm also starts a second installation into the same folder, and the two race. It unpacks a package that
// has `bundleDependencies` before anything else, which is why package.json lists one small package there.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { root } from "./fingerprint.mjs"

/** These are meant for the installation that is under way, and would send this one to the same place. */
const INHERITED = /^npm_config_(?:global|location|prefix|allow[-_]scripts)$/i

if (!existsSync(join(root, "node_modules", "rolldown"))) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)))
  const install = "npm ci --include=dev --ignore-scripts --global=false"
  const { status } = spawnSync(install, { cwd: root, env, shell: true, stdio: ["ignore", 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}
await import("./build.mjs")
