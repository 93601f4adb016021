import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Redactor } from "../../../contract/mod.ts"
import { counted } from "../../../platform/mod.ts"
import { findNumber } from "../../../store/mod.ts"
import { Corpus } from "../../corpus/corpus.ts"
import type { CorpusFault } from "../../errors.ts"
import type { Querying } from "../../sql/views.ts"
import { markFinished, pendingSessions } from "../checkpoints.ts"
import type { Outcome } from "../structure/stages.ts"
import { inGroups, openTurns } from "./reading.ts"
import { FRICTION_RULES, saveFindings } from "./store.ts"
import { frictionByRules } from "./turn-stages.ts"

const STEPS_AT_ONCE = 100_000

/** Labels friction by rule in every session that changed. It is free, so no window or cap applies. */
export const runFrictionRules: Effect.Effect<Outcome, CorpusFault, Querying | Redactor> = Effect.gen(function* () {
  const { catalog } = yield* Corpus
  const sessions = yield* catalog.read(pendingSessions(FRICTION_RULES))
  if (sessions.length > 0) {
    const readTurns = yield* openTurns("outline")
    const now = yield* Clock.currentTimeMillis
    for (const group of inGroups(sessions, STEPS_AT_ONCE)) {
      const turns = yield* readTurns(group)
      const save = Effect.forEach(group, ({ id }) => {
        const findings = frictionByRules(turns.get(id) ?? [])
        return saveFindings({ stage: FRICTION_RULES, session: id, items: findings.keys() }, findings, now)
      })
      yield* catalog.write(Effect.zipRight(save, markFinished(FRICTION_RULES, group)))
    }
  }
  const found = yield* catalog.read(findNumber`select count(*) from labels where stage = ${FRICTION_RULES}`)
  const note = `friction in ${counted(found, "turn")}`
  return { status: sessions.length > 0 ? ("ran" as const) : ("unchanged" as const), note }
}).pipe(Effect.scoped)
