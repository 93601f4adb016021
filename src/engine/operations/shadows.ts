import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { groupBy, NumberOrNull } from "../../platform/mod.ts"
import { Shadow } from "../rules/records.ts"
import { Shadows } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { reading, readsRecords } from "./shared.ts"

const NONE = "There is no shadow yet. They are recorded while the engine runs in observe mode."

export const shadowReport = operation({
  ...readsRecords,
  path: "engine autonomy shadow-report",
  description: "say how often what the engine would have done in observe mode came about without it",
  input: NoArguments,
  output: Schema.Struct({
    families: Schema.Array(
      Schema.Struct({
        family: Schema.String,
        shadows: Schema.Record({ key: Shadow.fields.state, value: Schema.Number }),
        /** Of those that were scored; null if none was. */
        agreement: NumberOrNull,
      }),
    ),
  }),
  errors: [],
  run: () =>
    Effect.map(reading(Shadows.list()), (all) => ({
      families: [...groupBy(all, ({ family }) => family)].map(([family, own]) => {
        const count = (wanted: Shadow["state"]) => own.filter(({ state }) => state === wanted).length
        const [agreed, contradicted, unanswered] = [count("agreed"), count("contradicted"), count("unanswered")]
        const scored = agreed + contradicted + unanswered
        const shadows = { agreed, contradicted, unanswered, aided: count("aided"), open: count("open") }
        return { family, shadows, agreement: scored === 0 ? null : agreed / scored }
      }),
    })),
  render: ({ families }, style) => [
    ...tableOr(style, NONE, families, ({ family, shadows, agreement }) => ({
      capability: family,
      ...shadows,
      agreement: agreement === null ? "" : `${Math.round(agreement * 100)}%`,
    })),
    style.next(command`engine autonomy proposals list --state shadow`),
  ],
})
