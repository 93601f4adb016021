import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  required,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { counted, fileErrors, grouped, loadRedactor, oneLine, truncate, warningLines } from "../../platform/mod.ts"
import { projectErrors, Settings } from "../../project/mod.ts"
import { Cycle, InvalidImport, PlanNotFound } from "../errors.ts"
import { Name } from "../rules/fields.ts"
import { definitionOfDone } from "../settings.ts"
import { type Query, reading } from "../storage/transaction.ts"
import { Shipment } from "../transfer/records.ts"
import { ImportReport } from "../transfer/report.ts"
import { as } from "./shared.ts"

const options = { dry_run: toggle("count what would be imported, and change nothing"), as }

export const importTasks = operationWithLocalStep({
  path: "task import",
  description:
    "bring in tasks from beads, Backlog.md, task-master or task export; a repeat adds nothing, and edits merge",
  effect: "writes",
  access: { reach: "project" },
  idempotent: true,
  bulk: true,
  lengthy: true,
  input: Schema.Struct({ ...options, shipment: required(Shipment, "what the file or folder holds") }),
  cli: { positionals: ["file"], alsoFlags: ["file"] },
  output: ImportReport,
  errors: [...projectErrors, ...fileErrors, InvalidImport, Cycle],
  local: {
    args: Schema.Struct({
      file: marked(
        "file",
        required(NonBlank, "a JSONL file, a tasks.json, a Backlog.md task, a tracker's folder, or - for stdin"),
      ),
      ...options,
    }),
    run: Effect.fnUntraced(function* ({ file, ...args }, send) {
      const { readShipment } = yield* Effect.promise(() => import("../transfer/source.ts"))
      return yield* send({ ...args, shipment: yield* readShipment(file) })
    }),
  },
  run: Effect.fnUntraced(function* ({ shipment, dry_run, as }) {
    const { importShipment } = yield* Effect.promise(() => import("../transfer/import.ts"))
    return yield* importShipment(shipment, dry_run, as)
  }),
  isPartial: ({ unreadable }) => unreadable > 0,
  render: ({ format, memories, conflicts, left_behind, unreadable, warnings, dry_run, ...counts }, style) => [
    ...warnings.slice(0, unreadable).map((line) => `${style.yellow("not read:")} ${oneLine(line)}`),
    ...warningLines(style, warnings.slice(unreadable)),
    ...left_behind.map((line) => `left behind: ${truncate(oneLine(line), 300)}`),
    `from ${format}: ${Object.entries(counts)
      .map(([outcome, count]) => `${grouped(count)} ${outcome}`)
      .join(", ")}`,
    memories > 0 && `${counted(memories, "memory", "memories")} recorded`,
    dry_run ? "a dry run: nothing was changed" : style.next(command`task board`),
  ],
})

const Format = Schema.Literal("jsonl", "plan", "markdown")

export const exportTasks = operation({
  path: "task export",
  description: "print every task: as JSONL with its events for task import, as a plan, or as Markdown",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({
    format: withDefault(Format, "jsonl", "what to print"),
    plan: optional(Name, "with --format plan, only the tasks of this plan"),
  }),
  output: Schema.Struct({ format: Format, export: Schema.String }),
  errors: [...projectErrors, PlanNotFound, BadUsage],
  verbatim: true,
  unredacted: { export: "it is made of redacted tasks" },
  run: Effect.fnUntraced(function* ({ format, plan }) {
    if (plan !== undefined && format !== "plan")
      return yield* new BadUsage({ message: "--plan goes with --format plan" })
    const { asJsonLines, asMarkdown, asPlan } = yield* Effect.promise(() => import("../transfer/export.ts"))
    const doneCriteria = yield* (yield* Settings).get(definitionOfDone)
    const redact = yield* loadRedactor
    const text: Query<string, PlanNotFound> =
      format === "plan" ? asPlan(plan, doneCriteria, redact) : (format === "jsonl" ? asJsonLines : asMarkdown)(redact)
    return { format, export: yield* reading({}, () => text) }
  }),
  render: (output) => output.export,
})

/** The two halves of merging one store's tasks into another's, each to be run at its own store. */
export const copyTasks = {
  take: Effect.gen(function* () {
    const { readExport } = yield* Effect.promise(() => import("../transfer/json.ts"))
    return yield* readExport("the export of tasks", (yield* exportTasks.serve({ format: "jsonl" })).export)
  }),
  merge: importTasks.serve,
}
