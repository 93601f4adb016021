// A shared project's use on each machine: this one's from its transcripts, and the others' as they have shared it.
import * as Effect from "effect/Effect"
import { BadUsage, command } from "../../contract/mod.ts"
import { sumOfTotals, Totals } from "../../model/mod.ts"
import { DAY_MS, groupBy, unique } from "../../platform/mod.ts"
import { currentProject, factsOfOthers, machineName } from "../../project/mod.ts"
import { isOnServer, Store } from "../../store/mod.ts"
import { placesOfProject } from "../storage/selection.ts"
import { costliestFirst, type UsageRequest, usageReport } from "./report.ts"

export const usageByMachine = Effect.fnUntraced(function* ({ split, selection, span, zone }: UsageRequest) {
  if (selection.agent !== undefined || (split ?? "model") !== "model")
    return yield* new BadUsage({
      message: "machines share totals by day and model only, so --by machine cannot tell agents or projects apart",
    })
  const [{ read }, project] = [yield* Store, (yield* isOnServer) ? undefined : yield* currentProject]
  const own = project && (yield* read(machineName(project.id)))
  if (!project || own === undefined)
    return yield* new BadUsage({
      message: "--by machine needs a project that is shared through git",
      hint: command`sync init --usage`,
    })
  const here = yield* usageReport({
    by: "model",
    selection: { places: yield* placesOfProject(project.id) },
    span,
    zone,
  })
  // Another machine's day, in UTC, counts whole if its noon is in the span.
  const isWanted = (day: string) => {
    const noon = Date.parse(day) + DAY_MS / 2
    return !span || (noon >= span.start && noon < span.end)
  }
  const shared = (yield* read(factsOfOthers(project.id, "day_usage", Totals))).filter(({ subject }) =>
    isWanted(subject.slice(0, 10)),
  )
  const parts = [
    ...here.rows.map(({ key: model, ...body }) => ({ name: own, model, body })),
    ...shared.map(({ name, subject, body }) => ({ name, model: subject.slice(11), body })),
  ]
  const sumsBy = (some: typeof parts, field: "name" | "model") =>
    costliestFirst(
      Array.from(
        groupBy(some, (each) => each[field]),
        ([key, group]) => ({ key, ...sumOfTotals(group.map(({ body }) => body)) }),
      ),
    )
  const rows = sumsBy(parts, "name").map((row) => ({
    ...row,
    ...(split && {
      parts: sumsBy(
        parts.filter(({ name }) => name === row.key),
        "model",
      ),
    }),
  }))
  const total = sumOfTotals(rows)
  const modelsWhere = (isSo: (totals: Totals) => boolean, own: ReadonlyArray<string>) =>
    unique([...own, ...shared.flatMap(({ subject, body }) => (isSo(body) ? subject.slice(11) : []))]).toSorted()
  return {
    ...here,
    rows,
    total,
    unpriced_models: modelsWhere((each) => each.cost_usd === null && !each.unknown_tokens, here.unpriced_models),
    recorded_models: modelsWhere((each) => each.recorded_cost_usd > 0, here.recorded_models),
    ...(total.unknown_tokens && { unknown_tokens: total.unknown_tokens }),
  }
})
