// Ten times the folders may take ten times as long, and a command in one of them no longer at all.
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { machine, median, orlop, report, run } from "./harness.mjs"

const [FEW, MANY] = [500, 5000]

/** Each has a commit of its own, and every other one a remote. One shell starts git faster than Node does. */
const MAKE_REPOSITORIES = `while read -r name remote; do
  git init --quiet --template= "$name" && git -C "$name" commit --quiet --allow-empty -m "Start $name" || exit 1
  [ -z "$remote" ] || printf '[remote "origin"]\\n\\turl = %s\\n' "$remote" >> "$name/.git/config"
done`

const writeSession = ({ env }, cwd, at) => {
  const common = { sessionId: `s${at}`, cwd, gitBranch: `work-${at}`, timestamp: new Date().toISOString() }
  const usage = { input_tokens: 10, output_tokens: 10 }
  const answer = { id: `m${at}`, model: "claude-sonnet-4-5", content: [{ type: "text", text: "Done." }], usage }
  const lines = [
    ["user", { content: "Add the date to the report." }],
    ["assistant", answer],
    ["user", { content: "Always write dates in ISO form." }],
  ].map(([type, message], step) => {
    const ids = { uuid: `${at}-${step}`, parentUuid: step === 0 ? null : `${at}-${step - 1}` }
    return `${JSON.stringify({ type, ...ids, ...common, message: { role: type, ...message } })}\n`
  })
  const folder = join(env.CLAUDE_CONFIG_DIR, "projects", cwd.replace(/\W/g, "-"))
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `s${at}.jsonl`), lines.join(""))
}

/** A session with a lesson in each folder. Of five folders, three are repositories, one is not, and one is gone. */
const history = (count) => {
  const place = machine()
  const code = join(place.folder, "code")
  mkdirSync(code)
  const repositories = []
  for (let at = 0; at < count; at++) {
    if (at % 5 < 3) repositories.push(`app${at} ${at % 2 ? `git@example.com:acme/app${at}.git` : ""}\n`)
    if (at % 5 === 3) mkdirSync(join(code, `app${at}`))
    writeSession(place, join(code, `app${at}`), at)
  }
  writeFileSync(
    join(place.env.HOME, ".gitconfig"),
    "[user]\nname = Dev\nemail = dev@example.com\n[maintenance]\nauto = false\n",
  )
  run({ ...place, cwd: code }, ["sh", "-c", MAKE_REPOSITORIES], repositories.join(""))
  return { ...place, cwd: join(code, "app0"), folders: count }
}

const places = [history(FEW), history(MANY)]

/** The two histories take turns, so that a busy moment slows them alike. */
const compare = (label, { atMost, rounds }, args, { input, check } = {}) => {
  const times = Array.from({ length: rounds }, (_, round) =>
    places.map((place) => {
      const { ms, stdout } = run(place, orlop(...args), input?.(place, round))
      if (check && !check(stdout, place)) throw new Error(`${label} answered ${stdout.slice(0, 300)}`)
      return ms
    }),
  )
  const [few, many] = places.map((_, at) => median(times.map((round) => round[at])))
  report(`${label}, 5,000 / 500 folders`, many / few, { atMost, note: `${many.toFixed(0)} ms / ${few.toFixed(0)} ms` })
}

const IN_STEP = { atMost: 12, rounds: 1 }
const LEVEL = { atMost: 1.25, rounds: 11 }

const hasEveryLesson = (stdout, { folders }) => JSON.parse(stdout).lessons.length === folders
const hasNoLesson = (stdout) => JSON.parse(stdout).lessons.length === 0
const sessionStart = ({ cwd }, round) =>
  JSON.stringify({ hook_event_name: "SessionStart", session_id: `${round}`, cwd })

compare("learn --all, first run", IN_STEP, ["learn", "--all", "--json"], { check: hasEveryLesson })
compare("learn --all, nothing new", IN_STEP, ["learn", "--all", "--json"], { check: hasNoLesson })
compare("learn list --all", IN_STEP, ["learn", "list", "--all", "--json"], { check: hasEveryLesson })
compare("digest --all", IN_STEP, ["digest", "--all"])
compare("trace usage --by project", IN_STEP, ["trace", "usage", "--by", "project"])
for (const place of places) run(place, orlop("task", "add", "Date the report"))
const namesTheTask = (stdout) => stdout.includes("Date the report")
compare("task ready", LEVEL, ["task", "ready"], { check: namesTheTask })
compare("prime", LEVEL, ["prime"], { check: namesTheTask })
compare("hook, a session's start", LEVEL, ["hook", "claude"], { input: sessionStart, check: namesTheTask })
compare("task add", LEVEL, ["task", "add", "Another"])
