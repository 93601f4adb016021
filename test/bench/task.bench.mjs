import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, orlop, peer, race, report, run, runWithMemory } from "./harness.mjs"
import { asBead, jsonLines, tasks } from "./workloads.mjs"

const BACKLOG_VERSION = "1.52.0"

const withOrlop = (count) => {
  const place = machine()
  run(place, orlop("project", "create", "shop", "--use"))
  const { ms } = run(place, orlop("task", "import", "-"), jsonLines(tasks(count).map(asBead)))
  report(`task import, ${count} tasks`, ms / 1000, { unit: "s" })
  const { total } = JSON.parse(run(place, orlop("task", "ready", "--limit", "20", "--json")).stdout)
  if (total !== count - Math.floor(count / 3)) throw new Error(`${total} of ${count} tasks are ready`)
  return place
}

const commands = {
  "task ready --limit 20 --json": orlop("task", "ready", "--limit", "20", "--json"),
  "task add": orlop("task", "add", "One more"),
  "task claim --next": orlop("task", "claim", "--next"),
}

const measure = (count, atMost, megabytes) => {
  const place = withOrlop(count)
  const [floor, ...times] = race(place, [bareNode, ...Object.values(commands)])
  for (const [at, [name, command]] of Object.entries(commands).entries()) {
    const note = `${times[at].toFixed(0)} ms / ${floor.toFixed(0)} ms`
    report(`${name} / node -e 0, ${count} tasks`, times[at] / floor, { atMost, note })
    report("  peak memory", runWithMemory(place, command).megabytes, { unit: "MB", atMost: megabytes })
  }
  return times
}

const withBacklog = (count) => {
  const place = machine()
  const program = join(peer("backlog.md", BACKLOG_VERSION), `../backlog.md-${process.platform}-${process.arch}/backlog`)
  const backlog = (...args) => run(place, [program, ...args])
  run(place, ["git", "init", "--quiet"])
  backlog(
    "init",
    "shop",
    "--defaults",
    "--integration-mode",
    "none",
    "--check-branches",
    "false",
    "--include-remote",
    "false",
  )
  const folder = join(place.cwd, "backlog", "tasks")
  mkdirSync(folder, { recursive: true })
  for (const { number, title, body, after } of tasks(count)) {
    const fields = `id: TASK-${number}\ntitle: '${title}'\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01 00:00'\nlabels: []`
    const text = `---\n${fields}\ndependencies: [${after ? `TASK-${after}` : ""}]\n---\n\n## Description\n\n${body}\n`
    writeFileSync(join(folder, `task-${number} - Task-${number}.md`), text)
  }
  return backlog
}

const ours = measure(10_000, 3, 120)

// Its own binary, without the Node wrapper. It has no claim, so the nearest is to start a task that is named.
const backlog = withBacklog(10_000)
const theirs = {
  "task list --ready": () => backlog("task", "list", "--ready", "--limit", "20", "--json"),
  "task create": () => backlog("task", "create", "One more"),
  "task edit --status": (round) =>
    backlog("task", "edit", String(round * 3 + 1), "--status", "In Progress", "--assignee", "@ada"),
}
for (const [at, [name, once]] of Object.entries(theirs).entries()) {
  const ms = median([0, 1, 2].map((round) => once(round).ms))
  const note = `${ms.toFixed(0)} ms / ${ours[at].toFixed(0)} ms`
  report(`Backlog.md ${BACKLOG_VERSION} ${name} / Orlop, 10000 tasks`, ms / ours[at], { atLeast: 1, note })
}

measure(100_000, 3)
