// What a run may do next.
import { fingerprint } from "../../engine/mod.ts"
import { compact, dollars, sumOf } from "../../platform/mod.ts"
import type { TaskView } from "../../task/mod.ts"
import type { Halt, Plan, PlannedTask, Progress, Run, Spending } from "./records.ts"

/** Claims, notes and ticks leave it the same. */
export const versionOf = ({ title, body, criteria, after, parent }: TaskView): string =>
  fingerprint([title, body, criteria.map(({ text, verify }) => [text, verify]), after, parent]).slice(0, 12)

export const slotIdsOf = ({ id, seal, plan }: Run): ReadonlyArray<string> =>
  Array.from({ length: plan.parallel }, (_, at) => `${id}:${seal}:slot-${at + 1}`)

export const isUnderWay = (progress: Progress | undefined): boolean =>
  progress !== undefined && progress.step !== "ended"

/** The task that each slot has in hand, or is to take next. `ready` are those that the tracker would let it claim. */
export const deal = ({ plan, progress, halt }: Run, ready: ReadonlySet<string>): ReadonlyArray<string | undefined> => {
  const inHand = [...progress].filter(([, each]) => isUnderWay(each))
  const mayStart = halt === undefined && !inHand.some(([, { step }]) => step === "wait")
  // An agent may mark its own task done, which frees nothing until that has been judged.
  const next = plan.tasks.filter(
    ({ id, after }) =>
      mayStart && ready.has(id) && !progress.has(id) && !after.some((each) => isUnderWay(progress.get(each))),
  )
  return Array.from(
    { length: plan.parallel },
    (_, slot) => inHand.find(([, each]) => each.slot === slot)?.[0] ?? next.shift()?.id,
  )
}

export const totalOf = (spending: Iterable<Spending>): Pick<Spending, "usd" | "tokens" | "responses"> => {
  const all = [...spending]
  const sum = (name: "usd" | "tokens" | "responses") => sumOf(all, (each) => each[name])
  return { usd: sum("usd"), tokens: sum("tokens"), responses: sum("responses") }
}

/** Sums of prices are not exact. */
const CENT_FRACTION = 1e-9

export const limitReached = (
  { max_usd, max_tokens, deadline }: Plan,
  spending: Iterable<Spending>,
  now: number,
): Halt | undefined => {
  const { usd, tokens } = totalOf(spending)
  if (max_usd !== null && usd >= max_usd - CENT_FRACTION)
    return { why: "budget", reason: `the cap of ${dollars(max_usd)} was reached` }
  if (max_tokens !== null && tokens >= max_tokens)
    return { why: "budget", reason: `the cap of ${compact(max_tokens)} tokens was reached` }
  return now >= deadline ? { why: "deadline", reason: "the deadline came" } : undefined
}

/** So many tasks whose agents crashed before a first response say that the agent cannot run at all. */
const MOST_FALSE_STARTS = 3

export const cannotRun = ({ progress, spending }: Run): Halt | undefined => {
  const ended = [...progress.values()].filter(({ step, starts }) => step === "ended" && starts > 0)
  const hasCrashed = ({ outcome, ending }: Progress) => outcome === "failed" && !hasFinished(ending)
  return ended.length >= MOST_FALSE_STARTS && ended.every(hasCrashed) && totalOf(spending.values()).responses === 0
    ? { why: "interrupted", reason: "the agent keeps crashing before its first response; it may not be logged in" }
    : undefined
}

/** By the supervisor's words for how an agent ended. */
export const hasFinished = (ending: string | undefined): boolean => ending === "exited with status 0"

const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|testdata)\/|(?:^|\/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](?:test|spec)\.\w+$/

/** The files that say what a program does when a verify command calls it. */
const RECIPES: ReadonlyArray<readonly [program: RegExp, file: RegExp]> = [
  [
    /\b(?:npm|npx|pnpm|yarn|bun|vitest|jest|tsc|eslint|biome)\b/,
    /^(?:package\.json|\.npmrc|tsconfig.*\.json|biome\.jsonc?|.*\.config\.\w+)$/,
  ],
  [
    /\b(?:make|just|task|mise|rake)\b/,
    /^(?:(?:GNU)?makefile|justfile|Taskfile\.ya?ml|\.?mise\.toml|Rakefile|.*\.mk)$/i,
  ],
  [/\b(?:pytest|python3?|uv|tox|ruff|mypy)\b/, /^(?:pyproject\.toml|setup\.cfg|(?:tox|pytest|mypy)\.ini)$/],
  [/\b(?:cargo|mvnw?|gradlew?)\b/, /^(?:Cargo\.toml|pom\.xml|build\.gradle.*)$/],
]

const RUNS_A_FILE =
  /(?:^|[;&|(]|\b(?:(?:ba|z)?sh|node|tsx|bun|deno(?: run)?|python3?|ruby|perl|source)(?: -\S+)*) *["']?([\w./-]+)/g

/** Changes that could make a check pass without making the work right. */
export const flagsFor = (changed: ReadonlyArray<string>, checks: ReadonlyArray<string>): ReadonlyArray<string> => {
  const run = checks.flatMap((check) =>
    Array.from(check.matchAll(RUNS_A_FILE), ([, file = ""]) => file.replace(/^\.\//, "")),
  )
  const isRecipe = (file: string) =>
    RECIPES.some(
      ([program, name]) => name.test(file.replace(/.*\//, "")) && checks.some((check) => program.test(check)),
    )
  const named = (what: string, files: ReadonlyArray<string>) =>
    files.length === 0
      ? []
      : `changed ${what}: ${files.slice(0, 5).join(", ")}${files.length > 5 ? ` and ${files.length - 5} more` : ""}`
  const ofChecks = changed.filter((file) => run.includes(file) || isRecipe(file))
  return [
    named(
      "tests",
      changed.filter((file) => TEST_FILE.test(file) && !ofChecks.includes(file)),
    ),
    named("what a verify command runs", ofChecks),
  ].flat()
}

/** For a reader: each task after those that it waits for, and otherwise as it was. */
export const inWorkingOrder = (tasks: ReadonlyArray<PlannedTask>): ReadonlyArray<PlannedTask> => {
  const left = new Map(tasks.map((task) => [task.id, task]))
  const withEarlier = (id: string): ReadonlyArray<PlannedTask> => {
    const task = left.get(id)
    left.delete(id)
    return task ? [...task.after.flatMap(withEarlier), task] : []
  }
  return tasks.flatMap(({ id }) => withEarlier(id))
}

/** Names one start of an agent on a task, and the folder that holds its state and output. */
export const nameOfStart = ({ id, seal }: Run, task: string, start: number): string =>
  `${id}-${seal.slice(0, 6)}-${task.replace(/[^\w.-]/g, "_")}-${start}`
