import { execFile } from "node:child_process"
import { mkdirSync, realpathSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll, expect } from "vitest"
import { bin } from "../support/binary.ts"
import { settled } from "../support/explorer.mjs"

/** A scratch machine that a suite shares. Its daemon is stopped, and it is removed, when the suite ends. */
export const scratchMachine = () => {
  const folder = join(realpathSync(tmpdir()), `orlop-ui-${crypto.randomUUID()}`)
  const env = { PATH: process.env.PATH, TZ: "UTC" }
  for (const name of ["HOME", "ORLOP_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]) env[name] = join(folder, name)
  const orlop = async (argv: Array<string>, more = {}, cwd = env.HOME) => {
    mkdirSync(env.HOME, { recursive: true, mode: 0o700 })
    const options = { cwd, env: { ...env, ...more }, maxBuffer: 2 ** 28 }
    return JSON.parse((await promisify(execFile)(process.execPath, [bin, "--json", ...argv], options)).stdout)
  }
  afterAll(async () => {
    await orlop(["daemon", "stop"])
    // The daemon may still be saving its code cache.
    await rm(folder, { recursive: true, force: true, maxRetries: 10 })
  })
  return { folder, env, orlop }
}

/** A tab that has followed a link, with all that went wrong in it and every other site that it asked for. */
export const openTab = async (browser, link: string, options = {}) => {
  const { origin } = new URL(link)
  const context = await browser.newContext({
    locale: "en-US",
    timezoneId: "UTC",
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  })
  const page = await context.newPage()
  page.setDefaultTimeout(60_000)
  const faults: Array<string> = []
  page.on("pageerror", (error) => faults.push(error.message))
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`))
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(`asked for ${request.url()}`))
  page.on("console", (message) => {
    if (/Content Security Policy|TrustedHTML/i.test(message.text())) faults.push(message.text())
  })
  const text = async (selector = "main") => {
    // A click is drawn by the next frame, and only then does the page say that it is busy.
    await page.evaluate(() => new Promise(requestAnimationFrame))
    await settled(page)
    return page.locator(selector).first().innerText()
  }
  /** As the forward button would, which costs far less than loading the page. It stays in `tab.project`. */
  const visit = async (path: string) => {
    const url = new URL(path, `${origin}/ui/`)
    if (tab.project && !url.searchParams.has("project")) url.searchParams.set("project", tab.project)
    await page.evaluate((href) => {
      history.pushState(null, "", href)
      dispatchEvent(new PopStateEvent("popstate"))
    }, url.href)
    return text()
  }
  const click = async (name: string | RegExp) => {
    await page.getByRole("main").getByRole("link", { name }).first().click()
    return text()
  }
  const press = async (...keys: Array<string>) => {
    for (const key of keys) await page.keyboard.press(key)
    return text()
  }
  const search = async (words: string) => {
    await page.keyboard.press("/")
    await page.keyboard.insertText(words)
    await page.waitForURL(/[?&]q=/)
    return text()
  }
  const back = async () => {
    await page.goBack()
    return text()
  }
  const card = (name: string) => text(`section[aria-label="${name}"]`)
  const focused = () =>
    page.evaluate(() => (document.activeElement === document.body ? "the body" : document.activeElement.textContent))
  const scrolled = () => page.evaluate(() => Math.round(scrollY))
  const tab = { page, project: undefined, faults, text, visit, click, press, search, back, card, focused, scrolled }
  await page.goto(link)
  await settled(page)
  return tab
}

/** For what a page shows by itself, some time after a change. */
export const soon = (look: () => unknown) => expect.poll(look, { timeout: 60_000, interval: 100 })

/** A window that can be minimized. Playwright keeps its own pages visible, so this is driven by Chromium's protocol. */
export const openWindow = async (browser, url: string) => {
  const devtools = await browser.newBrowserCDPSession()
  const { targetId } = await devtools.send("Target.createTarget", { url, newWindow: true })
  const { sessionId } = await devtools.send("Target.attachToTarget", { targetId, flatten: false })
  const { windowId } = await devtools.send("Browser.getWindowForTarget", { targetId })
  const answers: Array<(value: unknown) => void> = []
  devtools.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message)
    answers[id - 1]?.(result?.result?.value)
  })
  return {
    evaluate: (expression: string) =>
      new Promise((resolve, reject) => {
        const message = JSON.stringify({
          id: answers.push(resolve),
          method: "Runtime.evaluate",
          params: { expression },
        })
        devtools.send("Target.sendMessageToTarget", { sessionId, message }).catch(reject)
      }),
    setState: (windowState: string) => devtools.send("Browser.setWindowBounds", { windowId, bounds: { windowState } }),
    close: () => devtools.send("Target.closeTarget", { targetId }),
  }
}
