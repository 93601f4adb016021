import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  isStale,
  notReadField,
  operation,
  optional,
  toggle,
  wholeNumber,
} from "../../contract/mod.ts"
import { BUILT_IN_EMBEDDER, modelErrors } from "../../model/mod.ts"
import { counted, grouped, wrap } from "../../platform/mod.ts"
import { EmbedReport, embedSteps } from "../analysis/embeddings/embed.ts"
import { corpusErrors, EmbeddingMismatch } from "../errors.ts"
import { fieldTable, smallDollars } from "../text/reports.ts"
import { answering, ceilingField, corpusFlag, readerFields } from "./shared.ts"

export const traceEmbed = operation({
  path: "trace embed",
  description: "give messages vectors, for search and topics; their text goes to the embedder, if one is set",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    all: toggle("embed every step that has no vector"),
    limit: optional(wholeNumber(1), "embed at most this many steps, newest first"),
    dry_run: toggle("count the work and estimate its cost; send and store nothing"),
    rebuild: toggle("replace the stored vectors, as a change of embedder requires"),
    ...ceilingField,
    ...readerFields,
  }),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({ ...EmbedReport.fields, ...notReadField }),
  errors: [...corpusErrors, ...modelErrors, BadUsage, EmbeddingMismatch],
  run: ({ all, limit, dry_run: dryRun, rebuild, max_cost_usd: maxCostUsd, corpus_root, refresh }) =>
    Effect.gen(function* () {
      if (all ? limit !== undefined : limit === undefined && !dryRun) {
        return yield* new BadUsage({
          message: "say how much to embed: either --all or --limit",
          hint: command`trace embed --all ${rebuild ? "--rebuild" : undefined} ${corpusFlag(corpus_root)}`,
        })
      }
      return yield* answering(
        { corpus_root, refresh },
        dryRun ? "read" : "write",
      )(embedSteps({ limit, dryRun, rebuild, maxCostUsd }))
    }),
  isPartial: (report) => report.problems.length > 0 || isStale(report),
  table: fieldTable,
  render: (report, style, { rebuild, corpus_root }) => {
    const { model, dry_run, candidates, embedded, pending, estimated_cost_usd: estimate, spent_usd } = report
    const isFree = model === BUILT_IN_EMBEDDER
    const by = isFree ? "the built-in lexical embedder, which compares words and not meanings" : model
    const cost = dry_run
      ? estimate === null
        ? "an unknown price"
        : `about ${smallDollars(estimate)}`
      : smallDollars(spent_usd)
    const done = dry_run ? `Would embed ${counted(candidates, "step")}` : `Embedded ${counted(embedded, "step")}`
    const summary = candidates === 0 ? "No step needs a vector." : `${done} with ${by}${isFree ? "" : `, for ${cost}`}.`
    return [
      ...wrap(summary, style.width),
      !dry_run && pending > 0 && `Still without a vector: ${grouped(pending)}.`,
      ...report.problems.flatMap((problem) => wrap(problem, style.width).map(style.yellow)),
      style.next(
        pending > 0
          ? command`trace embed --all ${dry_run && rebuild ? "--rebuild" : undefined} ${corpusFlag(corpus_root)}`
          : command`trace analyze ${corpusFlag(corpus_root)}`,
      ),
    ]
  },
})
