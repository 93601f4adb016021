// Retrieval quality on public duplicate bug reports, then speed at 100,000 claims and among documents.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import Database from "better-sqlite3"
import { bareNode, machine, median, orlop, race, report, root, run, runWithMemory, shared } from "./harness.mjs"

const folder = process.env.ORLOP_BENCH_RETRIEVAL ?? join(shared, "data/retrieval/gitbugs")
const rowsOf = (name) => readFileSync(join(folder, name), "utf8").trim().split("\n").map(JSON.parse)
const titleOf = (text) => text.split("\n")[0]

const bug = (id, description, service = "reports") => ({
  op: "assert_claim",
  subject: `bug_pattern:${id}`,
  predicate: "REPRODUCES",
  object: `service:${service}`,
  description,
})

/** Milliseconds to load the operations with `graph bulk apply`. */
const load = (place, operations) => {
  const file = join(place.folder, "load.ndjson")
  writeFileSync(file, operations.map((each) => JSON.stringify(each)).join("\n"))
  return run(place, orlop("graph", "bulk", "apply", "--file", file)).ms
}

/** The data set's own baseline: FTS5's BM25 over one column, with the query's words joined by OR. */
const plainBm25 = (corpus) => {
  const database = new Database(":memory:")
  database.exec("create virtual table reports using fts5 (id unindexed, text, tokenize = 'porter unicode61')")
  for (const row of corpus) database.prepare("insert into reports values (?, ?)").run(row.id, row.text)
  const ranked = database.prepare("select id from reports where reports match ? order by bm25(reports) limit 100")
  return (text) =>
    ranked.pluck().all([...new Set(text.toLowerCase().match(/[a-z0-9]+/g))].map((word) => `"${word}"`).join(" OR "))
}

const measure = (queries, search, textOf) => {
  const ranks = queries.map(({ text, relevant }) => search(textOf(text)).findIndex((id) => relevant.includes(id)) + 1)
  const mean = (value) => ranks.reduce((sum, rank) => sum + (rank > 0 ? value(rank) : 0), 0) / ranks.length
  return {
    "recall@5": mean((rank) => rank <= 5),
    "recall@10": mean((rank) => rank <= 10),
    MRR: mean((rank) => 1 / rank),
  }
}

const OFF_TOPIC = [
  "best chocolate cake recipe",
  "how to train a puppy to sit",
  "flights from Lisbon to Tokyo in March",
  "who won the world cup final",
  "React useEffect runs twice in strict mode",
  "center a div with CSS flexbox",
  "symptoms of vitamin D deficiency",
  "guitar chords for beginners",
  "SwiftUI navigation stack animation glitch",
  "Preheat the oven, whisk the eggs with sugar until pale, fold in the flour and bake for thirty minutes",
]

const quality = (corpus) => {
  const place = machine()
  load(
    place,
    corpus.map(({ id, text }) => bug(id, text)),
  )
  const search = (text) =>
    JSON.parse(run(place, orlop("search", "--json", "--limit", "100", "--", text)).stdout).items.map(({ payload }) =>
      payload.entity_key.replace("bug_pattern:", ""),
    )
  const [queries, baseline] = [rowsOf("queries.jsonl"), plainBm25(corpus)]
  for (const [name, textOf] of Object.entries({ "whole report": (text) => text, "title only": titleOf })) {
    const [ours, theirs] = [search, baseline].map((each) => measure(queries, each, textOf))
    for (const figure of Object.keys(ours)) {
      const atLeast = name === "whole report" ? theirs[figure] + (figure === "MRR" ? 0.001 : 0) : undefined
      report(`search, ${name}: ${figure}`, ours[figure], {
        unit: "",
        atLeast,
        note: `BM25 ${theirs[figure].toFixed(3)}`,
      })
    }
  }
  const answered = (each) => OFF_TOPIC.filter((text) => each(text).length > 0).length
  report(`of ${OFF_TOPIC.length} off-topic queries, answered`, answered(search), {
    unit: "",
    atMost: 0,
    note: `BM25 ${answered(baseline)}`,
  })
}

/** Milliseconds for better-sqlite3 alone to insert the rows of Orlop's store into the same tables and indexes. */
const bareInserts = ({ env, folder }) => {
  const [stored, bare] = [join(env.ORLOP_HOME, "orlop.db"), join(folder, "bare.db")].map((file) => new Database(file))
  bare.exec("pragma journal_mode = wal; pragma synchronous = full")
  const tables = ["graph_entities", "graph_claims", "graph_plans", "graph_search"].map((table) => {
    for (const sql of stored.prepare("select sql from sqlite_master where tbl_name = ?").pluck().all(table))
      if (sql) bare.exec(sql)
    const select = stored.prepare(`select ${table === "graph_search" ? "rowid, terms" : "*"} from ${table}`)
    const names = select.columns().map(({ name }) => name)
    const insert = bare.prepare(`insert into ${table} (${names}) values (${names.map(() => "?")})`)
    return { insert, rows: select.raw().all() }
  })
  const started = performance.now()
  for (let load = 0; load < LOADS; load++)
    bare.transaction(() => {
      for (const { insert, rows } of tables)
        for (const row of rows.slice((rows.length * load) / LOADS, (rows.length * (load + 1)) / LOADS)) insert.run(row)
    })()
  for (const database of [stored, bare]) database.close()
  return performance.now() - started
}

const CLAIMS = 100_000
const LOADS = 5

/** Claims of a title and a sentence or two, cut from the reports, about scattered keys. */
const speed = (corpus) => {
  const place = machine()
  const claim = (at) => {
    const [title, body] = [
      titleOf(corpus[at % corpus.length].text),
      corpus[(at * 7919 + Math.floor(at / corpus.length)) % corpus.length].text,
    ]
    return bug(((at * 2654435761) % 2 ** 32).toString(16), `${title}\n${body.slice(0, 240)}`, `s${at % 50}`)
  }
  const each = CLAIMS / LOADS
  const rates = Array.from({ length: LOADS }, (_, round) => {
    const operations = Array.from({ length: each }, (_, at) => claim(round * each + at))
    return (each * 1000) / load(place, operations)
  })
  const [loadMs, bareMs] = [rates.reduce((sum, rate) => sum + (each * 1000) / rate, 0), bareInserts(place)]
  report("graph bulk apply / bare SQLite inserts of its rows", loadMs / bareMs, {
    atMost: 4,
    note: `${loadMs.toFixed(0)} ms / ${bareMs.toFixed(0)} ms; ${median(rates).toFixed(0)} claims a second`,
  })
  report("graph bulk apply, last 20,000 / first 20,000", rates[0] / rates.at(-1), { atMost: 1.5 })

  let records = 0
  // Each run stores a new fix, which a fixed command line would not.
  const record = Object.assign([], {
    [Symbol.iterator]: () =>
      orlop("record", "--type", "fix", "--summary", `Retry the S3 upload, attempt ${++records}`).values(),
  })
  const commands = {
    resolve: orlop("resolve", "fix the file system test failure when the S3A client retries an upload after a timeout"),
    "resolve --intent feature": orlop("resolve", "--intent", "feature", "add a retry option to the file system client"),
    "resolve --scope": orlop("resolve", "--scope", "service:s7", "upgrade the build to a newer Java version"),
    record,
  }
  const [floor, ...times] = race(place, [bareNode, ...Object.values(commands)])
  for (const [at, [name, command]] of Object.entries(commands).entries()) {
    report(`${name} at 100,000 claims / node -e 0`, times[at] / floor, {
      atMost: command === record ? 3 : 6,
      note: `${times[at].toFixed(0)} ms / ${floor.toFixed(0)} ms`,
    })
    report(`${name}, peak memory`, runWithMemory(place, command).megabytes, { unit: "MB", atMost: 150 })
  }
}

/** Repositories made of this project's own docs. There is no index, so the time follows their size. */
const documents = () => {
  const names = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"))
  const texts = names.map((name) => readFileSync(join(root, "docs", name), "utf8"))
  const question = ["resolve", "how do I run the tests?"]
  for (const [count, atMost, rounds] of [
    [10, 1.25, 21],
    [100, 1.5, 21],
    [5000, 8, 5],
  ]) {
    const scratch = machine()
    const place = { ...scratch, cwd: join(scratch.folder, "repository") }
    for (let at = 0; at < count; at++) {
      mkdirSync(join(place.cwd, `part-${at % 50}`), { recursive: true })
      writeFileSync(join(place.cwd, `part-${at % 50}`, `${at}.md`), texts[at % texts.length])
    }
    for (const args of [["init"], ["add", "."]]) run(place, ["git", ...args])
    if (JSON.parse(run(place, orlop(...question, "--json")).stdout).documents.length === 0) throw new Error("no answer")
    // A read of the past leaves documents out.
    const commands = [bareNode, orlop(...question, "--as-of", "2100-01-01"), orlop(...question)]
    const [floor, without, time] = race(place, commands, rounds)
    report(`resolve with ${count} documents / without`, time / without, {
      atMost,
      note: `${time.toFixed(0)} ms / ${without.toFixed(0)} ms; ${(time / floor).toFixed(1)} x node -e 0`,
    })
  }
}

if (!process.argv.includes("--quality")) documents()
if (process.argv.includes("--documents")) process.exit()
if (existsSync(folder)) {
  const corpus = rowsOf("corpus.jsonl")
  if (!process.argv.includes("--speed")) quality(corpus)
  if (!process.argv.includes("--quality")) speed(corpus)
} else console.log(`skipped: no data at ${folder}`)
