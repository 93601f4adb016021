import * as Effect from "effect/Effect"
import { CallerIsAgent, command, Feedback, type Problem } from "../../contract/mod.ts"
import {
  counted,
  loadRedact,
  Machine,
  oneLine,
  type Program,
  parseDuration,
  REDACTED,
  Shell,
  standsFor,
  stripControls,
} from "../../platform/mod.ts"
import { callerRepository, Settings } from "../../project/mod.ts"
import { isSandboxed } from "../../store/mod.ts"
import { type VerifyOrder, VerifyRedacted, VerifyRequired, VerifyUntrusted, WorkspaceMissing } from "../errors.ts"
import type { Acting } from "../rules/acting.ts"
import { OUTPUT_KEPT, type VerifyRun } from "../rules/verification.ts"
import { verifyTimeout } from "../settings.ts"
import { actingFor, type Request } from "../storage/transaction.ts"
import { withTested } from "./tested.ts"
import { isTrusted } from "./trust.ts"
import { locateWorkspace } from "./worktrees.ts"

const folderFor = Effect.fnUntraced(function* ({ task, workspace }: VerifyOrder, by: Acting) {
  if (workspace === null) return (yield* callerRepository)?.root ?? (yield* Machine).cwd
  const found = yield* locateWorkspace(workspace)
  if (found !== undefined) return found
  return yield* new WorkspaceMissing({
    message: `the commands of ${task} run in its workspace, which is not on this machine`,
    missing: [`workspace: ${workspace}`],
    hint: command`task workspace add ${task} ${by.as}`,
  })
})

/** An export leaves a command's secret out, and what remains would do something else. */
const requireWhole = ({ task, commands }: VerifyOrder, by: Acting) => {
  const [first, ...rest] = commands.filter(({ command }) => command.includes(REDACTED))
  return first
    ? new VerifyRedacted({
        message: `a verify command of ${task} has ${REDACTED} where a secret was, so nothing was run; give it again, best with the secret in a variable`,
        missing: [first, ...rest].map(({ index, command }) => `criterion ${index}: ${command}`),
        hint: command`task criteria edit ${task} ${first.index} --verify COMMAND -m ${"Restores the command"} ${by.as}`,
      })
    : Effect.void
}

const requireTrust = Effect.fnUntraced(function* (
  { project_id: project, task, actor, commands }: VerifyOrder,
  by: Acting,
) {
  // An agent's own commands may run inside its sandbox, where it could run them anyway. Outside they need trust.
  const ownActor = (yield* isSandboxed) ? actor : undefined
  const untrusted = yield* Effect.filter(
    commands.filter(({ author }) => author !== ownActor),
    ({ command }) => isTrusted({ project, command, actor: by.actor }),
    {
      negate: true,
    },
  )
  if (untrusted.length === 0) return
  const isAgent = yield* CallerIsAgent
  const why = `${task} has ${counted(untrusted.length, "verify command")} that no person has trusted on this machine, so nothing was run`
  return yield* new VerifyUntrusted({
    task,
    criteria: untrusted.map(({ index }) => index),
    message: isAgent ? `${why}; ask the person to read and trust what is listed, in their own terminal` : why,
    missing: untrusted.map(({ index, command, author }) => `criterion ${index}: ${command} (added by ${author})`),
    hint: isAgent
      ? command`task note ${task} ${`Waiting for a person to trust the verify commands of ${task}`} ${by.as}`
      : command`task criteria trust ${task} ${untrusted.map(({ index }) => index)} ${by.as}`,
  })
})

/** Runs one verify command, and gives the end of its output. An exit code of null means that it timed out. */
export const runVerify = Effect.fnUntraced(function* (
  place: Pick<Program, "cwd" | "env">,
  command: string,
  label: string,
) {
  const limit = yield* Effect.orDie(parseDuration(yield* (yield* Settings).get(verifyTimeout)))
  const redact = yield* loadRedact
  yield* (yield* Feedback).progress(`${label}: ${oneLine(redact(command))}`)
  const ran = yield* (yield* Shell).run({ ...place, command: ["sh", "-c", command], limit })
  // Cut last: half of a secret would no longer be recognised.
  return { exit_code: ran.exitCode, output: redact(stripControls(ran.output)).slice(-OUTPUT_KEPT) }
})

const runOne = Effect.fnUntraced(function* (cwd: string, { index, command }: VerifyOrder["commands"][number]) {
  const { env } = yield* Machine
  return { index, command, ...(yield* runVerify({ cwd, env }, command, `criterion ${index}`)) }
})

/**
 * Asks the store, which says what to run if all else is in order; runs that with no transaction open; and asks again
 * with the results, when the store checks everything anew.
 */
export const withVerification = <A, E extends Problem, R>(
  request: Request,
  send: (runs: ReadonlyArray<VerifyRun>) => Effect.Effect<A, E, R>,
  /** Commands that a person has just approved, which need no other trust. */
  approved: ReadonlyArray<string> = [],
  /** Where they run, if not in the task's workspace. */
  folder?: string,
) =>
  Effect.catchIf(
    send([]),
    (error) => error instanceof VerifyRequired,
    ({ detail: order }) =>
      Effect.gen(function* () {
        const by = yield* actingFor(request)
        yield* requireWhole(order, by)
        yield* requireTrust(
          {
            ...order,
            commands: order.commands.filter(({ command }) => !approved.some((shown) => standsFor(shown, command))),
          },
          by,
        )
        const cwd = folder ?? (yield* folderFor(order, by))
        return yield* send(
          yield* Effect.forEach(order.commands, (each) =>
            Effect.map(withTested(cwd, runOne(cwd, each)), ({ result, ...files }) => ({ ...result, ...files })),
          ),
        )
      }),
  )
