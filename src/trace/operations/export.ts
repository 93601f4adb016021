import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  ioFailed,
  isStale,
  NonBlank,
  notReadField,
  operation,
  optional,
  required,
  withDefault,
} from "../../contract/mod.ts"
import { costInWords, loadPrices } from "../../model/mod.ts"
import {
  counted,
  escapeControls,
  fileErrors,
  loadRedact,
  redactValue,
  resolvePath,
  Strings,
  type Style,
  stripControls,
  stripControlsDeep,
  writeAtomically,
} from "../../platform/mod.ts"
import { findAll, Text } from "../../store/mod.ts"
import { readTrajectory } from "../atif/file.ts"
import { Corpus, readCatalog } from "../corpus/corpus.ts"
import { namedFiles } from "../corpus/planning/named-files.ts"
import { corpusErrors, EmptySession, InvalidTrajectory, sessionErrors, UnknownFormat } from "../errors.ts"
import { LossReport, lossReportOf, writeArtifacts } from "../export/artifacts.ts"
import { turnOf } from "../export/conversation.ts"
import { fileSession } from "../export/file-session.ts"
import { markdownOf } from "../export/markdown.ts"
import { storedSession } from "../export/stored-session.ts"
import { trajectoryOf } from "../export/trajectory.ts"
import { findSession } from "../storage/sessions.ts"
import { summarise } from "../usage/session-summaries.ts"
import { answering, rawField, rawIf, readableAgent, readerFields, sessionField } from "./shared.ts"

const Exported = Schema.Union(
  Schema.Struct({ trajectory: Schema.Unknown, ...notReadField }),
  Schema.Struct({ markdown: Schema.String, ...notReadField }),
  Schema.Struct({
    session_id: Schema.String,
    steps: Schema.Number,
    files: Strings,
    loss_report: LossReport,
    ...notReadField,
  }),
)
type Exported = typeof Exported.Type

const presentation = {
  verbatim: true,
  unredacted: { markdown: "it is made of redacted steps" },
  json: (output: Exported) => ("trajectory" in output ? output.trajectory : output),
  render: (output: Exported, style: Style) => {
    if ("trajectory" in output) return escapeControls(JSON.stringify(output.trajectory, null, 2))
    if ("markdown" in output) return output.markdown
    const [first = ""] = output.files
    return [
      `Wrote ${counted(output.steps, "step")} of session ${output.session_id}:`,
      ...output.files.map((file) => `  ${file}`),
      first.endsWith(".json") && style.next(command`trace validate ${first}`),
    ]
  },
}

export const traceConvert = operation({
  path: "trace convert",
  description: "print one transcript as an ATIF v1.8 trajectory, without touching the corpus",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({
    file: required(NonBlank, "a transcript of any agent that Orlop reads"),
    agent: optional(NonBlank, "the file's format (default: what its content shows)"),
    subagents: withDefault(Schema.Boolean, true, "embed the session's subagent files"),
    trajectory_out: optional(
      NonBlank,
      "write the trajectory here, with edges, events, pictures and the loss report beside it",
    ),
    ...rawField,
  }),
  cli: {
    positionals: ["file"],
    alsoFlags: ["file"],
    aliases: { file: ["session-jsonl"], subagents: ["include-subagents"] },
    negatable: ["subagents"],
  },
  output: Exported,
  errors: [...corpusErrors, BadUsage, ...fileErrors, UnknownFormat, InvalidTrajectory, EmptySession],
  run: ({ file, agent, subagents, trajectory_out, raw }) =>
    Effect.gen(function* () {
      const files = yield* namedFiles(file, { agent: yield* readableAgent(agent), subagents })
      if (files[0].agent === "atif") yield* readTrajectory(file, { mediaCheck: false })
      const target = trajectory_out === undefined ? undefined : yield* resolvePath(trajectory_out)
      if (files.some(({ path }) => path === target))
        return yield* new BadUsage({ message: "trajectory_out: is the transcript itself" })
      const session = yield* fileSession(files, target && (yield* Path).dirname(target))
      if (session.steps.length === 0) {
        return yield* new EmptySession({
          message: `${file} holds no conversation, and a trajectory needs a step`,
          hint: command`trace list`,
        })
      }
      const { bad_lines, bad_line_samples } = session.facts
      if (bad_lines > 0)
        yield* (yield* Feedback).warn(
          `skipped ${counted(bad_lines, "bad line")}, the first at line ${bad_line_samples[0]?.line}`,
        )
      const trajectory = trajectoryOf(session, yield* loadPrices, target && "")
      if (target === undefined) return { trajectory }
      const written = yield* writeArtifacts(target, trajectory, session)
      return { session_id: session.id, steps: session.steps.length, files: written, loss_report: lossReportOf(session) }
    }).pipe(rawIf(raw)),
  ...presentation,
})

const BINARY = /\.(?:pdf|png|jpe?g|gif|webp|zip|docx|xlsx|pptx|bin)$/i

/** Copies a session's pictures to where its trajectory names them, and its archived tool outputs, as plain text, under their own names. */
const copyBlobs = Effect.fnUntraced(function* (session: string, folder: string, raw: boolean) {
  const redact = yield* loadRedact
  const { root } = yield* Corpus
  const fs = yield* FileSystem
  const { join, dirname, basename } = yield* Path
  const blobs = yield* readCatalog(findAll({ path: Text, role: Text, name: Text })`
        select distinct blobs.path, role, name from sources join blobs on source_id = id where session_id = ${session}`)
  for (const { path, role, name } of blobs) {
    const target = join(folder, role === "tool-output" ? join("tool-results", basename(name)) : path)
    const copy = Effect.gen(function* () {
      yield* fs.makeDirectory(dirname(target), { recursive: true })
      if (role !== "tool-output" || raw || BINARY.test(name)) return yield* fs.copyFile(join(root, path), target)
      const text = yield* fs.readFileString(join(root, path))
      yield* fs.writeFileString(target, redact(stripControls(text)), { mode: 0o600 })
    })
    yield* Effect.mapError(copy, ioFailed(`write ${target}`))
  }
})

export const traceExport = operation({
  path: "trace export",
  description: "print a session from the corpus as an ATIF v1.8 trajectory or as Markdown",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({
    ...sessionField,
    format: withDefault(Schema.Literal("atif", "json", "markdown", "md"), "atif", "json is atif, and md is markdown"),
    out: optional(
      NonBlank,
      "write into this folder instead; a trajectory gets its edges, events, pictures and loss report",
    ),
    ...rawField,
    ...readerFields,
  }),
  cli: { positionals: ["session"], negatable: ["refresh"] },
  output: Exported,
  errors: [...corpusErrors, ...sessionErrors],
  run: ({ session: typed, format, out, raw, ...input }) =>
    Effect.gen(function* () {
      const record = yield* findSession(typed)
      const prices = yield* loadPrices
      const folder = out === undefined ? undefined : yield* resolvePath(out)
      const { join } = yield* Path
      const session = yield* storedSession(record, folder === undefined ? "steps" : "everything")
      const report = (files: ReadonlyArray<string>) => ({
        session_id: session.id,
        steps: session.steps.length,
        files,
        loss_report: lossReportOf(session),
      })

      if (format === "atif" || format === "json") {
        const trajectory = trajectoryOf(session, prices, folder === undefined ? `${(yield* Corpus).root}/` : "")
        if (folder === undefined) return { trajectory }
        yield* copyBlobs(session.id, folder, raw)
        return report(yield* writeArtifacts(join(folder, "trajectory.json"), trajectory, session))
      }

      const [summary] = yield* summarise([record])
      const facts = Object.entries({
        Session: record.id,
        Agent: record.agent,
        Model: record.model,
        Folder: record.cwd,
        Cost: summary ? costInWords(summary) : null,
      })
      const page = {
        title: summary?.title ?? record.id,
        facts,
        turns: session.steps.map((step) => turnOf(step, prices)),
      }
      const shown = stripControlsDeep(redactValue(page, yield* loadRedact))
      const markdown = markdownOf(shown.title, shown.facts, shown.turns)
      if (folder === undefined) return { markdown }
      const file = join(folder, "session.md")
      yield* writeAtomically(file, markdown)
      return report([file])
    }).pipe(rawIf(raw), answering({ ...input, session: typed })),
  isPartial: isStale,
  ...presentation,
})
