// What the explorer's tests, its benchmark and its screenshot share.
import { existsSync } from "node:fs"
import { setTimeout } from "node:timers/promises"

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

const exists = (pid) => {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A stopped daemon saves its code cache as it exits, and its home cannot be removed until it has. */
export const stopDaemon = async (answer) => {
  const { pid } = await answer("daemon", "status")
  await answer("daemon", "stop")
  for (let tries = 0; pid && exists(pid) && tries < 100; tries++) await setTimeout(50)
}
