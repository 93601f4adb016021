// Runs before every test file. Orlop reads transcripts and edits agents' settings, so no test may see the real
// home folder, any key or an installed agent: the environment is replaced by a short allow-list and scratch folders.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll } from "vitest"
import { withoutClients } from "./path.ts"

const KEPT = /^(PATH|CI|TMPDIR|NODE_ENV|VITEST.*|ORLOP_TEST_.*)$/

const scratch = mkdtempSync(join(tmpdir(), "orlop-isolated-"))
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name]
for (const name of ["HOME", "ORLOP_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]) {
  process.env[name] = join(scratch, name.toLowerCase())
  mkdirSync(process.env[name])
}
process.env.TZ = "UTC"
// A worker runs many files, and the links of the last one are gone with its scratch folder.
process.env.ORLOP_TEST_FIRST_PATH ??= process.env.PATH
process.env.PATH = withoutClients(process.env.ORLOP_TEST_FIRST_PATH, scratch)

afterAll(() => rmSync(scratch, { recursive: true, force: true }))

// The addon reads this once, as it loads, and a test may open a database before Orlop does.
process.env.SQLITE_USE_URI = "1"
