// How often lessons would have been right in four real histories, whether the real hook agrees, and what learning costs.
import { execFileSync } from "node:child_process"
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, node, orlop, race, report, run, shared } from "./harness.mjs"

const histories = join(shared, "data/history")
const json = (place, ...args) => JSON.parse(run(place, orlop(...args, "--json")).stdout)
const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0)

const unpacked = (archive) => {
  const place = machine()
  execFileSync("tar", ["xf", join(histories, archive), "--strip-components=1", "-C", place.folder])
  const agents = { CLAUDE_CONFIG_DIR: join(place.folder, "claude"), CODEX_HOME: join(place.folder, "codex") }
  return { ...place, name: archive.replace(/\..*/, ""), env: { ...place.env, ...agents } }
}

const CALLS = `
  select session_id, epoch_ms(tool_calls.ts) as started, is_error, content::VARCHAR as output,
    coalesce(tool_input ->> 'command', tool_input ->> 'cmd') as command
  from tool_calls join tool_results using (session_id, tool_use_id) where command is not null`

/** With every proposed lesson accepted, whether each of their tellings in the replay is the real hook's too. */
const hookAgrees = (place, replayed) => {
  const { lessons } = json(place, "learn", "--all")
  json(place, "learn", "accept", ...lessons.map(({ id }) => id))
  const calls = json(place, "trace", "query", CALLS)
  return replayed
    .filter(({ proposed }) => proposed)
    .flatMap(({ advice, tellings }) =>
      tellings.map(({ session_id, at }) => {
        const { project } = lessons.find((lesson) => lesson.advice === advice)
        const told = ({ command, output, is_error }) => {
          const text = JSON.parse(output)
          const result = is_error
            ? { hook_event_name: "PostToolUseFailure", error: text }
            : { hook_event_name: "PostToolUse", tool_response: { stdout: text } }
          const event = { session_id, cwd: place.cwd, tool_name: "Bash", tool_input: { command }, ...result }
          return run(place, orlop("hook", "claude", "--project", project), JSON.stringify(event)).stdout
        }
        return calls
          .filter((call) => call.session_id === session_id && call.started === Date.parse(at))
          .some((call) => told(call).includes(advice))
      }),
    )
}

const quality = (places) => {
  const results = places.map((place) => ({ place, ...json(place, "learn", "backtest", "--all") }))
  for (const { place, sessions, total } of results)
    report(`${place.name}: tellings borne out`, total.borne_out, {
      unit: "",
      note: `of ${total.told}, ${total.contradicted} contradicted, in ${sessions} sessions`,
    })
  const [told, borneOut] = ["told", "borne_out"].map((name) => sum(results, ({ total }) => total[name]))
  report("tellings borne out", borneOut, { unit: "", atLeast: 50 })
  report("their share of all tellings", (100 * borneOut) / told, { unit: "%", atLeast: 85, note: `of ${told}` })
  const agreed = results.flatMap(({ place, lessons }) => hookAgrees(place, lessons))
  report("tellings that the real hook gives too", (100 * agreed.filter(Boolean).length) / agreed.length, {
    unit: "%",
    atLeast: 100,
    note: `of ${agreed.length}`,
  })
}

const speed = (place) => {
  const [{ project }] = json(place, "learn", "list", "--all", "--status", "any").lessons
  const [floor, own, all] = race(place, [bareNode, orlop("learn", "--project", project), orlop("learn", "--all")])
  const ratio = (label, ms, atMost) =>
    report(`${label} / node -e 0`, ms / floor, { atMost, note: `${ms.toFixed(0)} ms` })
  ratio("learn, nothing new", own, 6)
  ratio("learn --all, nothing new", all, 6)
}

/** The first `learn` over a history, and over ten times as much. */
const growth = (place) => {
  const [small, large] = [1, 10].map((copies) => {
    const grown = machine()
    run(
      grown,
      node(
        join(shared, "tools/scale-transcripts.mjs"),
        place.env.CLAUDE_CONFIG_DIR,
        join(grown.folder, "claude"),
        "--mb",
        String(26 * copies),
      ),
    )
    const env = { ...grown.env, CLAUDE_CONFIG_DIR: join(grown.folder, "claude") }
    const { ms, stdout } = run({ ...grown, env }, orlop("learn", "--all", "--json"))
    return {
      ms,
      sessions: JSON.parse(stdout).sessions,
      again: median([1, 2, 3].map(() => run({ ...grown, env }, orlop("learn", "--all")).ms)),
    }
  })
  const note = (name) =>
    `${small[name].toFixed(0)} ms for ${small.sessions}, ${large[name].toFixed(0)} ms for ${large.sessions}`
  const inStep = large.sessions / small.sessions
  report("first learn, ten times the sessions", large.ms / small.ms, { atMost: inStep, note: note("ms") })
  report("learn again, ten times the sessions", large.again / small.again, { atMost: inStep, note: note("again") })
}

if (existsSync(histories)) {
  const places = readdirSync(histories)
    .filter((name) => name.endsWith(".tar.xz"))
    .map(unpacked)
  const busiest = places.find(({ name }) => name === "context-evaluator")
  quality(places)
  speed(busiest)
  growth(busiest)
} else console.log(`skipped: the public histories are not at ${histories}`)
