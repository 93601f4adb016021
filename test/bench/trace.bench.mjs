// Transcripts at scale, beside a loop that only parses them (the floor) and ccusage.
// ORLOP_BENCH_LARGE=1 adds the 5 GB corpus and the 1 GB file, which need 8 GB of disk.
import {
  appendFileSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs"
import { join } from "node:path"
import { machine, median, node, orlop, peer, race, report, run, runWithMemory, shared } from "./harness.mjs"

const CCUSAGE = "20.0.24"
const floor = node(join(import.meta.dirname, "parse-floor.mjs"))
const materialize = orlop("trace", "materialize")
const usage = orlop("trace", "usage", "--by", "day")
const query = orlop("trace", "query", "select * from tool_rank(3650)")
const search = orlop("trace", "search", "permission denied")

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
const bytesUnder = (folder) => filesUnder(folder).reduce((sum, path) => sum + statSync(path).size, 0)
const ms = (value) => `${Math.round(value)} ms`

const scaled = (megabytes) => {
  const place = machine()
  rmSync(place.env.CLAUDE_CONFIG_DIR, { recursive: true })
  const source = join(shared, "data/transcripts/claude")
  run(
    place,
    node(join(shared, "tools/scale-transcripts.mjs"), source, place.env.CLAUDE_CONFIG_DIR, "--mb", String(megabytes)),
  )
  return place
}

/** Cold passes, each after a run of the floor. */
const cold = (place, rounds) => {
  const runs = Array.from({ length: rounds }, () => {
    rmSync(join(place.env.ORLOP_HOME, "trace"), { recursive: true, force: true })
    return { floor: run(place, floor).ms, ...runWithMemory(place, materialize) }
  })
  const [floorMs, passMs] = [median(runs.map((each) => each.floor)), median(runs.map((each) => each.ms))]
  return {
    floorMs,
    passMs,
    megabytes: Math.max(...runs.map((each) => each.megabytes)),
    bytes: bytesUnder(place.env.CLAUDE_CONFIG_DIR),
  }
}

let serial = 0
const reply = (content = "more") => {
  const message = {
    id: `msg_bench_${++serial}`,
    model: "claude-sonnet-4-5",
    content,
    usage: { input_tokens: 1, output_tokens: 1 },
  }
  return `${JSON.stringify({ type: "assistant", uuid: `bench-${serial}`, timestamp: new Date().toISOString(), message })}\n`
}

const place = scaled(500)
const base = cold(place, 3)
report("trace materialize, cold, 500 MB / floor", base.passMs / base.floorMs, {
  atMost: 3,
  note: `${ms(base.passMs)}; floor ${ms(base.floorMs)}`,
})
report("  peak memory", base.megabytes, { unit: "MB", atMost: 600 })
report("  corpus / source", bytesUnder(join(place.env.ORLOP_HOME, "trace")) / base.bytes, { atMost: 1 / 3 })

const transcripts = filesUnder(place.env.CLAUDE_CONFIG_DIR).filter((path) => path.endsWith(".jsonl"))
const appendAndRead = (file, command = materialize) => {
  appendFileSync(file, reply())
  return run(place, command).ms
}
const [idle] = race(place, [materialize], 11)
report("trace materialize, nothing new / floor", idle / base.floorMs, { atMost: 1 / 6, note: ms(idle) })
const largest = transcripts.toSorted((a, b) => statSync(b).size - statSync(a).size)[0]
const appended = median(Array.from({ length: 11 }, () => appendAndRead(largest)))
report("trace materialize, a line added to the largest file / floor", appended / base.floorMs, {
  atMost: 1 / 6,
  note: ms(appended),
})

const ccusageFolder = peer("ccusage", CCUSAGE)
const { bin } = JSON.parse(readFileSync(join(ccusageFolder, "package.json"), "utf8"))
const ccusage = node(join(ccusageFolder, bin.ccusage ?? bin), "daily", "--offline", "--json")
const indexing = runWithMemory(place, search)
report("trace search, building its index / floor", indexing.ms / base.floorMs, {
  note: `${ms(indexing.ms)}, ${Math.round(indexing.megabytes)} MB`,
})

const reads = (when) => {
  const [peerMs, usageMs, queryMs, searchMs] = race(place, [ccusage, usage, query, search], 9)
  report(`ccusage daily / trace usage --by day${when}`, peerMs / usageMs, {
    atLeast: 4,
    note: `${ms(peerMs)}, ${ms(usageMs)}`,
  })
  report(`trace query tool_rank / ccusage daily${when}`, queryMs / peerMs, { atMost: 0.5, note: ms(queryMs) })
  report(`trace search, warm / ccusage daily${when}`, searchMs / peerMs, { atMost: 0.5, note: ms(searchMs) })
}
reads("")
const readMemory = { query: runWithMemory(place, query).megabytes, search: runWithMemory(place, search).megabytes }
for (const [name, megabytes] of Object.entries(readMemory))
  report(`  peak memory of ${name}`, megabytes, { unit: "MB", atMost: 300 })
const grown = median(Array.from({ length: 9 }, () => appendAndRead(largest, usage)))
report("trace usage --by day, a line added / floor", grown / base.floorMs, { note: ms(grown) })

for (let pass = 0; pass < 500; pass++) appendAndRead(transcripts[(pass * 37) % transcripts.length])
reads(", 500 passes later")
rmSync(place.folder, { recursive: true })

if (process.env.ORLOP_BENCH_LARGE) {
  const large = scaled(5000)
  const big = cold(large, 1)
  report("trace materialize, 5 GB / 500 MB, time a byte", big.passMs / big.bytes / (base.passMs / base.bytes), {
    atMost: 1.3,
    note: ms(big.passMs),
  })
  report("  peak memory", big.megabytes, { unit: "MB", atMost: 1.3 * 600 })
  const indexing = runWithMemory(large, search)
  report("  peak memory of the first search at 5 GB", indexing.megabytes, {
    unit: "MB",
    atMost: 1.3 * 600,
    note: ms(indexing.ms),
  })
  for (const [name, command] of Object.entries({ usage, query, search })) {
    const { megabytes, ms: took } = runWithMemory(large, command)
    report(`  peak memory of ${name} at 5 GB`, megabytes, { unit: "MB", atMost: 1.3 * 300, note: ms(took) })
  }
  rmSync(large.folder, { recursive: true })

  const single = machine()
  mkdirSync(join(single.env.CLAUDE_CONFIG_DIR, "projects/one"), { recursive: true })
  const file = openSync(join(single.env.CLAUDE_CONFIG_DIR, "projects/one/huge.jsonl"), "w")
  const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: "QUJD".repeat(3e6) } }
  for (let written = 0, line = 0; written < 1e9; line++) {
    written += writeSync(
      file,
      reply(line === 1000 ? [picture] : Array.from({ length: 900 }, (_, n) => (line * n).toString(36)).join(" ")),
    )
  }
  closeSync(file)
  const huge = runWithMemory(single, materialize)
  report("trace materialize, one 1 GB file with a 12 MB line", huge.megabytes, {
    unit: "MB",
    atMost: 600,
    note: ms(huge.ms),
  })
}
