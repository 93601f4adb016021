// How long each view of the explorer takes, in Chromium, from asking for its URL until every panel is drawn.
// The budget is a second. The floor is the same page with no view to load, in the same run.
import { readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { hasChromium, launch, settled, stopDaemon } from "../support/explorer.mjs"
import { machine, median, node, orlop, report, run, shared } from "./harness.mjs"

const [MEGABYTES, TASKS, CLAIMS, ROUNDS] = [500, 10_000, 100_000, 5]

const answer = (place, ...words) => JSON.parse(run(place, orlop(...words, "--json")).stdout)
const lines = (count, rowOf) => Array.from({ length: count }, (_, at) => JSON.stringify(rowOf(at))).join("\n")

const fill = (place) => {
  const claude = place.env.CLAUDE_CONFIG_DIR
  rmSync(claude, { recursive: true })
  run(
    place,
    node(
      join(shared, "tools/scale-transcripts.mjs"),
      join(shared, "data/transcripts/claude"),
      claude,
      "--mb",
      String(MEGABYTES),
    ),
  )
  run(place, orlop("trace", "materialize"))
  run(place, orlop("project", "create", "shop", "--use"))

  const task = (at) => ({
    id: `shop-${at + 1}`,
    title: `Make the checkout handle case ${at + 1}`,
    description: "Say what is wrong, how to see it, and what should happen instead.",
    dependencies: at % 3 > 0 ? [{ depends_on_id: `shop-${at}`, type: "blocks" }] : [],
  })
  run(place, orlop("task", "import", "-"), lines(TASKS, task))

  const reports = readFileSync(join(shared, "data/retrieval/gitbugs/corpus.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse)
  const claim = (at) => ({
    op: "assert_claim",
    subject: `bug_pattern:b${at}`,
    predicate: "REPRODUCES",
    object: `service:s${at % 50}`,
    description: reports[at % reports.length].text.slice(0, 300),
    valid_from: new Date(Date.now() - (CLAIMS - at) * 60_000).toISOString(),
  })
  const file = join(place.folder, "claims.ndjson")
  writeFileSync(file, lines(CLAIMS, claim))
  run(place, orlop("graph", "bulk", "apply", "--file", file))
}

const viewsOf = (place) => {
  const longest = answer(place, "trace", "list").sessions.reduce((a, b) => (b.steps > a.steps ? b : a))
  const [{ claim_key }] = answer(place, "graph", "neighborhood", "bug_pattern:b7", "--depth", "1").edges
  return {
    overview: "",
    sessions: "sessions",
    "sessions by cost": "sessions?sort=cost",
    "session search": "sessions?q=permission+denied",
    [`transcript of ${longest.steps} steps`]: `session?id=${longest.session_id}`,
    board: "tasks",
    "task search": "tasks/list?q=case+77",
    "dependency graph": "tasks/graph",
    task: "task?id=shop-5000",
    memory: "memory",
    "memory search": "memory?q=S3A+upload+timeout",
    "memory a month ago": `memory?as_of=${new Date(Date.now() - 30 * 86_400_000).toISOString()}`,
    "memory, a hub and a claim": `memory?open=service:s7&claim=${encodeURIComponent(claim_key)}`,
    inbox: "memory/inbox",
    quality: "memory/quality",
    engine: "engine",
  }
}

const measure = async (place) => {
  const views = viewsOf(place)
  const { url } = answer(place, "ui", "--no-open")
  const browser = await launch(place.env)
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 } })
    const open = async (address) => {
      await page.goto(address)
      const ms = await settled(page)
      const failures = await page.getByRole("alert").allInnerTexts()
      if (failures.length > 0) throw new Error(`${address}: ${failures}`)
      return ms
    }
    report("the link's first page, on a daemon just started", await open(url), { unit: "ms" })
    for (const [name, path] of Object.entries(views)) {
      const [times, floors] = [[], []]
      for (let round = 0; round < ROUNDS; round++) {
        floors.push(await open(new URL("/ui/nowhere", url).href))
        times.push(await open(new URL(`/ui/${path}`, url).href))
      }
      const note = `first ${times[0].toFixed(0)} ms; ${(median(times) / median(floors)).toFixed(1)}x an empty view`
      report(`explorer: ${name}`, median(times), { unit: "ms", atMost: 1000, note })
    }
  } finally {
    await browser.close()
    await stopDaemon((...words) => answer(place, ...words))
  }
}

if (hasChromium) {
  const place = machine()
  fill(place)
  await measure(place)
} else console.log("explorer: skipped, as there is no Chromium; ORLOP_TEST_CHROMIUM can name one")
