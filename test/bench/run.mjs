// `npm run bench` runs every *.bench.mjs here; `npm run bench -- startup` runs those named.
// `npm run bench -- all` times every command instead, and `npm run bench -- all task graph` those with such names.
import { spawnSync } from "node:child_process"
import { readdirSync } from "node:fs"
import { cpus } from "node:os"
import { join } from "node:path"
import { root } from "./harness.mjs"

const wanted = process.argv.slice(2).filter((word) => !word.startsWith("-"))
const suites = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.mjs$/.exec(file)?.[1] ?? [])

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`)
if (wanted[0] === "all") {
  // Vitest runs it, since it shares its samples and mock servers with the tests of faults.
  const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--mode", "timing", "--reporter", "dot"]
  const env = { ...process.env, ORLOP_TEST_NAMES: wanted.slice(1).join("|") }
  process.exit(spawnSync(process.execPath, vitest, { cwd: root, env, stdio: "inherit" }).status ?? 1)
}
for (const suite of suites.filter((name) => wanted.length === 0 || wanted.includes(name))) {
  console.log(`\n${suite}`)
  await import(`./${suite}.bench.mjs`)
}
