import * as Effect from "effect/Effect"
import type { ModelError } from "../../model/mod.ts"
import { counted, dollars, sumOf } from "../../platform/mod.ts"
import { type Analysing, analyze } from "../analysis/analyze.ts"
import { type Embedding, embedSteps } from "../analysis/embeddings/embed.ts"
import { MODEL_STAGES } from "../analysis/labels/stage.ts"
import { STRUCTURAL_STAGES } from "../analysis/structure/stages.ts"
import { type Materializing, materialize } from "../corpus/materialize.ts"
import type { CorpusFault } from "../errors.ts"

/** Work that cron runs on a schedule. */
interface CronJob {
  readonly name: string
  readonly schedule: string
  readonly run: Effect.Effect<
    { readonly outcome: "ran" | "skipped"; readonly note: string },
    ModelError | CorpusFault,
    Materializing | Embedding | Analysing
  >
}

export const cronJobs: ReadonlyArray<CronJob> = [
  {
    name: "materialize",
    schedule: "*/10 * * * *",
    run: Effect.map(materialize(), ({ materialized, unreadable }) => ({
      outcome: "ran",
      note: [`read ${counted(materialized, "session")}`, ...unreadable.map(({ path }) => `cannot read ${path}`)].join(
        "; ",
      ),
    })),
  },
  {
    name: "structural",
    schedule: "17 * * * *",
    run: Effect.gen(function* () {
      // What is already embedded can be grouped even if the embedder is down or has changed.
      const embedding = yield* Effect.match(embedSteps({}), {
        onSuccess: ({ embedded, problems }) => [`embedded ${counted(embedded, "step")}`, ...problems],
        onFailure: ({ message }) => [`embedded nothing: ${message}`],
      })
      const { free_stages } = yield* analyze({ structural: STRUCTURAL_STAGES, frictionRules: true, dryRun: true })
      const notes = new Set([...embedding, ...free_stages.map(({ note }) => note)])
      return { outcome: "ran" as const, note: [...notes].join("; ") }
    }),
  },
  {
    name: "llm",
    schedule: "20 10 * * *",
    run: analyze({ modelStages: MODEL_STAGES, dryRun: false }).pipe(
      Effect.map(({ model_stages, llm_spent_usd, budget_exhausted, problems }) => {
        const calls = sumOf(model_stages, ({ llm_calls }) => llm_calls)
        const spent = `${counted(calls, "answer")} for ${dollars(llm_spent_usd)}`
        const note = [spent, ...(budget_exhausted ? ["reached the cost ceiling"] : []), ...problems].join("; ")
        return { outcome: "ran" as const, note }
      }),
      Effect.catchIf(
        ({ _tag }) => _tag === "model_not_set",
        ({ message }) => Effect.succeed({ outcome: "skipped" as const, note: message }),
      ),
    ),
  },
]
