// What the commands that commit plans have in common.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { marked, NonBlank, optional, toggle, withDefault } from "../../contract/mod.ts"
import type { Style } from "../../platform/mod.ts"
import { audit, countsByReport } from "../quality/audit.ts"
import type { Verification } from "../rules/mutation/plan.ts"
import { readMemory } from "../storage/reading.ts"

export const ttlField = withDefault(Schema.String, "1h", "how long a plan can wait to be committed")
export const approvedByField = marked(
  "approval",
  optional(NonBlank, "who approved it; needed for medium and high risk"),
)
export const verifyField = toggle("read the claims back, and compare quality before and after")

export const qualityCounts = readMemory({}, (moment) => Effect.map(audit(moment), countsByReport))

export const verificationLines = (verification: Verification | undefined, style: Style): ReadonlyArray<string> => {
  if (!verification) return []
  const { status, missing_claim_keys, quality_before, quality_after } = verification
  return [
    `Verification: ${(status === "degraded" ? style.red : status === "watch" ? style.yellow : style.green)(status)}`,
    ...missing_claim_keys.map((key) => `  not read back: ${key}`),
    ...Object.entries(quality_after).flatMap(([report, count]) =>
      count === 0 ? [] : `  ${report}: ${quality_before[report] ?? 0} before, ${count} now`,
    ),
  ]
}
