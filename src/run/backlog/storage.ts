import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { sha256 } from "../../platform/mod.ts"
import { decoding, findAll, findColumn, findNumber, insertAll, Num, type Query, Text, upsert } from "../../store/mod.ts"
import { Ending, Halt, Plan, Progress, type Run, Spending } from "./records.ts"

const decoder = <A, I>(schema: Schema.Schema<A, I>) => Schema.decodeSync(Schema.parseJson(schema))
const [toPlan, toProgress, toSpending, toHalt, toEnding] = [
  decoder(Plan),
  decoder(Progress),
  decoder(Spending),
  decoder(Halt),
  decoder(Ending),
]

export const runId = (number: number): string => `run-${number}`

export const loadRun = (number: number): Query<Run | undefined> =>
  Effect.flatMap(
    findAll({ name: Text, data: Text })`select name, data from engine_runs where run = ${number}`,
    (rows) =>
      decoding(() => {
        const all = <A>(kind: string, read: (data: string) => A) =>
          new Map(
            rows.flatMap(({ name, data }) => (name.startsWith(kind) ? [[name.slice(kind.length), read(data)]] : [])),
          )
        const stored = all("plan", (data) => ({ plan: toPlan(data), seal: sha256(data, 12) })).get("")
        return (
          stored && {
            ...{ number, id: runId(number), ...stored },
            progress: all("progress ", toProgress),
            spending: all("spending ", toSpending),
            halt: all("halt", toHalt).get(""),
            ending: all("ending", toEnding).get(""),
          }
        )
      }),
  )

const loadRuns = (numbers: ReadonlyArray<number>): Query<ReadonlyArray<Run>> =>
  Effect.map(Effect.forEach(numbers, loadRun), (runs) => runs.filter((run) => run !== undefined))

export const loadHalt = (number: number): Query<Halt | undefined> =>
  Effect.map(findColumn(Text)`select data from engine_runs where run = ${number} and name = 'halt'`, ([data]) =>
    data === undefined ? undefined : toHalt(data),
  )

/** Those of every project that have not ended. */
export const openRuns: Query<ReadonlyArray<Run>> = findColumn(Num)`
  select run from engine_runs where name = 'plan' and run not in (select run from engine_runs where name = 'ending')`.pipe(
  Effect.flatMap(loadRuns),
)

/** The last few runs of every project. */
export const lastRuns = (count: number): Query<ReadonlyArray<Run>> =>
  findColumn(Num)`select run from engine_runs where name = 'plan' order by run desc limit ${count}`.pipe(
    Effect.flatMap(loadRuns),
  )

export const latestRun = (project: string): Query<Run | undefined> =>
  Effect.flatMap(findNumber`select max(run) from engine_runs where name = 'plan' and project_id = ${project}`, loadRun)

type Named = Pick<Run, "number" | "plan">

const rowOf = ({ number, plan }: Named, name: string, value: unknown) => ({
  run: number,
  name,
  project_id: plan.project,
  data: JSON.stringify(value),
})

export const addRun = Effect.fnUntraced(function* (plan: Plan) {
  const number = (yield* findNumber`select max(run) from engine_runs`) + 1
  yield* insertAll("engine_runs", [rowOf({ number, plan }, "plan", plan)])
  return yield* Effect.orDie(Effect.flatMap(loadRun(number), Effect.fromNullable))
})

export const saveProgress = (run: Named, task: string, progress: Progress): Query =>
  upsert("engine_runs", "run, name", rowOf(run, `progress ${task}`, progress))

export const saveSpending = (run: Named, task: string, spending: Spending): Query =>
  upsert("engine_runs", "run, name", rowOf(run, `spending ${task}`, spending))

const saveFirst = (run: Named, name: string, value: unknown): Query =>
  insertAll("engine_runs", [rowOf(run, name, value)], "on conflict (run, name) do nothing")

/** The first reason stands. */
export const saveHalt = (run: Named, halt: Halt): Query => saveFirst(run, "halt", halt)

export const saveEnding = (run: Named, ending: Ending): Query => saveFirst(run, "ending", ending)

export const loadProgress = (number: number, task: string): Query<Progress | undefined> =>
  Effect.map(
    findColumn(Text)`select data from engine_runs where run = ${number} and name = ${`progress ${task}`}`,
    ([data]) => (data === undefined ? undefined : toProgress(data)),
  )
