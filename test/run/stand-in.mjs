// A stand-in for a coding agent. It follows the `script:` line of its task, and leaves a Claude Code transcript.
import { execSync, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

const { CLAUDE_CONFIG_DIR, HOME, ORLOP_TASK, ORLOP_ENGINE_RUN } = process.env
const briefing = readFileSync(0, "utf8")
const attempts = JSON.parse(/^script: (.*)$/m.exec(briefing)?.[1] ?? "[{}]")
const start = Number(ORLOP_ENGINE_RUN.split("-").at(-1))
const {
  responses = 1,
  pause = 0,
  model = "claude-sonnet-4-5",
  sh,
  daemon,
  wholeSeconds,
  say = "Done.",
  exit = 0,
} = attempts[start - 1] ?? attempts.at(-1)

appendFileSync(join(HOME, "starts.jsonl"), `${JSON.stringify({ task: ORLOP_TASK, pid: process.pid, briefing })}\n`)
if (daemon) {
  const { pid } = spawn("sleep", ["600"], { detached: true, stdio: "ignore" })
  writeFileSync(join(HOME, "daemon.pid"), String(pid))
}

const [sessionId, cwd] = [randomUUID(), process.cwd()]
const folder = join(CLAUDE_CONFIG_DIR, "projects", cwd.replace(/\W/g, "-"))
mkdirSync(folder, { recursive: true })
const record = (type, message) => {
  const timestamp = new Date().toISOString().replace(/\.\d+/, wholeSeconds ? "" : "$&")
  const line = { type, uuid: randomUUID(), sessionId, cwd, timestamp, message }
  appendFileSync(join(folder, `${sessionId}.jsonl`), `${JSON.stringify({ ...line, requestId: line.uuid })}\n`)
}

if (sh) execSync(sh, { stdio: "inherit" })
// Each costs $0.15.
for (let count = 0; count < responses; count++) {
  const usage = { input_tokens: 0, output_tokens: 10_000 }
  record("assistant", {
    id: randomUUID(),
    role: "assistant",
    model,
    content: [{ type: "text", text: "Working." }],
    usage,
  })
  await sleep(pause)
}
if (responses === 0) await sleep(pause)
console.log(say)
process.exit(exit)
