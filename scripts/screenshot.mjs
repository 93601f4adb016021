// Makes docs/images/explorer.png from examples/transcripts. It needs a build, and Chromium.
import { cpSync } from "node:fs"
import { join } from "node:path"
import { machine, orlop, root, run } from "../test/bench/harness.mjs"
import { launch, settled, stopDaemon } from "../test/support/explorer.mjs"

const place = machine()
const answer = (...words) => JSON.parse(run(place, orlop(...words, "--json")).stdout)

cpSync(join(root, "examples/transcripts/claude"), place.env.CLAUDE_CONFIG_DIR, { recursive: true })
cpSync(join(root, "examples/transcripts/codex"), place.env.CODEX_HOME, { recursive: true })
answer("learn", "--all")
answer("use", "bookshop")
answer(
  "learn",
  "accept",
  answer("learn", "list").lessons.find(({ signature }) => signature?.includes("ECONNREFUSED")).id,
)

const browser = await launch(place.env)
try {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 900 },
    deviceScaleFactor: 1.5,
    locale: "en-US",
  })
  await page.goto(answer("ui", "--no-open").url)
  await settled(page)
  await page.screenshot({ path: join(root, "docs/images/explorer.png"), fullPage: true })
} finally {
  await browser.close()
  await stopDaemon(answer)
}
