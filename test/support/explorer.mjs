// What the explorer's tests, its benchmark and its screenshot share.
import { existsSync } from "node:fs"

const executablePath = process.env.ORLOP_TEST_CHROMIUM ?? "/usr/bin/chromium"

export const hasChromium = existsSync(executablePath)

if (!hasChromium && process.env.ORLOP_TEST_REQUIRE_CHROMIUM)
  throw new Error(`there is no Chromium at ${executablePath}`)

/** A browser that knows nothing of this machine but a scratch home, and reaches nothing but loopback. */
export const launch = async ({ HOME, PATH }) => {
  const { chromium } = await import("playwright-core")
  return chromium.launch({
    executablePath,
    env: { HOME, PATH },
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  })
}

/** Resolves once every panel has its answer and every graph is drawn, with the milliseconds since the page was asked for. */
export const settled = async (page) => {
  const time = await page.waitForFunction(
    () => document.querySelector("h1") && !document.querySelector("[aria-busy=true]") && performance.now(),
  )
  return time.jsonValue()
}
