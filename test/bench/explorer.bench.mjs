// How long each view of the explorer takes, in Chromium, from asking for its URL until every panel is drawn.
// The budget is a second. The floor is the same page with no view to load, in the same run.
// Then how soon an open view follows a change, what an idle one costs the daemon, and a first read of the history.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { hasChromium, launch, settled, stopDaemon } from "../support/explorer.mjs"
import { machine, median, node, orlop, report, run, shared } from "./harness.mjs"

const [MEGABYTES, TASKS, CLAIMS, ROUNDS, IDLE_SECONDS] = [500, 10_000, 100_000, 5, 30]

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
  const [{ signature }] = answer(place, "trace", "failures").failures
  const parts = answer(place, "trace", "profile").parts.filter(({ kind }) => kind === "tool_output")
  const part = `spend?${new URLSearchParams({ kind: "tool_output", part: parts[0].key })}`
  const own = answer(place, "trace", "profile", longest.session_id).parts.find(({ kind }) => kind === "tool_output")
  return {
    now: "now",
    overview: "",
    spend: "spend",
    "spend, a part by session": part,
    "spend, a part by call": `spend?${new URLSearchParams({ kind: "tool_output", part: own.key, in: longest.session_id })}`,
    failure: `failure?${new URLSearchParams({ signature })}`,
    file: "file?path=README.md",
    sessions: "sessions",
    "sessions by cost": "sessions?sort=cost",
    "session search": "sessions?q=permission+denied",
    [`transcript of ${longest.steps} steps`]: `session?id=${longest.session_id}`,
    board: "tasks",
    "task search": "tasks/list?q=case+77",
    "dependency graph": "tasks/graph",
    "dependency graph of a task": "tasks/graph?id=shop-5000",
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

/** Seconds of processor time that a process has used. Linux counts in hundredths. */
const cpuOf = (pid) => {
  if (!existsSync("/proc")) return Number.NaN
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ")
  return (Number(fields[11]) + Number(fields[12])) / 100
}

/** A session that waits for its user, and a way to make it say more. */
const openSession = (place) => {
  const folder = join(place.env.CLAUDE_CONFIG_DIR, "projects", "open")
  mkdirSync(folder, { recursive: true })
  return (text) => {
    const [uuid, timestamp] = [crypto.randomUUID(), new Date().toISOString()]
    const [content, usage] = [[{ type: "text", text }], { input_tokens: 10, output_tokens: 5 }]
    const message = { id: uuid, role: "assistant", model: "claude-sonnet-4-5", content, usage }
    appendFileSync(
      join(folder, "open.jsonl"),
      `${JSON.stringify({ type: "assistant", uuid, timestamp, cwd: "/srv/app", message })}\n`,
    )
  }
}

/** From the end of a write until an open view shows it. */
const measureFollowing = async (place, page, visit, say) => {
  const writers = {
    "a transcript": ["session?id=open", say],
    "the board": [
      "tasks",
      (text) => answer(place, "task", "claim", answer(place, "task", "add", text).id, "--as", text),
    ],
  }
  for (const [name, [path, write]] of Object.entries(writers)) {
    await visit(path)
    const times = []
    for (let round = 0; round < ROUNDS; round++) {
      const text = `news-${crypto.randomUUID().slice(0, 8)}`
      await sleep(1000)
      write(text)
      const written = performance.now()
      await page.waitForFunction((wanted) => document.body.textContent.includes(wanted), text)
      times.push(performance.now() - written)
    }
    report(`explorer: ${name} follows a change`, median(times), {
      unit: "ms",
      atMost: 2000,
      note: `slowest ${Math.max(...times).toFixed(0)} ms`,
    })
  }
}

const measureIdling = async (pid, visit) => {
  for (const [name, path] of Object.entries({ "the board": "tasks", "Now, with a session waiting": "now" })) {
    await visit(path)
    // Until the garbage of the reads before has been collected.
    await sleep(IDLE_SECONDS * 500)
    const before = cpuOf(pid)
    await sleep(IDLE_SECONDS * 1000)
    report(`explorer: the daemon, idle behind ${name}`, (100 * (cpuOf(pid) - before)) / IDLE_SECONDS, {
      unit: "%",
      atMost: 1,
      note: "of a core",
    })
  }
}

/** On a new home, the page must show progress soon, and then no total but the whole. */
const measureColdStart = async (place, browser) => {
  const cold = machine({ CLAUDE_CONFIG_DIR: place.env.CLAUDE_CONFIG_DIR })
  const page = await browser.newPage()
  try {
    await page.goto(answer(cold, "ui", "--no-open", "--port", "0").url.replace("/ui/", "/ui/sessions"))
    const when = async (selector) =>
      (
        await page.waitForFunction((each) => document.querySelector(each) && performance.now(), selector, {
          timeout: 0,
          polling: 50,
        })
      ).jsonValue()
    report("explorer: a new home shows progress", await when("progress"), { unit: "ms" })
    report("explorer: a new home shows its sessions", (await when("th")) / 1000, { unit: "s" })
    const [shown, { total }] = [await page.locator("th").first().innerText(), answer(cold, "trace", "list")]
    if (!shown.startsWith(`${total.toLocaleString("en-US")} sessions`)) throw new Error(`${shown}, of ${total}`)
  } finally {
    await stopDaemon((...words) => answer(cold, ...words))
  }
}

const measure = async (place) => {
  const views = viewsOf(place)
  const say = openSession(place)
  say("Shall I go on?")
  const { url } = answer(place, "ui", "--no-open")
  const { pid } = answer(place, "daemon", "status")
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
    const visit = (path) => {
      const address = new URL(`/ui/${path}`, url)
      address.searchParams.set("project", "shop")
      return open(address.href)
    }
    report("the link's first page, on a daemon just started", await open(url), { unit: "ms" })
    for (const [name, path] of Object.entries(views)) {
      const [times, floors, before] = [[], [], cpuOf(pid)]
      for (let round = 0; round < ROUNDS; round++) {
        floors.push(await visit("nowhere"))
        times.push(await visit(path))
      }
      const note = `first ${times[0].toFixed(0)} ms; ${(median(times) / median(floors)).toFixed(1)}x an empty view; daemon CPU ${((1000 * (cpuOf(pid) - before)) / ROUNDS).toFixed(0)} ms`
      report(`explorer: ${name}`, median(times), { unit: "ms", atMost: 1000, note })
    }
    await measureFollowing(place, page, visit, say)
    if (existsSync("/proc")) await measureIdling(pid, visit)
    await measureColdStart(place, browser)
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
