// Landing runs no command that nobody has read.

import * as Effect from "effect/Effect"
import { command, Feedback } from "../../contract/mod.ts"
import { counted, type GitProgram, loadRedact, visible } from "../../platform/mod.ts"
import { VerifyUntrusted } from "../errors.ts"
import { few } from "../text/task.ts"
import { type Check, criteriaOf, tasksOf } from "./checks.ts"
import { isTrustedToLand } from "./trust.ts"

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
    ...untrusted.map((check) => `${few(tasksOf(check))}: ${visible(check.command)}`),
    ...filters.map((filter) => `git's ${visible(filter.key)}: ${visible(filter.command)}`),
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
    criteria: criteriaOf(first?.task, untrusted),
    message: `nothing landed: it would run ${what}; read what is listed first`,
    missing: listed,
    hint: hidden ? command`task criteria trust ${hidden.task}` : trusting,
  })
})
