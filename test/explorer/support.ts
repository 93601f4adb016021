import { execFile } from "node:child_process"
import { mkdirSync, realpathSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll } from "vitest"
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
export const openTab = async (browser, link: string) => {
  const { origin } = new URL(link)
  const context = await browser.newContext({
    locale: "en-US",
    timezoneId: "UTC",
    permissions: ["clipboard-read", "clipboard-write"],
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
  /** As the forward button would, which costs far less than loading the page. */
  const visit = async (path: string) => {
    await page.evaluate(
      (url) => {
        history.pushState(null, "", url)
        dispatchEvent(new PopStateEvent("popstate"))
      },
      new URL(path, `${origin}/ui/`).href,
    )
    return text()
  }
  await page.goto(link)
  await settled(page)
  return { page, faults, text, visit, card: (name: string) => text(`section[aria-label="${name}"]`) }
}
