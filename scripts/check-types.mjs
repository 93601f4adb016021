// Compiles what users write against the built package: test/types/, the examples, and the code in the embedding guide.
import { spawnSync } from "node:child_process"
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "./fingerprint.mjs"

// Inside the package, so that "orlop" means this one.
const scratch = mkdtempSync(join(root, "test", "types", "guide-"))
const guide = readFileSync(join(root, "docs", "embed-in-your-app.md"), "utf8")
for (const { 1: code, index } of guide.matchAll(/^```ts\n(.*?)^```/gms))
  writeFileSync(join(scratch, `line-${guide.slice(0, index).split("\n").length}.ts`), code)

const files = [
  scratch,
  ...["test/types", "examples/embed", "examples/mount"].map((folder) => join(root, folder)),
].flatMap((folder) =>
  readdirSync(folder).flatMap((name) => (/(?<!\.test)\.(ts|mjs)$/.test(name) ? join(folder, name) : [])),
)
const options = "--ignoreConfig --noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --types node"
const tsc = join(root, "node_modules", "typescript", "bin", "tsc")
const { status } = spawnSync(process.execPath, [tsc, ...options.split(" "), ...files], { cwd: root, stdio: "inherit" })
rmSync(scratch, { recursive: true })
process.exitCode = status ?? 1
