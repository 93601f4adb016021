// How often `orlop why` answers, and how often rightly, on repositories replayed from the public histories.
// The sessions' folders do not exist, and every fifth transcript is withheld, so that its lines can only be got wrong.
import { mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { machine, node, orlop, race, report, run, shared } from "./harness.mjs"
import { replay, transcriptsIn } from "./why-history.mjs"

const FILES_PER_PROJECT = 40

const prepare = (name) => {
  const home = machine()
  run(home, ["tar", "xf", join(shared, `data/history/${name}.tar.xz`), "-C", home.folder])
  const folder = join(home.folder, name)
  const env = { ...home.env, CLAUDE_CONFIG_DIR: join(folder, "claude"), CODEX_HOME: join(folder, "codex") }
  const place = { ...home, env, cwd: join(home.folder, "repository") }
  const files = transcriptsIn(folder)
  const { stream, edits, paths } = replay(files)
  mkdirSync(place.cwd)
  run(place, ["git", "init", "-b", "main"])
  run(place, ["git", "fast-import"], stream)
  run(place, ["git", "reset", "--hard"])
  const withheld = files.filter((_, at) => at % 5 === 4)
  for (const file of withheld) rmSync(file)
  const isKept = (session) => !withheld.some((file) => file.includes(session))
  return { place, paths, isKept, edits: edits.filter(({ session }) => isKept(session)) }
}

const tally = () => ({ known: 0, found: 0, answers: 0, right: 0, byHand: 0, taken: 0 })
const totals = { why: tally(), text: tally() }
let last

for (const name of ["context-evaluator", "code-insights", "cc-backend", "agentv"]) {
  const { place, paths, isKept, edits } = prepare(name)
  const own = tally()
  for (const path of paths.filter((_, at) => at % Math.ceil(paths.length / FILES_PER_PROJECT) === 0)) {
    const blamed = run(place, ["git", "blame", "--line-porcelain", "--", path]).stdout
    const { sessions } = JSON.parse(run(place, orlop("why", path, "--limit", "1000", "--json")).stdout)
    for (const [at, [, author, text]] of [...blamed.matchAll(/^author-mail <(.*?)>$.*?^\t([^\n]*)/gms)].entries()) {
      if (text.trim() === "") continue
      const truth = author.split("+")
      const why = sessions.find(({ ranges }) => ranges.some(([from, to]) => from <= at + 1 && at < to))?.session_id
      const byText = edits.findLast((edit) => edit.path === path && (edit.whole ?? edit.after).includes(text.trim()))
      for (const [counts, answer] of [
        [own, why],
        [totals.why, why],
        [totals.text, byText?.session],
      ]) {
        const isKnown = author !== "person" && truth.some(isKept)
        if (author === "person") counts.byHand++
        if (isKnown) counts.known++
        if (answer === undefined) continue
        counts[author === "person" ? "taken" : "answers"]++
        if (isKnown) counts.found++
        if (truth.includes(answer)) counts.right++
      }
    }
    last = { place, path }
  }
  report(`${name}: lines answered`, (100 * own.found) / own.known, { unit: "%", note: `of ${own.known}` })
  report(`${name}: answers right`, (100 * own.right) / own.answers, { unit: "%" })
}

for (const [way, label] of [
  ["why", "why"],
  ["text", "the latest edit with the line's text"],
]) {
  const { known, found, answers, right, byHand, taken } = totals[way]
  const target = (atLeast) => ({ unit: "%", ...(way === "why" && { atLeast }) })
  report(`${label}: lines answered`, (100 * found) / known, { ...target(70), note: `of ${known}` })
  report(`${label}: answers right`, (100 * right) / answers, target(95))
  report(`${label}: others' lines claimed`, (100 * taken) / byHand, { unit: "%", note: `of ${byHand}` })
}

const { place, path } = last
const large = join(place.folder, "large")
const source = join(shared, "data/transcripts/claude")
run(place, node(join(shared, "tools/scale-transcripts.mjs"), source, large, "--mb", "500"))
run(place, ["cp", "-R", join(large, "projects"), place.env.CLAUDE_CONFIG_DIR])
rmSync(large, { recursive: true })
const query = orlop("trace", "query", "select * from tool_rank(3650)")
const targets = { "FILE:LINE": `${path}:1`, FILE: path, COMMIT: "HEAD" }
const [queryMs, ...times] = race(place, [query, ...Object.values(targets).map((target) => orlop("why", target))], 7)
for (const [at, label] of Object.keys(targets).entries())
  report(`why ${label}, 500 MB / trace query`, times[at] / queryMs, { atMost: 2, note: `${Math.round(times[at])} ms` })
