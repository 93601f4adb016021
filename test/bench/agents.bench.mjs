// What an agent that is not installed costs, and how a large database is read.
// ORLOP_BENCH_DATABASE_MB sets the database's size.
import { mkdirSync, statSync } from "node:fs"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import Sqlite from "better-sqlite3"
import { machine, median, node, orlop, race, report, root, run, runWithMemory } from "./harness.mjs"

const urlOf = (path) => JSON.stringify(pathToFileURL(join(root, "dist/lib", path)).href)

// All that a command does for such an agent, in a new process, as a command would.
const LOOK = `
  import { existsSync } from "node:fs"
  import { pathsOf } from ${urlOf("trace/agents/format.js")}
  import { formats } from ${urlOf("trace/agents/mod.js")}
  const machine = { env: { ...process.env }, userHome: process.env.HOME }
  const timed = ({ places }) => {
    const started = performance.now()
    pathsOf(places, machine).some(existsSync)
    return performance.now() - started
  }
  performance.now()
  console.log(JSON.stringify(formats.filter(({ places }) => places).map(timed)))`

const empty = machine()
const looks = Array.from({ length: 21 }, () => JSON.parse(run(empty, node("--input-type=module", "-e", LOOK)).stdout))
const costs = looks[0].map((_, at) => median(looks.map((each) => each[at])))
report("an agent that is not installed, the costliest", Math.max(...costs), {
  unit: "ms",
  atMost: 1,
  note: `${costs.reduce((sum, each) => sum + each).toFixed(2)} ms for all ${costs.length}`,
})

const MEGABYTES = Number(process.env.ORLOP_BENCH_DATABASE_MB ?? 1000)
const OUTPUT_BYTES = 20_000
const place = machine()
const path = join(place.env.HOME, ".local/share/goose/sessions/sessions.db")
mkdirSync(dirname(path), { recursive: true })
const database = new Sqlite(path).exec(`
  pragma synchronous = off;
  create table sessions (id text primary key, name text, working_dir text, created_at text, updated_at text);
  create table messages (id integer primary key, message_id text, session_id text, role text, content_json text, created_timestamp integer);
  create table usage_ledger (id integer primary key, session_id text, created_timestamp integer, model text, input_tokens integer, output_tokens integer);
  create index messages_by_session on messages (session_id);
  create index ledger_by_session on usage_ledger (session_id)`)
const addSession = database.prepare(
  "insert into sessions values (?, '', '/srv/app', '2026-01-01 00:00:00', '2026-01-01 00:00:00')",
)
const addMessage = database.prepare("insert into messages values (null, ?, ?, ?, ?, ?)")
const addRequest = database.prepare("insert into usage_ledger values (null, ?, ?, 'claude-sonnet-4-5', 1000, 10)")

let requests = 0
const addTurn = (session) => {
  const [id, at] = [`call-${++requests}`, Date.UTC(2026, 0, 2) / 1000 + requests]
  const say = (role, block) => addMessage.run(`${block.type}-${id}`, session, role, JSON.stringify([block]), at)
  const text = `line ${requests} of a build's log\n`.repeat(OUTPUT_BYTES / 28)
  say("user", { type: "text", text: "Build it" })
  say("assistant", { type: "toolRequest", id, toolCall: { value: { name: "shell", arguments: { command: "make" } } } })
  say("user", {
    type: "toolResponse",
    id,
    toolResult: { status: "success", value: { content: [{ type: "text", text }] } },
  })
  addRequest.run(session, at)
}

// The first session is a tenth of the whole, so that no session can be held in memory at once either.
const turns = (MEGABYTES * 1e6) / OUTPUT_BYTES
database.transaction(() => {
  for (let n = 0; requests < turns; n++) {
    addSession.run(`20260101_${n}`)
    for (let turn = 0; turn < (n === 0 ? turns / 10 : 50); turn++) addTurn(`20260101_${n}`)
  }
})()
database.pragma("journal_mode = wal")

const size = `${(statSync(path).size / 1e9).toFixed(1)} GB`
const first = runWithMemory(place, orlop("trace", "materialize", "--json"))
report(`a database of ${size}, first read`, first.ms / 1000, { unit: "s" })
report(`a database of ${size}, peak memory`, first.megabytes, { unit: "MB", atMost: 1000 })

const usage = orlop("trace", "usage", "--json")
const grown = Array.from({ length: 5 }, (_, n) => {
  addTurn(`20260101_${n + 1}`)
  const { ms, stdout } = run(place, usage)
  if (JSON.parse(stdout).total.responses !== requests) throw new Error("the report is not up to date")
  return ms
})
const [stored] = race(place, [[...usage, "--no-refresh"]], 5)
report("a report after one session grew, against the first read", median(grown) / first.ms, {
  atMost: 0.1,
  note: `${Math.round(median(grown))} ms; ${Math.round(stored)} ms without reading`,
})
database.close()
