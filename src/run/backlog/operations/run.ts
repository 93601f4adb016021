import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  ioFailed,
  NonBlank,
  operation,
  optional,
  repeated,
  timeField,
  toggle,
  wholeNumber,
  withDefault,
} from "../../../contract/mod.ts"
import { requireOwnStore } from "../../../engine/mod.ts"
import { RunReport } from "../../../loop/mod.ts"
import { binFile, HOUR_MS, isoTime, Machine, parseTime, Shell } from "../../../platform/mod.ts"
import { catchUp, currentProject, homePath, NotARepository } from "../../../project/mod.ts"
import { approvedPlan, type Wish } from "../approval.ts"
import { attend, holdAttendance } from "../attending.ts"
import { AgentMissing, AgentNotFound, ApprovalRequired, CannotRun, RunUnderWay } from "../errors.ts"
import { grantRun } from "../granting.ts"
import { latestOfCaller } from "../latest.ts"
import { LONGEST_RUN_MS } from "../manifest.ts"
import { agentNamed } from "../planning.ts"
import type { Run } from "../records.ts"
import { reportOf } from "../report.ts"
import { reportLines } from "../text.ts"
import { runErrors } from "./shared.ts"

const USUAL = { parallel: 1, attempts: 2 }

const Input = Schema.Struct({
  ids: repeated(NonBlank, "the tasks (default: all that are ready, or will become so)"),
  agent: optional(NonBlank, "claude, codex, opencode, gemini, or an entry of engine.agents"),
  max_usd: optional(Schema.Finite.pipe(Schema.positive()), "the cap in dollars; this or --max-tokens is required"),
  max_tokens: optional(wholeNumber(1), "the cap in tokens, cached ones included"),
  label: repeated(NonBlank, "only tasks with this label"),
  parallel: withDefault(wholeNumber(1, 16), USUAL.parallel, "how many agents work at once"),
  attempts: withDefault(wholeNumber(1, 10), USUAL.attempts, "how many tries a task gets"),
  deadline: timeField("when to stop: a duration such as 8h, or a date and time (default: 12h)"),
  yes: toggle("approve the run without being asked"),
  detach: toggle("go on in the background"),
})
type Input = typeof Input.Type

const USUAL_LENGTH_MS = 12 * HOUR_MS
/** A process that detaches a run lets go of it only after it has started the next. */
const HANDOVER_MS = 1500

/** The arguments that make this call, leaving out what is the default. */
const flagsOf = ({ ids, parallel, attempts, ...flags }: Input): ReadonlyArray<string> => [
  ...ids,
  ...Object.entries({
    ...flags,
    parallel: parallel !== USUAL.parallel && parallel,
    attempts: attempts !== USUAL.attempts && attempts,
  }).flatMap(([name, given]) =>
    [given]
      .flat()
      .flatMap((value) => (value ? [`--${name.replace("_", "-")}`, ...(value === true ? [] : [String(value)])] : [])),
  ),
]

const wishIn = Effect.fnUntraced(function* (input: Input) {
  const { ids, agent, max_usd, max_tokens, label, deadline, parallel, attempts } = input
  const hasCap = max_usd !== undefined || max_tokens !== undefined
  if (agent === undefined || !hasCap) {
    const missing = [...(agent ? [] : ["--agent"]), ...(hasCap ? [] : ["--max-usd or --max-tokens"])]
    const hint = command`run ${flagsOf({ ...input, agent: agent ?? "claude", max_usd: hasCap ? max_usd : 20, yes: false })}`
    return yield* new BadUsage({ message: `a run needs ${missing.join(", and ")}`, missing, hint })
  }
  if (ids.length > 0 && label.length > 0)
    return yield* new BadUsage({ message: "name tasks or give --label, not both" })
  const now = yield* Clock.currentTimeMillis
  const until =
    deadline === undefined ? now + USUAL_LENGTH_MS : (yield* parseTime(deadline, { now, isDeadline: true })).end - 1
  if (until <= now || until > now + LONGEST_RUN_MS)
    return yield* new BadUsage({ message: "--deadline must be within the next 7 days" })
  const limits = { parallel, attempts, max_usd: max_usd ?? null, max_tokens: max_tokens ?? null, deadline: until }
  return { ids, label, agent: yield* agentNamed(agent), made_at: now, ...limits } satisfies Wish
})

const nothingToRun = ({ agent, max_usd, max_tokens, made_at }: Wish): RunReport => ({
  ...{
    id: null,
    agent: agent.terms.name,
    started_at: isoTime(made_at),
    ended_at: isoTime(made_at),
    max_usd,
    max_tokens,
  },
  ...{ tasks: [], cost_usd: 0, tokens: 0, stopped: "finished", reason: null },
})

/** Starts another `orlop run`, which takes the run up. */
const detach = Effect.fnUntraced(function* ({ plan }: Run) {
  const { runtime, env } = yield* Machine
  const program = { command: [runtime, yield* binFile, "run", "--project", plan.project], cwd: plan.root, env }
  const log = yield* homePath("engine", "runs", "detached.log")
  yield* Effect.mapError((yield* Shell).detach({ ...program, log }), ioFailed("start the run in the background"))
})

const carryOut = (run: Run, input: Input) =>
  input.detach ? Effect.zipLeft(reportOf(run), detach(run)) : Effect.flatMap(attend(run), reportOf)

export const run = operation({
  path: "run",
  description: "have agents work through tasks, within a cap, and verify what they did",
  grants: true,
  effect: "writes",
  localOnly: true,
  input: Input,
  cli: { positionals: ["ids"] },
  output: RunReport,
  errors: [...runErrors, NotARepository, AgentNotFound, AgentMissing, CannotRun, ApprovalRequired, RunUnderWay],
  run: Effect.fnUntraced(function* (input) {
    yield* requireOwnStore
    const project = yield* currentProject
    if (project)
      yield* Effect.catchTag(
        holdAttendance(project.id, HANDOVER_MS),
        "store_busy",
        () => new RunUnderWay({ message: `a run of ${project.name} is under way`, hint: command`run report` }),
      )
    yield* catchUp({ limit: "20 seconds", always: true })
    const latest = yield* latestOfCaller
    if (latest && !latest.ending) {
      yield* (yield* Feedback).warn(`${latest.id} has not ended, so it goes on as it was approved`)
      return yield* carryOut(latest, input)
    }
    const wish = yield* wishIn(input)
    const plan = yield* approvedPlan(wish, input.yes, command`run ${flagsOf({ ...input, yes: true })}`)
    return plan ? yield* carryOut(yield* grantRun(plan), input) : nothingToRun(wish)
  }, Effect.scoped),
  render: (report, style) => reportLines(report, style),
})
