import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { machine, orlop, report, run } from "./harness.mjs"

const IDENTITY = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]

/** Milliseconds to land some tasks, in chains of ten. */
const timeToLand = (count) => {
  const home = machine()
  const place = { ...home, cwd: join(home.folder, "shop") }
  const git = (cwd, ...args) => run({ ...place, cwd }, ["git", ...IDENTITY, ...args])
  const task = (...args) => JSON.parse(run(place, orlop("task", ...args, "--json")).stdout)
  mkdirSync(place.cwd)
  git(place.cwd, "init", "-b", "main")
  git(place.cwd, "commit", "--allow-empty", "-m", "Start")
  const tasks = Array.from({ length: count }, (_, at) => ({
    key: `k${at}`,
    title: "Part",
    verify: `test -e ${at}.txt`,
    after: at % 10 === 0 ? [] : [`k${at - 1}`],
  }))
  run(place, orlop("task", "apply", "-", "--trust"), JSON.stringify({ plan: "parts", tasks }))
  for (const [at, { after }] of tasks.entries()) {
    const { id, workspace } = task(
      "workspace",
      "add",
      `shop-${at + 1}`,
      "--base",
      after[0] ? `shop-${at}-part` : "main",
    )
    writeFileSync(join(workspace, `${at}.txt`), `${at}\n`)
    git(workspace, "add", ".")
    git(workspace, "commit", "-m", "Part")
    task("done", id)
  }
  const { ms, stdout } = run(place, orlop("task", "land", "--all", "--json"))
  const landed = JSON.parse(stdout).tasks.filter(({ outcome, kept }) => outcome === "landed" && kept === null)
  if (landed.length !== count) throw new Error(`${landed.length} of ${count} tasks landed`)
  return ms
}

const [few, many] = [50, 200].map(timeToLand)
report("task land --all, 200 tasks / 50 tasks", many / few, {
  atMost: 6,
  note: `${(many / 1000).toFixed(1)} s / ${(few / 1000).toFixed(1)} s`,
})
