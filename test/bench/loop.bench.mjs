// A hook's time at 100,000 claims.
import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, orlop, report, run } from "./harness.mjs"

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
const WORDS = "module connection table worker cache token schema socket queue index config stream parser upload".split(
  " ",
)
const nameOf = (number) =>
  number.toString(26).replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 26)))
const errorOf = (at) => `Error: the ${WORDS[at % 14]} of the ${WORDS[at % 13]} cannot find '${nameOf(at)}'`

/** Four in ten are failures, as many their fixes, and the rest rules for a folder and decisions. */
const claimsAt = (at) => {
  const claim = (subject, predicate, object, description, extra) => ({
    op: "assert_claim",
    subject,
    predicate,
    object,
    description,
    extra,
  })
  return [
    ...[at, at + 1].flatMap((each) => [
      claim(`bug_pattern:b${each}`, "REPRODUCES", "repo:shop", errorOf(each), { symptom_signature: errorOf(each) }),
      claim(
        `fix:f${each}`,
        "RESOLVED",
        `bug_pattern:b${each}`,
        `Register ${nameOf(each)} before the ${WORDS[each % 14]} starts`,
      ),
    ]),
    at % 10 === 0
      ? claim(`decision:d${at}`, "DECIDED", "repo:shop", `Keep ${nameOf(at)} in one process`)
      : claim(`preference:p${at}`, "POLICY_APPLIES_TO", "repo:shop", `Keep ${nameOf(at)} small`, {
          file_path: `src/m${at % 5000}`,
        }),
  ]
}

const speed = () => {
  const scratch = machine()
  const place = { ...scratch, cwd: join(scratch.folder, "shop") }
  mkdirSync(place.cwd)
  execFileSync("git", ["init", "--quiet"], place)
  const file = join(place.folder, "claims.ndjson")
  const claims = Array.from({ length: CLAIMS / 5 }, (_, at) => claimsAt(at * 2)).flat()
  writeFileSync(file, claims.map((each) => JSON.stringify(each)).join("\n"))
  run(place, orlop("graph", "bulk", "apply", "--file", file))

  const tool = (hook_event_name, tool_name, tool_input) => (session_id) => ({
    hook_event_name,
    session_id,
    tool_name,
    tool_input,
    tool_response: { stdout: "" },
  })
  const cases = [
    ["a known failure", 5, true, (session) => failure(session, "npm test", `Exit code 1\n${errorOf(777)}`)],
    ["an unknown failure", 5, false, (session) => failure(session, "npm test", `Exit code 1\n${errorOf(CLAIMS)}`)],
    ["an edit", 5, true, tool("PreToolUse", "Edit", { file_path: join(place.cwd, "src/m42/a.ts") })],
    ["a session's start", 5, true, (session_id) => ({ hook_event_name: "SessionStart", session_id })],
    ["a check that passed", 5, false, tool("PostToolUse", "Bash", { command: "npm test" })],
    ["no look-up", 1.5, false, tool("PostToolUse", "Bash", { command: "git status" })],
  ]
  // Each run is a new session, so that it pays for recording what it said.
  const rounds = Array.from({ length: ROUNDS }, (_, round) => [
    run(place, bareNode).ms,
    ...cases.map(([name, , speaks, event]) => {
      const { ms, stdout } = hook(place, event(`${name} ${round}`))
      if ((stdout !== "") !== speaks) throw new Error(`the hook for ${name} answered ${JSON.stringify(stdout)}`)
      return ms
    }),
  ])
  if (existsSync(join(place.env.ORLOP_HOME, "hook-faults.jsonl"))) throw new Error("a hook met a fault")
  const [floor, ...times] = rounds[0].map((_, at) => median(rounds.map((round) => round[at])))
  for (const [at, [name, atMost]] of cases.entries()) {
    report(`hook, ${name}, at 100,000 claims / node -e 0`, times[at] / floor, {
      atMost,
      note: `${times[at].toFixed(0)} ms / ${floor.toFixed(0)} ms`,
    })
  }
}

speed()
