// What people come to ask, and keeping their place while they look.
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { root } from "../support/data.ts"
import { hasChromium, launch } from "../support/explorer.mjs"
import { git, makeRepository } from "../support/git.ts"
import { claude, claudePath, put } from "../trace/fixtures.ts"
import { openTab, scratchMachine, soon } from "./support.ts"

const when = (timestamp: string, records, fields = {}) =>
  records.flat().map((record) => ({ ...record, timestamp, ...fields }))
const costing = (id: string, usd: number) =>
  claude.assistant(id, "Spent.", { input_tokens: 0, output_tokens: (usd / 15) * 1e6 })

/** At 03:00 UTC, which in Los Angeles is the evening before. */
const night = (day: number) => `2026-03-${String(day + 1).padStart(2, "0")}T03:00:00.000Z`

const MARKDOWN = [
  "## The plan",
  "It is **bold**, see [the docs](https://example.com/docs) and ![a chart](https://example.com/chart.png).",
  "<b class=planted>raw</b>",
  "| Name | Size |\n|---|---|\n| cart | 4 |",
  "```ts\nconst total = 4 < 5\n```",
].join("\n\n")

/** Its context grows by two outputs, is written again after a pause, and is then compacted. */
const profiled = () => {
  const turn = (n: number, minute: number, [read, written]: Array<number>, command?: string, lines = 0) =>
    when(`2026-04-02T18:${String(minute).padStart(2, "0")}:00.000Z`, [
      claude.assistant(`msg_p${n}`, command ? [claude.use(`toolu_p${n}`, "Bash", { command })] : MARKDOWN, {
        ...{ input_tokens: 0, cache_read_input_tokens: read, cache_creation_input_tokens: written },
      }),
      ...(command ? [claude.result(`toolu_p${n}`, "a line of output\n".repeat(lines))] : []),
    ])
  return [
    ...when("2026-04-02T18:00:00.000Z", [claude.user("Review the **branch**")]),
    ...turn(1, 1, [0, 20_000], "git diff small", 400),
    ...turn(2, 2, [20_000, 2000], "git diff large", 20_000),
    ...turn(3, 3, [22_000, 100_000], "ls", 1),
    ...turn(4, 40, [0, 122_100], "pwd", 1),
    ...when("2026-04-02T18:41:00.000Z", [claude.user("The summary", { isCompactSummary: true })]),
    ...turn(5, 42, [20_000, 1000]),
  ]
}

describe.skipIf(!hasChromium)("the explorer's views, from Los Angeles", () => {
  const { env, folder, orlop } = scratchMachine()
  let browser: Awaited<ReturnType<typeof launch>>
  let tab: Awaited<ReturnType<typeof openTab>>
  let shop: string
  const inShop = (...argv) => orlop(argv, {}, shop)
  const session = (name: string, records) => put(claudePath(env, `${name}.jsonl`), records.flat())
  const isInView = (selector: string) =>
    tab.page
      .locator(selector)
      .first()
      .evaluate((element) => {
        const { top, bottom, right } = element.getBoundingClientRect()
        return top >= 0 && bottom > top && bottom <= innerHeight && right <= innerWidth
      })

  beforeAll(async () => {
    shop = makeRepository(join(folder, "shop"))
    session("steady", [
      when(night(1), [claude.user("Two dollars a day")]),
      ...Array.from({ length: 11 }, (_, at) => when(night(at + 1), [costing(`msg_s${at}`, 2)])),
    ])
    session("burst", when(night(11), [claude.user("Fifteen at once"), costing("msg_burst", 15)]))
    session("profiled", profiled())
    const log = `${"a passing test\n".repeat(300)}ModuleNotFoundError: No module named 'cart'\n${"the rest\n".repeat(300)}`
    session("long", [
      claude.user("Tidy the zeppelin"),
      ...Array.from({ length: 130 }, (_, at) => claude.run(`l${at}`, `step ${at}`, at === 60 ? log : "ok")),
      claude.assistant("msg_unpriced", "Done", {}, { model: "a-model-with-no-price" }),
    ])
    session("unpriced", [
      claude.user("Use the unknown model"),
      claude.assistant("msg_u", "Done", {}, { model: "a-model-with-no-price" }),
    ])
    for (const [at, tool] of ["bun", "bun", "bun", "cargo", "deno"].entries())
      session(
        `failing-${at}`,
        when(
          `2026-01-0${at + 1}T20:00:00.000Z`,
          [
            claude.user(`Run the tests, attempt ${at + 1}`),
            claude.run(`f${at}`, `rtk ${tool} test`, `error: unrecognized subcommand '${tool}'`, true),
            claude.run(`w${at}`, `${tool} test`, "all pass"),
          ],
          { cwd: shop },
        ),
      )
    for (let at = 0; at < 30; at++)
      session(`filler-${at}`, [claude.user(`Filler ${at}`), claude.assistant(`msg_filler${at}`, "Yes")])
    const task = (key: string, more = {}) => ({ key, title: `Task ${key}`, ...more })
    const blockers = ["a", "b", "c", "d", "e"]
    const tasks = [
      ...blockers.map((key, at) => task(key, { after: blockers.slice(Math.max(0, at - 1), at), priority: 4 })),
      task("epic"),
      task("goal", { after: blockers, parent: "epic", criteria: [{ text: "It works", verify: "npm test" }] }),
      ...Array.from({ length: 40 }, (_, at) => task(`sibling${at}`, { parent: "epic", priority: 0 })),
    ]
    await inShop("task", "apply", put(join(folder, "plan.json"), JSON.stringify({ plan: "work", tasks })))
    await inShop("learn")
    browser = await launch(env)
    const { url } = await orlop(["ui", "--no-open", "--port", "0"], {}, makeRepository(join(folder, "stranger")))
    tab = await openTab(browser, url, { timezoneId: "America/Los_Angeles" })
    tab.project = "shop"
  })
  afterAll(() => browser?.close())
  afterEach(() => expect(tab.faults.splice(0)).toEqual([]))

  it("shows no other project's things in a repository that has none", async () => {
    expect(await tab.press("5")).toContain("No project is chosen")
    expect(await tab.text()).not.toMatch(/Task goal|--project/)
    await orlop(["project", "create", "depot", "--use"])
    await soon(() => tab.text()).toMatch(/No project is chosen.*depot/s)
    expect(await tab.click("shop")).toContain("Task goal")
    expect(new URL(tab.page.url()).search).toBe("?project=shop")
  })

  it("leads from a bar to that day's costs, which add up to it, by the mouse or the keys", async () => {
    await tab.visit("./?from=2026-03-01&until=2026-03-31")
    const chart = tab.page.getByRole("slider", { name: "Spend by day" })
    await chart.press("End")
    expect(await chart.getAttribute("aria-valuetext")).toContain("Mar 11, 2026: $17.00")
    expect(await tab.press("Enter")).toMatch(
      /2 sessions · \$17\.00.*Fifteen at once.*\$15\.00.*Two dollars a day.*\$2\.00\s+of \$22\.00/s,
    )
    await tab.back()
    await chart.locator(".u-over").click({ position: { x: 10, y: 100 } })
    expect(await tab.text()).toMatch(/Mar 1, 2026 ×.*1 session · \$2\.00/s)
  })

  it("leads from the bar of a month that the period cuts to no more than that bar", async () => {
    await tab.visit("./?from=2026-03-03&until=2026-03-05&by=month")
    const chart = tab.page.getByRole("slider", { name: "Spend by month" })
    await chart.press("End")
    expect(await chart.getAttribute("aria-valuetext")).toContain("March 2026: $6.00")
    expect(await tab.press("Enter")).toContain("1 session · $6.00")
  })

  it("drills from a month to one tool call, with figures that the command line gives", async () => {
    await tab.visit("spend")
    await tab.page.getByRole("slider", { name: "Spend by month" }).press("End")
    await tab.press("Enter")
    const { total_usd, parts, findings } = await orlop(["trace", "profile", "--since", "2026-04-01"])
    expect(await tab.card("Where it went")).toContain(`$${total_usd.toFixed(2)} in 1 session`)
    expect(await tab.card("What would have cost less")).toContain(findings[0].evidence)
    const usd = parts.find(({ key }) => key === "command: git diff").usd
    await tab.page.locator(".tile", { hasText: "git diff" }).click()
    expect(await tab.text(".ranking")).toContain(`$${usd.toFixed(2)}`)
    await tab.click(/^Review the/)
    const calls = await tab.text(".ranking")
    expect(calls).toMatch(/#3 Bash git diff large.*#2 Bash git diff small/s)
    const costs = Array.from(calls.matchAll(/\$([\d.]+)/g), ([, each]) => Number(each))
    expect(costs[0] + costs[1]).toBeCloseTo(usd, 1)
    await tab.click(/git diff large/)
    expect(await tab.text("article[aria-current=true]")).toContain("git diff large")
  })

  it("shows a session's context with its rewrites and compactions, and ranks its steps", async () => {
    await tab.visit("session?id=profiled")
    expect(await tab.card("Step by step")).toMatch(/1 cache rewrite, \$0\.42.*1 compaction/s)
    expect(await tab.card("Costliest steps")).toMatch(/#5\s+Bash pwd\s+rewrite\s+\$0\.46\s+#4\s+Bash ls/)
    const chart = tab.page.getByRole("slider", { name: /^Tokens in the context/ })
    for (const key of ["End", "ArrowLeft"]) await chart.press(key)
    expect(await chart.getAttribute("aria-valuetext")).toMatch(/^Step 5 · 122\.1K tokens.*idle past/)
    await tab.press("Enter")
    expect(await tab.text("article[aria-current=true]")).toMatch(/Apr 2, 11:40\sAM.*Cache rewrite/s)
  })

  it("shows an agent's Markdown with highlighted code, and no HTML, picture or link of its own", async () => {
    await tab.visit("session?id=profiled")
    const texts = (selector: string) => tab.page.locator(`.markdown ${selector}`).allInnerTexts()
    expect(await texts(":is(h4, strong, td, .hljs-keyword)")).toEqual(["The plan", "bold", "cart", "4", "const"])
    expect(await texts(":is(a, img, .planted)")).toEqual([])
    expect(await tab.text(".markdown")).toMatch(
      /the docs \(https:\/\/example\.com\/docs\).*<b class=planted>raw<\/b>.*4 < 5/s,
    )
    expect(await tab.text("article.user")).toContain("Review the **branch**")
  })

  it("shows a cost that is not known as unknown", async () => {
    await tab.visit("sessions")
    expect(await tab.page.getByRole("row", { name: /Use the unknown model/ }).innerText()).toMatch(/\sunknown\s[^$]*$/)
    expect(await tab.click("Use the unknown model")).toMatch(/Cost\s+unknown.*cost unknown/s)
    expect(await tab.text()).not.toContain("$0")
  })

  it("finds a word by its start and a session by its title, and opens a hit in view and marked", async () => {
    await tab.visit("sessions")
    expect(await tab.search("ModuleNotFound")).toMatch(
      /Tidy the zeppelin.*ModuleNotFoundError.*app · Bash result · step 62/s,
    )
    await tab.click("Tidy the zeppelin")
    expect(await tab.text("article[aria-current=true] mark")).toBe("ModuleNotFoundError")
    expect(await isInView("mark")).toBe(true)
    await tab.press("j", "j")
    expect(await tab.focused()).toContain("step 61")
    expect(await tab.visit("sessions?q=zeppel")).toMatch(/Tidy the zeppelin.*its title/s)
  })

  it("keeps the focus on the last page, and has a session's cards before its steps", async () => {
    await tab.visit("session?id=long")
    await tab.page.getByRole("link", { name: "Later" }).last().press("Enter")
    expect(await tab.text()).toContain("Page 2 of 2")
    expect(await tab.focused()).toContain("Later")
    const stops = await tab.page.locator("main :is(a, button, summary)").allInnerTexts()
    expect(stops.indexOf("Where its money went")).toBeLessThan(5)
  })

  it("gives a failure's every place, its cost and its lesson, and follows the lesson's state", async () => {
    await tab.visit("./")
    expect(await tab.click(/subcommand 'bun'/)).toMatch(/Times\s+3.*Sessions\s+3.*Cost\s+<\$0\.001/s)
    expect((await tab.card("Every place")).match(/attempt \d/g)).toEqual(["attempt 3", "attempt 2", "attempt 1"])
    const lesson = await tab.card("Lesson")
    expect(lesson).toMatch(
      /waits for your review.*Use bun, not rtk bun.*told 2 times: 2 borne out.*rtk bun test.*borne out/s,
    )
    await orlop(/orlop (learn accept \w+ --project shop)/.exec(lesson)[1].split(" "))
    await soon(() => tab.card("Lesson")).toMatch(/^Lesson\s+accepted/)
  })

  it("gives the sessions and tasks that changed a file, whose name is never cut off", async () => {
    const path = `src/${"deeply/nested/".repeat(12)}totals.ts`
    const content = "export const total = (lines) => lines.reduce((sum, line) => sum + line.price, 0)\n"
    const { id } = await inShop("task", "add", "Add the totals up")
    await orlop(["task", "claim", id], { CLAUDE_CODE_SESSION_ID: "writer" }, shop)
    const write = claude.use("toolu_write", "Write", { file_path: put(join(shop, path), content), content })
    session(
      "writer",
      when(
        new Date().toISOString(),
        [
          claude.user("Write the sum of the lines"),
          claude.assistant("msg_write", [write]),
          claude.result("toolu_write", "ok"),
        ],
        { cwd: shop },
      ),
    )
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Totals")
    await tab.visit("session?id=writer&calls=open")
    const name = tab.page.locator(".path > :last-child")
    expect(await name.evaluate((each) => each.scrollWidth <= each.clientWidth && each.textContent)).toBe("totals.ts")
    expect(await tab.click(/^Who changed/)).toMatch(/1 of 1 traced.*Write the sum of the lines\s+wrote 1 line/s)
    await soon(() => tab.card("Tasks")).toContain("Add the totals up")
  })

  it("comes back to the same filters, scroll, link and unfolded lesson", async () => {
    await tab.visit("./?agent=claude-code&until=2026-12-31")
    await tab.press("4")
    await tab.page.getByLabel("Order").selectOption("cost")
    const url = tab.page.url()
    expect(url).toMatch(/sessions\?project=shop&until=2026-12-31&agent=claude-code&sort=cost$/)
    await tab.text()
    const row = tab.page.getByRole("link", { name: "Filler 20" })
    await row.scrollIntoViewIfNeeded()
    const top = await tab.scrolled()
    expect(top).toBeGreaterThan(0)
    for (const goBack of [tab.back, () => tab.click("← Sessions")]) {
      await tab.click("Filler 20")
      await goBack()
      await soon(async () => [tab.page.url(), await tab.scrolled(), await tab.focused()]).toEqual([
        url,
        top,
        "Filler 20",
      ])
    }

    for (const view of ["./", "memory/inbox"]) {
      await tab.visit(view)
      await tab.page.locator("summary").last().click()
      const unfolded = await tab.text("details[open]")
      await tab.click(/^(A step of s|S)ession failing/)
      await tab.back()
      expect(await tab.page.locator("details[open]").allInnerTexts()).toEqual([unfolded])
    }
    await tab.page.getByLabel("Project", { exact: true }).selectOption("depot")
    expect(tab.page.url()).toMatch(/memory\/inbox\?project=depot$/)
  })

  it("draws a task's blockers first, by name, and tells a deferral, a lapsed claim and an unrun check apart", async () => {
    const { tasks } = await inShop("task", "list")
    const idOf = (key: string) => tasks.find(({ title }) => title === `Task ${key}`).id
    await inShop("task", "claim", idOf("sibling0"), "--as", "leaver", "--lease", "1s")
    await inShop("task", "edit", idOf("sibling1"), "--defer", "2099-01-01")
    expect(await tab.visit(`task?id=${idOf("goal")}`)).toContain("Not yet checked by npm test")
    await soon(() => tab.card("Details")).toMatch(/Waits for\s+Task a.*Task e/s)
    await tab.click("Dependency graph")
    const listed = await tab.page.locator("aside [data-row]").allInnerTexts()
    expect(listed.slice(0, 6).sort()).toEqual(["a", "b", "c", "d", "e", "goal"].map((key) => `Task ${key}`))
    const arrows = await tab.page
      .locator(".canvas")
      .evaluate((canvas, id) => canvas._cyreg.cy.getElementById(id).indegree(), idOf("goal"))
    expect(arrows).toBe(5)
    const stateOf = async (key: string) => {
      await tab.visit("tasks")
      await tab.visit(`tasks/list?q=${key}`)
      return tab.page
        .getByRole("row", { name: new RegExp(`Task ${key} `) })
        .locator(".badge")
        .innerText()
    }
    expect(await stateOf("sibling1")).toBe("deferred")
    await soon(() => stateOf("sibling0")).toBe("claim expired")
  })

  it("fits the board in a middling window, and starts a narrow one with the work in progress and a session's cost", async () => {
    await tab.visit("tasks")
    for (const width of [820, 1100, 1130]) {
      await tab.page.setViewportSize({ width, height: 740 })
      expect(await isInView("[aria-label=Done] h2"), `${width}`).toBe(true)
    }
    await tab.page.setViewportSize({ width: 390, height: 740 })
    expect(await isInView("[aria-label='In progress'] .task-card")).toBe(true)
    await tab.click(/Ready$/)
    expect(await isInView("[aria-label=Ready] .task-card")).toBe(true)
    await tab.visit("session?id=long&page=1")
    expect(await isInView(".stat")).toBe(true)
    await tab.page.setViewportSize({ width: 1280, height: 720 })
  })

  it("marks a stale claim, stops at each change, lists what ended, and follows a retraction and an erasure", async () => {
    const claim = (object: string, valid_from: string, more = {}) => ({
      ...{ op: "assert_claim", subject: "service:checkout", predicate: "DEPENDS_ON", object: `service:${object}` },
      ...{ valid_from, description: `It needs the ${object}`, ...more },
    })
    const claims = [
      claim("ledger", "2020-01-01T00:00:00Z"),
      claim("mailer", "2021-01-01T00:00:00Z", { valid_until: "2022-06-01T12:00:00Z" }),
      claim("gateway", new Date(Date.now() - 3_600_000).toISOString(), { confidence: 0.2 }),
    ]
    await inShop("graph", "bulk", "apply", "--file", put(join(folder, "claims.ndjson"), claims))
    const { edges } = await inShop("graph", "neighborhood", "service:gateway", "--depth", "1")
    expect(await tab.visit("memory/quality")).toContain("confidence 0.2")
    await inShop("graph", "retract", edges[0].claim_key, "-m", "it was replaced")
    await soon(() => tab.text()).not.toContain("confidence 0.2")

    expect(await tab.visit("memory?open=service:checkout")).toMatch(
      /Ended claims\s+It needs the gateway\s+ended\s+it was replaced/i,
    )
    await tab.page.getByRole("slider", { name: "As of" }).press("ArrowLeft")
    await tab.page.waitForURL(/as_of=/)
    expect(await tab.text("aside")).toContain("It needs the gateway")
    expect(await tab.text("aside")).not.toMatch(/Ended claims/i)

    await tab.visit("memory?open=service:ledger%0Aservice:checkout")
    await tab.page.getByRole("link", { name: "It needs the mailer" }).press("Enter")
    expect(await tab.card("Claim")).toMatch(/Stale: declared to end on 2022-06-01.*True until\s+Jun 1, 2022/s)
    expect(await tab.focused()).not.toBe("the body")
    await inShop("graph", "forget", "service:ledger", "-m", "it never was", "--force")
    await soon(() => tab.page.locator(".canvas").getAttribute("aria-label")).toBe("2 entities and 1 claim")
  })

  it("shows this project's proposals by their tasks, and a trail that goes on to the effect", async () => {
    const depot = makeRepository(join(folder, "crates"))
    const agent = { command: [process.execPath, join(root, "test/run/stand-in.mjs")] }
    await orlop(["config", "set", "engine.agents", JSON.stringify({ helper: agent })])
    await orlop(["task", "add", "Count the crates", "--label", "agent", "--body", "Only for the crates"], {}, depot)
    await orlop(["engine", "setup", "--workspace", "--agent", "helper", "--activate"], {}, depot)
    await orlop([
      ...["engine", "setup", "--plugin", "engine.reference-world", "--target", "engine.reference-world.warehouse"],
      ...["--entity", "warehouse:bin:reserve", "--capability", "warehouse.transfer-bin"],
      ...["--template", "warehouse.reserve-minimum", "--params", '{"minimum_count":4}', "--activate"],
    ])
    await orlop(["engine", "autonomy", "mode", "supervised"])
    const { proposals } = await orlop(["engine", "run", "--once"])
    await tab.visit("engine")
    expect(await tab.card("Waiting for your approval")).not.toContain("Count the crates")
    await tab.click("1 proposal in crates")
    await soon(() => tab.card("Waiting for your approval")).toMatch(/Project\s+crates\s+Task\s+Count the crates/)
    expect(await tab.card("Waiting for your approval")).not.toMatch(/task version|proj_/i)

    const { id, goal_id } = proposals.find(({ family }) => family === "warehouse.transfer-bin")
    await orlop(["engine", "autonomy", "proposals", "approve", id])
    await orlop(["engine", "run", "--once"])
    for (const about of [id, goal_id]) {
      await tab.visit(`engine?about=${about}`)
      expect(await tab.card("Audit trail"), about).toMatch(/receipt: succeeded.*authorized/s)
      expect(await tab.card("Audit trail"), about).not.toContain("Count the crates")
      const { events } = await orlop(["engine", "log", about])
      expect(events.map(({ type }) => type)).toContain("attempt_effect_reconciled")
    }
  })
})
