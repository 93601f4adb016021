// Landing runs no command that nobody has read.

import * as Effect from "effect/Effect"
import { command, Feedback } from "../../contract/mod.ts"
import { counted, escapeControls, groupBy, loadRedact, REDACTED, stripControls, unique } from "../../platform/mod.ts"
import { VerifyRedacted, VerifyUntrusted } from "../errors.ts"
import type { GitProgram } from "../local/guarded-git.ts"
import { exactCommand } from "../operations/exact-commands.ts"
import { few } from "../text/task.ts"
import type { Surveyed } from "./steps.ts"
import { isTrustedToLand } from "./trust.ts"

/** A command, and the criteria that have it. */
export interface Check {
  readonly command: string
  readonly uses: ReadonlyArray<{ readonly task: string; readonly index: number }>
}

export const tasksOf = ({ uses }: Check): ReadonlyArray<string> => unique(uses.map(({ task }) => task))

/** The commands of some tasks, each once. */
export const checksOf = Effect.fnUntraced(function* (tasks: ReadonlyArray<Surveyed>) {
  const all = yield* Effect.forEach(
    tasks.flatMap(({ id, commands }) => commands.map((each) => ({ task: id, ...each }))),
    (each) => Effect.map(exactCommand(each.task, each), (text) => ({ ...each, command: text })),
  )
  const cut = all.find((each) => each.command.includes(REDACTED))
  if (cut)
    return yield* new VerifyRedacted({
      message: `nothing landed: a verify command of ${cut.task} has ${REDACTED} where a secret was; reopen the task and give it again`,
      missing: [`criterion ${cut.index}: ${cut.command}`],
      hint: command`task reopen ${cut.task} -m ${"Restores a command"}`,
    })
  return Array.from(
    groupBy(all, (each) => each.command),
    ([text, uses]): Check => ({ command: text, uses }),
  )
})

/** On one line, and with nothing in it that a terminal would hide. */
const legible = (text: string): string =>
  stripControls(text) === text && !text.includes("\n") ? text : escapeControls(JSON.stringify(text))

interface Asking {
  readonly project: string
  readonly actor: string
  /** The caller gave `--trust`. */
  readonly trustsAll: boolean
  /** What the person has agreed to during this landing. It is added to. */
  readonly agreed: Set<string>
  /** The command that lands the same tasks, trusting what was listed. */
  readonly trusting: string
}

/** Asks at a terminal about whatever is not trusted, and otherwise refuses. */
export const requireConsent = Effect.fnUntraced(function* (
  checks: ReadonlyArray<Check>,
  filters: ReadonlyArray<GitProgram>,
  { project, actor, trustsAll, agreed, trusting }: Asking,
) {
  if (trustsAll) return
  const untrusted = yield* Effect.filter(
    checks,
    (check) =>
      Effect.exists(check.uses, ({ task }) => isTrustedToLand({ project, task, command: check.command }, actor)),
    { negate: true },
  )
  const listed = [
    ...untrusted.map((check) => `${few(tasksOf(check))}: ${legible(check.command)}`),
    ...filters.map((filter) => `git's ${legible(filter.key)}: ${legible(filter.command)}`),
  ].filter((line) => !agreed.has(line))
  if (listed.length === 0) return
  const what = `${counted(listed.length, "command")} that no person has trusted on this machine`
  const question = `Landing would run ${what}:\n${listed.map((line) => `  ${line}\n`).join("")}Run with your permissions, this once?`
  // Questions and errors are redacted, so neither can show the whole of such a command.
  const redact = yield* loadRedact
  const hidden = untrusted.find((check) => redact(check.command) !== check.command)?.uses[0]
  if (!hidden && (yield* (yield* Feedback).confirm(question))) {
    for (const line of listed) agreed.add(line)
    return
  }
  const [first] = untrusted[0]?.uses ?? []
  return yield* new VerifyUntrusted({
    task: first?.task ?? "",
    criteria: untrusted.flatMap(({ uses }) => uses.flatMap(({ task, index }) => (task === first?.task ? index : []))),
    message: `nothing landed: it would run ${what}; read what is listed first`,
    missing: listed,
    hint: hidden ? command`task criteria trust ${hidden.task}` : trusting,
  })
})
