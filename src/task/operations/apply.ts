import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  CallerIsAgent,
  command,
  Feedback,
  marked,
  NonBlank,
  operationWithLocalStep,
  ProblemJson,
  personOnly,
  problemJson,
  required,
  toggle,
} from "../../contract/mod.ts"
import { counted, fileErrors, oneLine, readUserText, recordOf, Strings, unique } from "../../platform/mod.ts"
import { projectErrors, Settings } from "../../project/mod.ts"
import { Claimed, Cycle, InvalidPlan, PlanConflict, ReasonRequired, WrongState } from "../errors.ts"
import { grantTrust } from "../local/trust.ts"
import { weighPlan } from "../plan/apply.ts"
import { commandsIn, Plan } from "../plan/format.ts"
import { merged } from "../rules/acting.ts"
import { definitionOfDone } from "../settings.ts"
import { append } from "../storage/journal.ts"
import { uidsOfPlanned } from "../storage/origins.ts"
import { writingOrPreviewing } from "../storage/transaction.ts"
import { asFlag, few } from "../text/task.ts"
import { show } from "./observe.ts"
import { overridable, requestFor, short } from "./shared.ts"

const LARGEST_PLAN_BYTES = 10_000_000

const options = {
  file: required(NonBlank, "the plan, in YAML or JSON, or - for stdin"),
  dry_run: toggle("show what would change and what would be refused, and change nothing"),
  ...overridable,
}

/** Only the file's own: someone else may have added others to the same tasks. */
const trustCommands = Effect.fnUntraced(function* (plan: Plan, ids: Readonly<Record<string, string>>) {
  const [id] = Object.values(ids)
  if (id === undefined) return
  const { project_id: project } = yield* Effect.catchTag(show.serve({ id }), "task_not_found", Effect.die)
  const commands = unique(plan.tasks.flatMap(commandsIn))
  for (const each of commands) yield* grantTrust({ project, command: each, actor: null })
  yield* (yield* Feedback).note(
    [`Trusted ${counted(commands.length, "command")}.`, ...commands.map(oneLine)].join("\n  "),
  )
})

const noteUntrusted = Effect.fnUntraced(function* (
  plan: Plan,
  { created, ids }: { readonly created: ReadonlyArray<string>; readonly ids: Readonly<Record<string, string>> },
) {
  const waiting = plan.tasks.filter((entry) => commandsIn(entry).length > 0 && created.includes(entry.key))
  if (waiting.length === 0) return
  const waitingIds = waiting.map(({ key }) => ids[key] ?? key)
  const tasks = few(waitingIds, 12)
  yield* (yield* Feedback).note(
    (yield* CallerIsAgent)
      ? `The verify commands of ${tasks} run only once a person trusts them. Ask the person to trust the plan ${plan.plan}.`
      : `A plan's verify commands run only once you trust them, or approve a run\nof their tasks. For ${tasks}:\n  ${command`task criteria trust --plan ${plan.plan}`}`,
  )
})

export const apply = operationWithLocalStep({
  path: "task apply",
  description: "create and update many tasks from a plan file, all or nothing; a second run changes nothing",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  bulk: true,
  input: Schema.Struct({ ...options, plan: required(Plan, "the plan that the file holds") }),
  cli: { positionals: ["file"], alsoFlags: ["file"], short },
  output: Schema.Struct({
    created: Strings,
    updated: Strings,
    unchanged: Strings,
    orphaned: Strings,
    ids: recordOf(Schema.String),
    dry_run: Schema.Boolean,
    refusals: Schema.Array(ProblemJson),
  }),
  errors: [
    ...projectErrors,
    ...fileErrors,
    BadUsage,
    InvalidPlan,
    PlanConflict,
    Cycle,
    Claimed,
    ReasonRequired,
    WrongState,
  ],
  local: {
    args: Schema.Struct({
      ...options,
      file: marked("file", options.file),
      trust: personOnly(toggle("also trust the verify commands that the file gives")),
    }),
    run: Effect.fnUntraced(function* ({ trust, ...args }, send) {
      const { parsePlan } = yield* Effect.promise(() => import("../plan/parse.ts"))
      const text = yield* readUserText(args.file, LARGEST_PLAN_BYTES)
      const { plan, placeOf } = yield* parsePlan(args.file === "-" ? "standard input" : args.file, text)
      const applied = yield* Effect.mapError(send({ ...args, plan }), (problem) =>
        problem._tag === "invalid_plan" && problem.detail
          ? new InvalidPlan({ message: `${placeOf(problem.detail.path)}: ${problem.message}` })
          : problem,
      )
      if (!args.dry_run) yield* trust ? trustCommands(plan, applied.ids) : noteUntrusted(plan, applied)
      return applied
    }),
  },
  run: Effect.fnUntraced(function* ({ plan, ...input }) {
    const { dry_run } = input
    const doneCriteria = yield* (yield* Settings).get(definitionOfDone)
    const applying = Effect.gen(function* () {
      const { events, refusals, summary } = yield* weighPlan(plan, doneCriteria)
      const keyOf = new Map(Object.entries(summary.ids).map(([key, id]) => [id, key]))
      // The ids of tasks that are about to be rolled back mean nothing to the reader.
      const inKeys = (line: string) => line.replace(/\S+/g, (word) => keyOf.get(word) ?? word)
      const cycles = yield* append(events, { uids: yield* uidsOfPlanned(events) }).pipe(
        Effect.as([]),
        Effect.catchTag("cycle", ({ tasks, message, missing, hint }) =>
          Effect.succeed([new Cycle({ tasks: tasks.map(inKeys), message, missing: missing?.map(inKeys), hint })]),
        ),
      )
      const [first, ...rest] = [...refusals, ...cycles]
      if (first && !dry_run) return yield* Effect.fail(merged(first, rest))
      return { ...summary, dry_run, refusals: [...refusals, ...cycles].map(problemJson) }
    })
    return yield* writingOrPreviewing(dry_run, { ...requestFor("apply", input, "file"), source: "apply" }, applying)
  }),
  render: ({ ids, dry_run, refusals, ...keys }, style, { as }) => [
    ...Object.entries(keys).map(([outcome, list]) => {
      const named = list.map((key) => `${key} (${ids[key]})`)
      return list.length > 0 && `${outcome} ${list.length}: ${few(named, 12)}`
    }),
    ...refusals.flatMap(({ message, missing = [] }) => [
      style.yellow(`would be refused: ${message}`),
      ...missing.map((item) => `  ${item}`),
    ]),
    dry_run ? "a dry run: nothing was changed" : style.next(command`task ready ${asFlag(as)}`),
  ],
})
