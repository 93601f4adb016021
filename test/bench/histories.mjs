// Transcript sets for benchmarks: real histories grown to size, and two extreme shapes.
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { machine, node, run, shared } from "./harness.mjs"

const REAL = ["cc-backend", "code-insights", "context-evaluator"]

/** A machine with three real projects' sessions, copied under new ids until they come to about so many megabytes. */
export const grownHistory = (megabytes) => {
  const place = machine()
  const source = join(place.folder, "source")
  mkdirSync(source)
  for (const name of REAL)
    run(place, ["tar", "xf", join(shared, `data/history/${name}.tar.xz`), "-C", source, "--strip-components=2"])
  rmSync(place.env.CLAUDE_CONFIG_DIR, { recursive: true })
  run(
    place,
    node(join(shared, "tools/scale-transcripts.mjs"), source, place.env.CLAUDE_CONFIG_DIR, "--mb", `${megabytes}`),
  )
  return place
}

export const sessionId = (n) => `${n.toString(16).padStart(8, "0")}-0000-4000-8000-000000000000`

/** Each turn is two steps: a request, and an answer that runs a command. */
const writeSession = ({ env }, n, turns, startedAt) => {
  const id = sessionId(n)
  const lines = Array.from({ length: turns }, (_, turn) => {
    const common = { sessionId: id, cwd: `/srv/app${n % 50}`, timestamp: new Date(startedAt + turn * 1000) }
    const record = (part, type, message) => ({ ...common, type, uuid: `${id}-${turn}-${part}`, message })
    const call = { type: "tool_use", id: `toolu_${n}_${turn}`, name: "Bash", input: { command: `cat src/${turn}.ts` } }
    const usage = { input_tokens: 5, output_tokens: 80, cache_read_input_tokens: 20_000 }
    const answer = [{ type: "text", text: "I will read the file first." }, call]
    return [
      record(0, "user", { role: "user", content: `Make the checkout handle case ${turn}` }),
      record(1, "assistant", { id: `msg_${n}_${turn}`, model: "claude-sonnet-4-5", content: answer, usage }),
      record(2, "user", {
        content: [{ type: "tool_result", tool_use_id: call.id, content: "export {}\n".repeat(50) }],
      }),
    ]
  })
  const folder = join(env.CLAUDE_CONFIG_DIR, `projects/-srv-app${n % 50}`)
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, `${id}.jsonl`),
    `${lines
      .flat()
      .map((each) => JSON.stringify(each))
      .join("\n")}\n`,
  )
}

/** A machine with so many sessions of one turn, one every ten minutes until now. */
export const tinySessions = (count) => {
  const place = machine()
  for (let n = 0; n < count; n++) writeSession(place, n, 1, Date.now() - n * 600_000)
  return place
}

/** A machine with one session of so many steps. */
export const longSession = (steps) => {
  const place = machine()
  writeSession(place, 0, steps / 2, Date.now() - steps * 1000)
  return place
}
