// Embedding, clustering and vector search at 50,000 steps, beside the trace benchmark's floor and a bare Node.
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, node, orlop, race, report, run, runWithMemory, shared } from "./harness.mjs"

const STEPS = 50_000
const STEPS_A_SESSION = 50
const source = join(shared, "data/transcripts/claude")
const ms = (value) => `${Math.round(value)} ms`

const floorMs = (() => {
  const place = machine()
  const home = place.env.CLAUDE_CONFIG_DIR
  rmSync(home, { recursive: true })
  run(place, node(join(shared, "tools/scale-transcripts.mjs"), source, home, "--mb", "500"))
  const times = [1, 2, 3].map(() => run(place, node(join(import.meta.dirname, "parse-floor.mjs"))).ms)
  rmSync(home, { recursive: true })
  return median(times)
})()

const samples = (() => {
  const place = machine({ CLAUDE_CONFIG_DIR: source })
  run(place, orlop("trace", "materialize"))
  const sql = "select message from steps where length(message) >= 32 order by session_id, step_id"
  return JSON.parse(run(place, orlop("trace", "query", sql)).stdout).map(({ message }) => message)
})()
const vocabulary = [...new Set(samples.join(" ").match(/\b[a-z]{4,12}\b/g))]

/** Real messages, each with four random words added: plain copies would be clustered once and prove nothing. */
const corpusOf = (steps) => {
  let state = 1
  const draw = (bound) => {
    state = (state * 48271) % 2147483647
    return state % bound
  }
  const place = machine()
  const folder = join(place.env.CLAUDE_CONFIG_DIR, "projects", "-bench")
  mkdirSync(folder, { recursive: true })
  for (let session = 0; session < steps / STEPS_A_SESSION; session++) {
    const first = draw(samples.length)
    const lines = Array.from({ length: STEPS_A_SESSION }, (_, step) => {
      const words = Array.from({ length: 4 }, () => vocabulary[draw(vocabulary.length)])
      const content = `${words.join(" ")} ${samples[(first + step) % samples.length]}`
      const uuid = `s${session}-${step}`
      const type = step % 10 === 0 ? "user" : "assistant"
      const timestamp = new Date(Date.UTC(2026, 0, 1, session, 0, step)).toISOString()
      return JSON.stringify({ type, uuid, sessionId: `s${session}`, timestamp, message: { id: uuid, content } })
    })
    writeFileSync(join(folder, `s${session}.jsonl`), `${lines.join("\n")}\n`)
  }
  run(place, orlop("trace", "materialize"))
  return place
}

const analysed = (steps) => {
  const place = corpusOf(steps)
  const embed = runWithMemory(place, orlop("trace", "embed", "--all"))
  const { embedded } = JSON.parse(embed.stdout)
  if (embedded !== steps) throw new Error(`embedded ${embedded} steps of ${steps}`)
  const structure = runWithMemory(place, orlop("trace", "analyze", "--structural-only"))
  return { place, embed, structure, ms: embed.ms + structure.ms }
}

const quarter = analysed(STEPS / 4)
const { place, embed, structure, ms: totalMs } = analysed(STEPS)
report("embed and structural stages, 50,000 steps / floor", totalMs / floorMs, {
  atMost: 30,
  note: `${ms(embed.ms)} + ${ms(structure.ms)}, floor ${ms(floorMs)}; ${JSON.parse(structure.stdout).free_stages[0].note}`,
})
report("  peak memory", Math.max(embed.megabytes, structure.megabytes), {
  unit: "MB",
  atMost: 1000,
  note: `embed ${Math.round(embed.megabytes)}, stages ${Math.round(structure.megabytes)}`,
})
report("  time for 4 times the steps (4 is linear)", totalMs / quarter.ms, { atMost: 5 })

const search = orlop("trace", "search", "the tests fail on a type error", "--mode", "vector")
if (JSON.parse(run(place, search).stdout).length !== 10) throw new Error("the vector search did not give 10 hits")
const [bareMs, searchMs] = race(place, [bareNode, search], 11)
report("trace search --mode vector, 50,000 steps / node -e 0", searchMs / bareMs, { atMost: 10, note: ms(searchMs) })
