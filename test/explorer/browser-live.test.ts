// The page follows real processes, with nobody touching it.
import { mkdirSync, readdirSync, rmdirSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { root } from "../support/data.ts"
import { hasChromium, launch } from "../support/explorer.mjs"
import { makeRepository } from "../support/git.ts"
import { idleProcess, register } from "../support/live.ts"
import { append, claude, claudePath, jsonl, put } from "../trace/fixtures.ts"
import { openTab, openWindow, scratchMachine, soon } from "./support.ts"

const now = (records) => records.flat().map((record) => ({ ...record, timestamp: new Date().toISOString() }))

describe.skipIf(!hasChromium)("the explorer, left open", () => {
  const { env, folder, orlop } = scratchMachine()
  let browser: Awaited<ReturnType<typeof launch>>
  let tab: Awaited<ReturnType<typeof openTab>>
  let shop: string
  const inShop = (...argv) => orlop(argv, {}, shop)
  const newLink = async () => (await inShop("ui", "--no-open", "--port", "0")).url

  beforeAll(async () => {
    shop = makeRepository(join(folder, "shop"))
    const tasks = Array.from({ length: 18 }, (_, at) => ({ key: `t${at}`, title: `Chore ${at + 1}`, priority: 3 }))
    await inShop("task", "apply", put(join(folder, "plan.json"), JSON.stringify({ plan: "chores", tasks })))
    browser = await launch(env)
    tab = await openTab(browser, await newLink())
    tab.project = "shop"
  })
  afterAll(() => browser?.close())
  afterEach(() => expect(tab.faults.splice(0)).toEqual([]))

  it("opens the overview while nothing runs", async () => {
    expect([new URL(tab.page.url()).search, await tab.text("h1")]).toEqual(["?project=shop", "Overview"])
  })

  it("moves a card that a command claims, and keeps the scroll and the focus", async () => {
    await tab.visit("tasks")
    await tab.page.getByRole("link", { name: "Chore 12" }).focus()
    const top = await tab.scrolled()
    expect(top).toBeGreaterThan(0)
    await inShop("task", "claim", "shop-18", "--as", "builder")
    await soon(() => tab.card("In progress")).toMatch(/Chore 18\s+builder/)
    expect([await tab.scrolled(), await tab.focused()]).toEqual([top, "Chore 12"])
    await inShop("task", "claim", "shop-12", "--as", "painter")
    await soon(() => tab.card("In progress")).toContain("Chore 12")
    expect(await tab.focused()).toBe("Chore 12")
  })

  it("adds a transcript's steps, keeps what is unfolded, and follows onto the next page", async () => {
    const steps = (from: number, count: number) =>
      Array.from({ length: count }, (_, at) =>
        claude.run(`n${from + at}`, `echo ${from + at}`, `printed ${from + at}.`),
      ).flat()
    // Not even the agent's folder exists yet.
    const file = put(claudePath(env, "growing.jsonl"), [claude.user("Count upwards"), ...steps(1, 40)])
    await tab.visit("sessions")
    await tab.click("Count upwards")
    await tab.page.getByText("echo 20", { exact: true }).click()
    const top = await tab.scrolled()
    append(file, steps(41, 1))
    await soon(() => tab.text()).toContain("echo 41")
    expect(await tab.text()).toContain("printed 20.")
    expect([await tab.scrolled(), await tab.focused()]).toEqual([top, expect.stringContaining("echo 20")])

    await tab.click(/^Follow/)
    append(file, steps(42, 90))
    const last = tab.page.getByText("echo 131", { exact: true })
    await soon(() => last.evaluate((row) => row.getBoundingClientRect().bottom <= innerHeight)).toBe(true)
    await tab.page.mouse.wheel(0, -600)
    await tab.page.waitForURL(/page=2/)
  })

  it("opens Now while a session is live, with whoever waits first, and sees a process end", async () => {
    const [busy, asking] = [idleProcess({ folder }), idleProcess({ folder })]
    put(claudePath(env, "busy.jsonl"), now([claude.user("Speed the export up")]))
    put(
      claudePath(env, "asking.jsonl"),
      now([claude.user("Move the table"), claude.assistant("msg_ask", "Which one?")]),
    )
    register(env, "busy", busy.pid)
    register(env, "asking", asking.pid, { status: "idle" })
    await orlop(["trace", "materialize"])
    await tab.page.goto("about:blank")
    await tab.page.goto(await newLink())
    await tab.page.waitForURL(/\/ui\/now\?project=shop$/)
    expect(await tab.text()).toMatch(/Waiting for you.*Move the table.*Turn finished.*Working.*Speed the export up/s)
    await busy.kill()
    await soon(() => tab.text()).not.toContain("Working")
    // With none at work, the page no longer asks by itself for a long while.
    await asking.kill()
    await soon(() => tab.text()).toMatch(/Nothing is running.*Ended in the last hour/s)
  })

  it("follows a run against its cap, and its agent's transcript, then reports each task", async () => {
    const agents = { "stand-in": { command: [process.execPath, join(root, "test/run/stand-in.mjs")] } }
    await orlop(["config", "set", "engine.agents", JSON.stringify(agents)])
    // Each waits for the test to have seen it under way.
    const gate = (name: string) => `until [ -e ${join(folder, name)} ]; do sleep 0.1; done`
    const secret = `ghp_${"a1B2".repeat(9)}`
    const add = (title: string, script, ...more) =>
      inShop("task", "add", title, "--label", "night", "--body", `script: ${JSON.stringify([script])}`, ...more)
    put(join(folder, "totals"), `total = 4\ntoken = ${secret}\n`)
    await add("Fix the totals", { sh: `cp ${join(folder, "totals")} .`, responses: 2 }, "--verify", "grep total totals")
    await add(
      "Write the notes",
      { sh: `${gate("seen")}; echo notes > notes`, responses: 8, pause: 400 },
      "--after",
      "shop-19",
    )
    onTestFinished(() => void put(join(folder, "seen"), ""))
    await tab.visit("now")
    const running = inShop("run", "--agent", "stand-in", "--label", "night", "--max-usd", "5", "--yes")
      // Caught at once, since it may end before the page has shown its last step.
      .catch((error) => JSON.parse(error.stdout))
    await soon(() => tab.card("run-1")).toMatch(/under way.*1 of 2 ended.*\$0\.30 of \$5\.00/s)

    await tab.visit("sessions")
    put(join(folder, "seen"), "")
    const sessionOfNotes = () =>
      /write-the-notes\/(.+)\.jsonl/.exec(readdirSync(env.CLAUDE_CONFIG_DIR, { recursive: true }).join("\n"))?.[1]
    await soon(sessionOfNotes).toBeDefined()
    await tab.page.locator(`tr a[href*="${sessionOfNotes()}"]`).click()
    await soon(() => tab.page.locator("article").count()).toBe(8)
    expect(JSON.stringify(await running)).toContain("unverified")

    await tab.visit("now")
    await tab.click("Fix the totals")
    expect(await tab.text()).toMatch(
      /\$1\.50 of \$5\.00.*Fix the totals\s+\+2 −0\s+\$0\.30\s+verified.*grep total totals\s+exit 0/s,
    )
    expect(await tab.page.locator(".diff ins").allInnerTexts()).toEqual(["total = 4", "token = [redacted]"])
    expect(await tab.text()).toContain("orlop task land shop-19 --project shop")
  })

  it("says that its figures leave out a file that cannot be read, and drops a session that is forgotten", async () => {
    expect(await tab.visit("sessions")).toContain("Count upwards")
    mkdirSync(claudePath(env, "folder.jsonl"))
    await orlop(["trace", "forget", "growing", "--force", "-m", "done with"])
    await soon(() => tab.text()).toContain("leave out 1 file")
    await soon(() => tab.text()).not.toContain("Count upwards")
    rmdirSync(claudePath(env, "folder.jsonl"))
  })

  it("shows a lost connection over what it had, and catches up when it is back", async () => {
    await tab.visit("tasks/list")
    await tab.page.route(/\/ui\/news|\/v1\//, (route) => route.abort())
    await inShop("task", "add", "Added in the dark")
    await soon(() => tab.page.getByRole("status").innerText()).toContain("The connection is lost")
    expect(await tab.text()).toContain("Chore 18")
    await tab.page.unrouteAll()
    await soon(() => tab.text()).toContain("Added in the dark")
    expect(await tab.page.getByRole("status").innerText()).toBe("")
  })

  it("after the daemon restarts, one new link mends every tab and leads to the view that needed it", async () => {
    await tab.visit("tasks/list?q=dark")
    await orlop(["daemon", "restart"])
    await soon(() => tab.page.getByRole("status").innerText()).toMatch(/sign-in has ended.*orlop ui/s)
    await inShop("task", "add", "Still in the dark")
    const other = await tab.page.context().newPage()
    await other.goto(await newLink())
    await other.waitForURL(/\/ui\/tasks\/list\?q=dark&project=shop$/)
    await other.close()
    await soon(() => tab.text()).toContain("Still in the dark")
  })

  it("asks nothing while it is hidden, and catches up on a real return to the window", async () => {
    const window = await openWindow(browser, (await newLink()).replace("/ui/", "/ui/tasks/list"))
    const shown = () => window.evaluate("document.body?.innerText ?? ''")
    await soon(shown).toContain("Still in the dark")
    await window.setState("minimized")
    await soon(() => window.evaluate("document.hidden")).toBe(true)
    await window.evaluate("const own = fetch; globalThis.asked = 0; fetch = (...args) => (asked++, own(...args))")
    await tab.visit("tasks/list")
    await inShop("task", "add", "Added behind its back")
    // By now a window in view has heard of it.
    await soon(() => tab.text()).toContain("Added behind its back")
    expect(await window.evaluate("asked")).toBe(0)
    await window.setState("normal")
    await soon(shown).toContain("Added behind its back")
    await window.close()
  })

  describe("on a new home with a large history", () => {
    const cold = scratchMachine()

    it("shows progress, and then no figure but the whole", async () => {
      // Some 150 MB, which are read in many batches.
      const output = "a line of output\n".repeat(3000)
      // Made once, since the fixtures' clock goes round after some thousands of records, and other tests rely on it.
      const usage = { input_tokens: 0, output_tokens: 10_000 }
      const step = jsonl([
        claude.assistant("msg_STEP", [claude.use("toolu_STEP", "Bash")], usage, { uuid: "call-STEP" }),
        claude.result("toolu_STEP", output, false, { uuid: "result-STEP" }),
      ])
      for (let session = 0; session < 100; session++) {
        const steps = Array.from({ length: 28 }, (_, at) => step.replaceAll("STEP", `${session}_${at}`))
        put(claudePath(cold.env, `session-${session}.jsonl`), steps.join(""))
      }
      // The browser is ready first, so that it follows the link as soon as there is one.
      const page = await browser.newPage({ locale: "en-US" })
      onTestFinished(() => page.close())
      page.setDefaultTimeout(100_000)
      await page.addInitScript(() => {
        globalThis.seen = new Set()
        new MutationObserver(() => {
          for (const { textContent } of document.querySelectorAll(
            ".banner strong, .stat:first-child strong, .empty strong",
          ))
            globalThis.seen.add(textContent.replace(/^Reading transcripts: .*/, "Reading"))
        }).observe(document, { childList: true, subtree: true, characterData: true })
      })
      await page.goto((await cold.orlop(["ui", "--no-open", "--port", "0"])).url)
      await page.locator(".stat").first().waitFor()
      const seen = await page.evaluate(() => [...globalThis.seen])
      expect(seen).toContain("Reading")
      expect(seen.filter((text) => /\$|No session/.test(text))).toEqual(["$420.00"])
    })
  })
})
