// The time of a hook and of `prime`, at 100,000 claims.
import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, orlop, report, run } from "./harness.mjs"
import { claims, errorOf, jsonLines } from "./workloads.mjs"

const hook = (place, event) => run(place, orlop("hook", "claude"), JSON.stringify({ cwd: place.cwd, ...event }))

const failure = (session_id, command, error) => ({
  hook_event_name: "PostToolUseFailure",
  session_id,
  tool_name: "Bash",
  tool_input: { command },
  error,
})

const CLAIMS = 100_000
const ROUNDS = 21

const speed = () => {
  const scratch = machine()
  const place = { ...scratch, cwd: join(scratch.folder, "shop") }
  mkdirSync(place.cwd)
  execFileSync("git", ["init", "--quiet"], place)
  const file = join(place.folder, "claims.ndjson")
  writeFileSync(file, jsonLines(claims(CLAIMS)))
  run(place, orlop("graph", "bulk", "apply", "--file", file))

  const tool = (hook_event_name, tool_name, tool_input) => (session_id) => ({
    hook_event_name,
    session_id,
    tool_name,
    tool_input,
    tool_response: { stdout: "" },
  })
  const cases = [
    ["a known failure", 2.5, true, (session) => failure(session, "npm test", `Exit code 1\n${errorOf(777)}`)],
    ["an unknown failure", 2.5, false, (session) => failure(session, "npm test", `Exit code 1\n${errorOf(CLAIMS)}`)],
    ["an edit", 2.5, true, tool("PreToolUse", "Edit", { file_path: join(place.cwd, "src/m42/a.ts") })],
    ["a session's start", 2.5, true, (session_id) => ({ hook_event_name: "SessionStart", session_id })],
    ["a check that passed", 2.5, false, tool("PostToolUse", "Bash", { command: "npm test" })],
    ["no look-up", 1.5, false, tool("PostToolUse", "Bash", { command: "git status" })],
  ]
  // Each run is a new session, so that it pays for recording what it said.
  const rounds = Array.from({ length: ROUNDS }, (_, round) => [
    run(place, bareNode).ms,
    run(place, orlop("prime")).ms,
    ...cases.map(([name, , speaks, event]) => {
      const { ms, stdout } = hook(place, event(`${name} ${round}`))
      if ((stdout !== "") !== speaks) throw new Error(`the hook for ${name} answered ${JSON.stringify(stdout)}`)
      return ms
    }),
  ])
  if (existsSync(join(place.env.ORLOP_HOME, "hook-faults.jsonl"))) throw new Error("a hook met a fault")
  const [floor, prime, ...times] = rounds[0].map((_, at) => median(rounds.map((round) => round[at])))
  report("prime at 100,000 claims / node -e 0", prime / floor, { atMost: 3 })
  for (const [at, [name, atMost]] of cases.entries()) {
    report(`hook, ${name}, at 100,000 claims / node -e 0`, times[at] / floor, {
      atMost,
      note: `${times[at].toFixed(0)} ms / ${floor.toFixed(0)} ms`,
    })
  }
}

speed()
