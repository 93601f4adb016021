// Transcript sets for benchmarks: real histories grown to size, and two extreme shapes.
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { machine, node, run, shared } from "./harness.mjs"
import { sessionId, transcript } from "./workloads.mjs"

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

const writeSession = ({ env }, n, steps, began) => {
  const folder = join(env.CLAUDE_CONFIG_DIR, `projects/-srv-app${n % 50}`)
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, `${sessionId(n)}.jsonl`),
    `${transcript(sessionId(n), `/srv/app${n % 50}`, steps, began)}\n`,
  )
}

/** A machine with so many sessions of one turn, one every ten minutes until now. */
export const tinySessions = (count) => {
  const place = machine()
  for (let n = 0; n < count; n++) writeSession(place, n, 2, Date.now() - n * 600_000)
  return place
}

/** A machine with one session of so many steps. */
export const longSession = (steps) => {
  const place = machine()
  writeSession(place, 0, steps, Date.now() - steps * 1000)
  return place
}
