import * as Either from "effect/Either"
import { command, type Problem } from "../../contract/mod.ts"
import { Claimed, ReasonRequired } from "../errors.ts"
import type { Change, Stamp } from "./event.ts"
import { isStale, type Task } from "./task.ts"

/** Who asks for something, and how hard. */
export interface Acting extends Stamp {
  /** False for the local user, who may act for anyone. */
  readonly named: boolean
  /** The name may stand for several agents. */
  readonly shared: boolean
  /** The caller's `--as`, for hints to repeat. */
  readonly as: ReadonlyArray<string>
  readonly force: boolean
  readonly reason: string | undefined
  /** The words after `orlop task` that the caller used. */
  readonly words: ReadonlyArray<string>
}

export type Decision<E = never> = Either.Either<ReadonlyArray<Change>, E>

export const noChange: Decision = Either.right([])

export const requireReason = (by: Acting, what: string, sample: string): Either.Either<string, ReasonRequired> =>
  Either.fromNullable(
    by.reason,
    () =>
      new ReasonRequired({
        message: `${what} needs a reason, which goes in the log`,
        missing: ["reason"],
        hint: command`task ${by.words} -m ${sample}`,
      }),
  )

export const claimedBy = (id: string, claim: NonNullable<Task["claim"]>, by: Acting, isElsewhere = false): Claimed =>
  new Claimed({
    task: id,
    holder: claim.actor,
    until: claim.expires_at,
    message: `${id} is claimed by ${claim.actor}${isElsewhere ? ", on another machine" : ""}`,
    missing: [`claim: ${claim.actor} holds ${id} until ${claim.expires_at}`],
    hint: command`task claim --next ${by.as}`,
  })

/** A claim that was made in another clone is another's, whatever its holder is called. */
export const heldByAnother = (task: Task, by: Acting, isElsewhere = false): Claimed | false =>
  by.named &&
  task.claim !== null &&
  (task.claim.actor !== by.actor || isElsewhere) &&
  !isStale(task, by.now) &&
  claimedBy(task.id, task.claim, by, isElsewhere)

/** The first refusal, listing what all of them miss, so that one attempt tells the caller everything. */
export const merged = <E extends Problem>(first: E, rest: ReadonlyArray<Problem>): E =>
  Object.assign(first, { missing: [first, ...rest].flatMap(({ missing = [] }) => missing) })

/** Makes the changes unless one of the refusals applies. Force sets them aside, and the log says which. */
export const unless = <const Checks extends ReadonlyArray<Problem | false>>(
  checks: Checks,
  by: Acting,
  changes: ReadonlyArray<Change>,
): Decision<Exclude<Checks[number], false> | ReasonRequired> => {
  const refusals = checks.filter((check): check is Exclude<Checks[number], false> & Problem => check !== false)
  const reasoned = changes.map((change) => ({ reason: by.reason, ...change }))
  const [first, ...rest] = refusals
  if (!by.force) return first ? Either.left(merged(first, rest)) : Either.right(reasoned)
  const overridden = refusals.flatMap(({ missing = [] }) => missing)
  return Either.map(requireReason(by, "--force", "why the rule does not apply"), () =>
    reasoned.map((change) => ({ ...change, overridden })),
  )
}
