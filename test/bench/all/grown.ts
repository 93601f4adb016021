// The scene of the tests of faults, grown to a usual size or to some times that.
import { execFileSync } from "node:child_process"
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { makeMachine } from "../../faults/machine.ts"
import { setScene } from "../../faults/scene.ts"
import { publicData } from "../../support/data.ts"
import { asBead, claims, jsonLines, sessionId, tasks, transcript } from "../workloads.mjs"
import { undoable } from "./undo.ts"

export const USUAL = { tasks: 1000, claims: 2000, commits: 100, megabytes: 18, tinySessions: 2000, steps: 2000 }
/** The samples' own session, which is made the long one. */
const SESSION = "5f066051-0d37-4c5f-ad4b-490b84b1ef7a"
const SCENE_TASKS = 3
const DAY_MS = 86_400_000

const range = (length: number) => Array.from({ length }, (_, at) => at)

/** A real project's history, moved to the scene's repository and to the last weeks, then copied under new ids. */
const addHistory = ({ shell, folder, cwd, env }, megabytes: number) => {
  shell('mkdir real; tar xf "$1" --strip-components=2 -C real', publicData("history/cc-backend.tar.xz"))
  const projects = join(folder, "../real/projects")
  const files = readdirSync(projects, { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => ({ path: join(projects, name), text: readFileSync(join(projects, name), "utf8") }))
  const DATE = /(?<="timestamp": ?")[\d-]{10}/g
  const last = Math.max(...new Set(files.flatMap(({ text }) => text.match(DATE)?.map(Date.parse) ?? [])))
  const moved = (date: string) => new Date(Date.parse(date) + Date.now() - last - DAY_MS).toISOString().slice(0, 10)
  for (const { path, text } of files)
    writeFileSync(path, text.replace(DATE, moved).replaceAll(/"cwd": ?"([^"]+)"/.exec(text)?.[1] ?? cwd, cwd))
  shell(
    '"$1" "$2" real grown --mb "$3"; mv grown/projects/* "$4/projects"; rm -r real grown',
    process.execPath,
    publicData("../tools/scale-transcripts.mjs"),
    String(megabytes),
    env.CLAUDE_CONFIG_DIR,
  )
}

const addSessions = ({ cwd, env }, { tinySessions, steps }) => {
  const [tiny, own] = ["tiny", "-srv-bookshop"].map((name) => join(env.CLAUDE_CONFIG_DIR, "projects", name))
  mkdirSync(tiny)
  for (const at of range(tinySessions)) {
    const id = sessionId(at)
    writeFileSync(join(tiny, `${id}.jsonl`), transcript(id, cwd, 2, Date.now() - DAY_MS - at * 60_000))
  }
  writeFileSync(join(own, `${SESSION}.jsonl`), transcript(SESSION, cwd, steps, Date.now() - DAY_MS), { flag: "a" })
}

const addCommits = ({ cwd, env }, count: number) => {
  const commit = (at: number) =>
    `commit refs/heads/main
committer dev <dev@example.com> ${Math.floor(Date.now() / 1000) - count + at} +0000
data <<END
Handle case ${at}
END
${at === 0 ? "from refs/heads/main^0\n" : ""}M 100644 inline src/m${at % (count / 5)}/index.ts
data <<END
export const handled = ${at}
END
`
  execFileSync("git", ["fast-import", "--quiet"], { cwd, env, input: range(count).map(commit).join("\n") })
  execFileSync("git", ["reset", "--quiet", "--hard"], { cwd, env })
}

/** Half are closed, and every tenth has a comment. */
const usedBead = (task) => ({
  ...asBead(task),
  status: task.number % 6 < 3 ? "closed" : "open",
  labels: [`area-${task.number % 20}`],
  comments: task.number % 10 === 0 ? [{ author: "ada", text: "Have a look, @bo" }] : [],
})

/** `firsts` holds the runs that filled it. `undo` puts it back as it is now. */
export const grownScene = async (times: number) => {
  const size = Object.fromEntries(Object.entries(USUAL).map(([name, usual]) => [name, usual * times]))
  const machine = makeMachine({ isPlain: true })
  const ids = await setScene(machine)
  addCommits(machine, size.commits)
  addHistory(machine, size.megabytes)
  addSessions(machine, size)
  machine.write("../beads.jsonl", jsonLines(tasks(size.tasks).slice(SCENE_TASKS).map(usedBead)))
  machine.write("../claims.jsonl", jsonLines(claims(size.claims)))
  const planned = tasks(size.tasks / 20).map(({ number, title, after }) => ({
    key: `step-${number}`,
    title,
    after: after ? [`step-${after}`] : [],
  }))
  machine.write("plan.yaml", { plan: "pay", tasks: planned })
  const firsts = new Map()
  for (const line of [
    "task import ../beads.jsonl",
    "graph bulk apply --file ../claims.jsonl",
    "trace materialize",
    "trace search database --mode lexical",
    "learn",
    "digest",
  ]) {
    const outcome = await machine.run(line)
    if (outcome.exit !== 0) throw new Error(`${line} exited ${outcome.exit}: ${outcome.stderr}`)
    firsts.set(line.replace(/ (\.\.|--|database).*/, ""), outcome)
  }
  return { machine, ids, firsts, undo: undoable(machine.folder, join(machine.env.CLAUDE_CONFIG_DIR, "projects")) }
}
