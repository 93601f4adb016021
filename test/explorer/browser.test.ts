import { cpSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { hasPublicData, publicData, root } from "../support/data.ts"
import { hasChromium, launch } from "../support/explorer.mjs"
import { makeRepository } from "../support/git.ts"
import { commit } from "../task/landing-support.ts"
import { claude, claudePath, put } from "../trace/fixtures.ts"
import { openTab, scratchMachine, soon } from "./support.ts"

/** Markup that would show itself if a browser took it for markup. */
const planted = (where: string) =>
  `<img src=x class=planted onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) ${where}`

const VIEWS = [
  "./",
  "now",
  "spend",
  "sessions",
  "tasks",
  "tasks/list",
  "tasks/graph",
  "memory",
  "memory/inbox",
  "memory/quality",
  "engine",
]
const SAMPLE_SESSION = "b8ae8ee4-148f-4e95-acdf-d9a803e56ced"
const LATER = { timeout: 60_000 }

const plantedSession = () => [
  claude.user(planted("prompt")),
  claude.assistant("msg_edit", [
    claude.use("toolu_edit", "Edit", {
      file_path: "a.html",
      old_string: "kept\nold",
      new_string: `kept\n${planted("diff")}`,
    }),
  ]),
  claude.result("toolu_edit", "done"),
  claude.user("Look for the zebra", { isSidechain: true, agentId: "scout" }),
  claude.assistant("msg_scout", "It is in the paddock", {}, { isSidechain: true, agentId: "scout" }),
  ...Array.from({ length: 110 }, (_, at) => claude.run(`filler${at}`, `echo ${at}`, String(at))).flat(),
  ...claude.run("broken", planted("command"), `Error: ${planted("output")}`, true),
]

describe.skipIf(!hasChromium)("the explorer, in Chromium", () => {
  const { env, folder, orlop } = scratchMachine()
  let browser: Awaited<ReturnType<typeof launch>>
  let link: string
  let tab: Awaited<ReturnType<typeof openTab>>

  beforeAll(async () => {
    await orlop(["daemon", "start", "--port", "0"])
    link = (await orlop(["ui", "--no-open"])).url
    browser = await launch(env)
    tab = await openTab(browser, link)
  })
  afterAll(() => browser?.close())
  afterEach(() => expect(tab.faults.splice(0)).toEqual([]))

  const click = (name: string | RegExp) => tab.click(name)
  const search = (words: string) => tab.search(words)
  const load = (name: string, operations, project: string) =>
    orlop(["graph", "bulk", "apply", "--file", put(join(folder, name), operations), "--project", project])

  it("takes the ticket out of the address, and lets nobody else use the link", async () => {
    expect(tab.page.url()).not.toContain("ticket")
    const other = await openTab(browser, link)
    expect(await other.text()).toMatch(/link has been used.*orlop ui/is)
    await other.page.context().close()
  })

  it("says what to do in every empty view", async () => {
    const advice = [
      /orlop trace status.*orlop learn/s,
      /Nothing is running.*orlop run/s,
      /orlop trace status/,
      /orlop trace status/,
      /orlop task add/,
      /orlop task add/,
      /--after/,
      /orlop record/,
      /orlop graph inbox add/,
      /Nothing wrong/,
      /orlop engine setup/,
    ]
    await orlop(["project", "create", "empty"])
    tab.project = "empty"
    for (const [at, view] of VIEWS.entries()) expect(await tab.visit(view), view).toMatch(advice[at])
  })

  describe("with the project's sample", () => {
    beforeAll(async () => {
      cpSync(join(root, "examples/transcripts/claude"), env.CLAUDE_CONFIG_DIR, { recursive: true })
      cpSync(join(root, "examples/transcripts/codex"), env.CODEX_HOME, { recursive: true })
      put(claudePath(env, "planted.jsonl"), plantedSession())
      await orlop(["learn", "--all"])
      await orlop(["use", "bookshop"])
      const { lessons } = await orlop(["learn", "list"])
      await orlop(["learn", "accept", lessons.find(({ summary }) => summary.includes("TS2305")).id])
      await orlop([
        "task",
        "add",
        planted("title"),
        "--body",
        planted("body"),
        "--criterion",
        planted("criterion"),
        "--criterion",
        "It is quick",
      ])
      await orlop(["task", "add", "Build the form", "--after", "bookshop-1"])
      await orlop(["task", "add", "Only for the designer", "--assignee", "designer"])
      await orlop(["task", "claim", "bookshop-1", "--as", "builder"], { CLAUDE_CODE_SESSION_ID: "building" })
      const timestamp = new Date(Date.now() + 60_000).toISOString()
      put(claudePath(env, "building.jsonl"), [
        claude.assistant("msg_build", "Built", { input_tokens: 0, output_tokens: 100_000 }, { timestamp }),
      ])
      await orlop(["trace", "materialize"])
      await orlop(["task", "check", "bookshop-1", "1", "--as", "builder"])
      const claim = { op: "assert_claim", subject: "service:checkout", predicate: "DEPENDS_ON" }
      await load(
        "claims.ndjson",
        [
          {
            ...claim,
            object: "service:ledger",
            valid_from: "2020-01-01T00:00:00Z",
            description: "Checkout posts to the ledger",
          },
          {
            ...claim,
            subject: "service:ledger",
            object: "service:vault",
            confidence: 0.2,
            description: planted("claim"),
            evidence: [{ source_ref: "javascript:alert(4)" }],
          },
        ],
        "bookshop",
      )
      await orlop(["graph", "inbox", "add", "--summary", planted("inbox")])
      await orlop([
        ...["engine", "setup", "--plugin", "engine.reference-world", "--target", "engine.reference-world.warehouse"],
        ...["--entity", "warehouse:bin:reserve", "--capability", "warehouse.transfer-bin"],
        ...["--template", "warehouse.reserve-minimum", "--params", '{"minimum_count":4}', "--activate"],
      ])
      await orlop(["engine", "autonomy", "mode", "supervised"])
      await orlop(["engine", "run", "--once"])
      tab.project = "bookshop"
    })

    it("gives the spend that the command line gives, and leads from a failure to its step", async () => {
      const { rows, total } = await orlop(["trace", "usage", "--by", "agent"])
      expect(await tab.visit("./")).toContain(`$${total.cost_usd.toFixed(2)}`)
      expect(await tab.card("Spend over time")).toContain("claude-opus-4-6")
      await click("Agent")
      for (const { key, cost_usd } of rows)
        expect(await tab.card("Spend over time")).toMatch(new RegExp(`${key}\\s+\\$${cost_usd.toFixed(2)}`))
      expect(await tab.card("Lessons waiting")).toContain("docker compose up")
      expect(await tab.card("How accepted lessons have fared")).toMatch(/TS2305.*has not come back/s)
      await click(/ECONNREFUSED/)
      await tab.page.locator("[aria-label='Every place'] a").first().click()
      expect(await tab.text("article[aria-current=true]")).toContain("ECONNREFUSED")
    })

    it("filters and searches sessions, and a hit opens its subagent", async () => {
      expect(await tab.visit("sessions?agent=codex")).toContain("1 session ·")
      await tab.visit("sessions")
      expect(await search("paddock")).toContain("It is in the paddock")
      await click(/prompt$/)
      expect(await tab.text(".subagent article[aria-current=true]")).toContain("It is in the paddock")
    })

    it("folds calls and subagents, and shows diffs, errors, pages and running cost", async () => {
      expect(await tab.visit("session?id=planted")).toContain("Page 1 of 2")
      expect(await tab.text(".steps")).not.toMatch(/paddock|kept/)
      await tab.page.locator("summary", { hasText: "a.html" }).click()
      expect([await tab.text(".diff del"), await tab.text(".diff ins")]).toEqual(["old", planted("diff")])
      expect(await click("Errors (1)")).toContain(planted("output"))
      expect(await tab.page.locator("article").count()).toBe(1)

      const { session } = await orlop(["trace", "show", SAMPLE_SESSION])
      await tab.visit(`session?id=${SAMPLE_SESSION}`)
      expect(await tab.text("article:last-child > header .end b")).toBe(`$${session.cost_usd.toFixed(2)}`)
    })

    it("shows the board, a task and its dependencies, with a command that can be copied", async () => {
      await tab.visit("tasks")
      await soon(() => tab.card("Waiting")).toMatch(/Build the form\s+Waits for .* title/)
      expect(await tab.card("Ready")).toContain("Only for the designer")
      await tab.page.getByRole("button", { name: /^Copy/ }).click()
      expect(await tab.page.evaluate(() => navigator.clipboard.readText())).toBe(
        "orlop task claim --next --project bookshop",
      )
      expect(await click(/title$/)).toContain("1 of 2 met")
      expect(await tab.card("History")).toMatch(/builder checked.*It is quick.*created/s)
      expect(await tab.card("Cost")).toMatch(/\$1\.50.*Session building/s)
      await click("Dependency graph")
      expect(
        await tab.page.getByRole("img", { name: "How 2 tasks depend on each other" }).locator("canvas").count(),
      ).toBeGreaterThan(0)
    })

    it("expands memory, and goes back in time", async () => {
      const drawn = () => tab.page.locator(".canvas").getAttribute("aria-label")
      await tab.visit("memory?open=service:checkout")
      expect(await drawn()).toBe("2 entities and 1 claim")
      await click("Checkout posts to the ledger")
      await click("service:ledger")
      expect(await drawn()).toBe("3 entities and 2 claims")
      await tab.page.getByRole("slider", { name: "As of" }).press("ArrowLeft")
      await tab.page.getByLabel("Date to show memory at").fill("2023-01-01")
      await expect.poll(drawn, LATER).toBe("2 entities and 1 claim")
      await tab.page.waitForURL(/as_of=2023-01-01/)
      await tab.page.reload()
      expect(await tab.text()).not.toContain("vault")
    })

    it("follows a claim's evidence to the step that it came from", async () => {
      await tab.visit("memory")
      await search("TS2305")
      for (const _ of ["entity", "claim"]) {
        await tab.page.locator("aside [data-row]").first().click()
        await tab.text()
      }
      await click(/^A step of session/)
      expect(await tab.text("article[aria-current=true]")).toContain("error TS2305")
    })

    it("lists quality findings and the engine's work, each with its command", async () => {
      expect(await tab.visit("memory/quality")).toMatch(/confidence 0\.2/)
      await tab.page.locator("summary", { hasText: "confidence 0.2" }).click()
      expect(await tab.text()).toMatch(/orlop\sgraph\sretract/)
      await tab.visit("engine")
      expect(await tab.card("Waiting for your approval")).toContain(
        "orlop engine autonomy proposals approve proposal-1",
      )
      expect(await tab.card("Audit trail")).toContain("set the mode to supervised")
      await click(/^Keep warehouse/)
      expect(await tab.card("Audit trail")).not.toContain("set the mode")
    })

    it("shows planted markup as text, and its policy would stop any that got through", async () => {
      const { edges } = await orlop(["graph", "neighborhood", "service:vault", "--depth", "1"])
      const places = {
        "task?id=bookshop-1": ["title", "body", "criterion"],
        "tasks/graph": ["title"],
        [`memory?open=service:vault&claim=${encodeURIComponent(edges[0].claim_key)}`]: ["claim"],
        "memory/inbox": ["inbox"],
        "session?id=planted&calls=open": ["prompt", "diff"],
        "session?id=planted&page=2": ["command", "output"],
        "sessions?q=onerror": ["prompt"],
      }
      for (const [view, names] of Object.entries(places)) {
        const text = await tab.visit(view)
        for (const name of names) expect(text, view).toContain(planted(name))
        expect(await tab.page.locator("body :is(.planted, script, a:not([href^='/ui/']))").count(), view).toBe(0)
      }
      expect(tab.faults).toEqual([])
      await expect(tab.page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
        /TrustedHTML/,
      )
      await expect.poll(() => tab.faults.splice(0).length, LATER).toBeGreaterThan(0)
    })

    it("says what went wrong in every view, and tries again by itself", async () => {
      expect(await tab.visit("task?id=bookshop-11")).toMatch(/No task has the id bookshop-11; did you mean/)
      await tab.page.route(/\/v1\/(?!project)/, (route) => route.abort())
      for (const view of [...VIEWS, "session?id=planted", "task?id=bookshop-2"])
        expect(await tab.visit(view), view).toContain("The daemon does not answer")
      await tab.page.unrouteAll()
      await soon(() => tab.text()).toContain("Build the form")
    })

    it("works by keyboard alone, and the back button retraces it", async () => {
      const press = async (...keys: Array<string>) => {
        for (const key of keys) await tab.page.keyboard.press(key)
        return tab.text("h1")
      }
      await tab.visit("./")
      expect(await press("5")).toBe("Tasks")
      expect(await press("j", "j", "j", "k", "Enter")).toBe("Only for the designer")
      await tab.page.goBack()
      expect(await tab.text("h1")).toBe("Tasks")
      await press("?")
      expect(await tab.page.getByRole("dialog").innerText()).toContain("Search this view")
      expect(await press("Escape", "7")).toBe("Engine")
    })

    it("follows the system into the dark, and fits a narrow window", async () => {
      const background = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor)
      const light = await background()
      await tab.page.emulateMedia({ colorScheme: "dark" })
      await expect.poll(background, LATER).not.toBe(light)
      await tab.page.keyboard.press("t")
      expect(await background()).toBe(light)

      for (const view of [...VIEWS, "session?id=planted&page=2", "task?id=bookshop-1"]) {
        await tab.visit(view)
        for (const width of [360, 820]) {
          await tab.page.setViewportSize({ width, height: 740 })
          await soon(() => tab.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width)
        }
      }
      await tab.page.setViewportSize({ width: 1280, height: 720 })
    })
  })

  it("marks a task that is done and not merged, until it lands", async () => {
    const cwd = makeRepository(join(folder, "depot"))
    const task = (...argv) => orlop(["task", ...argv], {}, cwd)
    await task("add", "Count the crates")
    commit((await task("workspace", "add", "depot-1")).workspace, { crates: "4\n" })
    await task("done", "depot-1")
    expect(await tab.visit("tasks?project=depot")).toContain("orlop task land --all")
    expect(await tab.card("Done")).toMatch(/Count the crates\s+not merged/)
    await task("land", "--all")
    await soon(() => tab.card("Done")).toMatch(/Count the crates\s*$/)
  })

  describe.skipIf(!hasPublicData)("with the public data", () => {
    const project = ["--project", "public"]
    beforeAll(() => orlop(["project", "create", "public"]))

    it("shows real transcripts", async () => {
      for (const [name, home] of [
        ["claude", env.CLAUDE_CONFIG_DIR],
        ["codex", env.CODEX_HOME],
      ])
        for (const file of readdirSync(publicData("transcripts", name), { recursive: true }).filter((each) =>
          /\.jsonl?$/.test(each),
        ))
          put(join(home, file), readFileSync(publicData("transcripts", name, file)))
      await orlop(["trace", "materialize"])
      const { sessions, total } = await orlop(["trace", "list", "--sort", "cost"])
      expect(total).toBeGreaterThan(60)
      expect(await tab.visit("./")).toContain(`Sessions\n${total}\n`)
      for (const agent of ["claude-code", "codex"]) {
        const { session_id, steps } = sessions.find((each) => each.agent === agent)
        expect(await tab.visit(`session?id=${session_id}&at=${steps}&calls=open`)).not.toContain("could not be loaded")
        expect(await tab.text("article[aria-current=true]")).toContain(`#${steps}`)
      }
    })

    it("shows a beads export", async () => {
      await orlop(["task", "import", publicData("beads/issues.jsonl"), ...project])
      const { tasks, total } = await orlop(["task", "ready", ...project])
      await tab.visit("tasks?project=public")
      expect(await tab.text("section[aria-label=Ready] .count")).toBe(String(total))
      expect(await tab.card("Ready")).toContain(tasks[0].title)
      await click("Dependencies")
      expect(await tab.page.locator(".canvas").getAttribute("aria-label")).toMatch(/^How \d\d tasks/)
      await click("List")
      expect(await search("raycast scaffold")).toContain("Extension scaffold")
    })

    it("finds a bug report", async () => {
      const reports = readFileSync(publicData("retrieval/gitbugs/corpus.jsonl"), "utf8")
        .trim()
        .split("\n")
        .slice(0, 300)
        .map(JSON.parse)
      await load(
        "bugs.ndjson",
        reports.map(({ id, text }) => ({
          op: "assert_claim",
          subject: `bug_pattern:${id}`,
          predicate: "REPRODUCES",
          object: "service:hadoop",
          description: text,
        })),
        "public",
      )
      await tab.visit("memory?project=public")
      await search("wasb double close")
      expect(await tab.text("aside [data-row]")).toBe("Improve wasb and abfs resilience on double close() calls")
    })
  })
})
