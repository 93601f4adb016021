import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { ioFailed, jsonLinesIn } from "../../contract/mod.ts"
import { readUserText, resolvePath } from "../../project/mod.ts"
import { InvalidImport } from "../errors.ts"
import { readBacklog } from "./backlog.ts"
import { readBeads } from "./beads.ts"
import { decodeAt, invalidAt, type Placed, requireDistinctIds } from "./reading.ts"
import { ACTOR_LINE, Capabilities, History, type Shipment, TASK_LINE } from "./records.ts"

type Line = Placed<Readonly<Record<string, unknown>>>

const jsonLines = (name: string, text: string): Either.Either<ReadonlyArray<Line>, InvalidImport> =>
  Either.all(
    jsonLinesIn(text).map(({ number, json }) => {
      const place = `${name}, line ${number}`
      return json.pipe(
        Either.mapLeft((why) => invalidAt(place, `it ${why}`)),
        Either.filterOrLeft(Predicate.isRecord, () => invalidAt(place, "each line must be one JSON object")),
        Either.map((value) => ({ place, value })),
      )
    }),
  )

const readOrlop = (lines: ReadonlyArray<Line>): Either.Either<Shipment, InvalidImport> =>
  Either.gen(function* () {
    const decode = decodeAt(History)
    const isActor = ({ value }: Line) => value._type === ACTOR_LINE
    const tasks = yield* Either.all(
      lines.filter((line) => !isActor(line)).map((line) => Either.map(decode(line), (value) => ({ ...line, value }))),
    )
    yield* requireDistinctIds(tasks)
    const actors = yield* Either.all(lines.filter(isActor).map(decodeAt(Capabilities)))
    return {
      format: "orlop",
      foreign: [],
      histories: tasks.map(({ value }) => value),
      actors,
      skipped: 0,
      warnings: [],
    }
  })

const readFile = (file: string) =>
  Effect.gen(function* () {
    const name = file === "-" ? "standard input" : file
    const text = yield* readUserText(file)
    if (/^\s*---/.test(text) || /\.md$/i.test(file))
      return yield* readBacklog([{ name, path: yield* resolvePath(file), text }])
    if (/^\s*\[/.test(text))
      return yield* invalidAt(`${name}, line 1`, "expected one JSON object a line, as `bd export` writes, not a list")
    const lines = yield* jsonLines(name, text)
    return yield* lines.some(({ value }) => value._type === TASK_LINE || value._type === ACTOR_LINE)
      ? readOrlop(lines)
      : readBeads(lines)
  })

const BACKLOG_FOLDERS = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"]

const isAbsent = (error: PlatformError): boolean =>
  error._tag === "SystemError" && (error.reason === "NotFound" || error.message.includes("ENOTDIR"))

/** Takes the repository, its `backlog` or `.beads` folder, or one folder of task files. */
const readFolder = (folder: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const paths = yield* Path
    const filesIn = (relative: string, pattern: RegExp) =>
      Effect.gen(function* () {
        const path = paths.join(folder, relative)
        const names = yield* fs.readDirectory(yield* resolvePath(path)).pipe(
          // A folder that is there and cannot be read must not pass for an empty one.
          Effect.catchIf(isAbsent, () => Effect.succeed([])),
          Effect.mapError(ioFailed(`read ${path}`)),
        )
        return names
          .filter((name) => pattern.test(name))
          .sort()
          .map((name) => paths.join(folder, relative, name))
      })
    const taskFiles = (folders: ReadonlyArray<string>) =>
      Effect.map(
        Effect.forEach(folders, (each) => filesIn(each, /^(?!readme\.md$|\.).*\.md$/i)),
        (lists) => lists.flat(),
      )
    const backlogOf = (names: ReadonlyArray<string>) =>
      Effect.flatMap(
        Effect.forEach(names, (name) =>
          Effect.all({ name: Effect.succeed(name), path: resolvePath(name), text: readUserText(name) }),
        ),
        readBacklog,
      )

    const under = (...roots: ReadonlyArray<string>) =>
      roots.map((root) => BACKLOG_FOLDERS.map((each) => paths.join(root, each)))
    const firstOf = (choices: ReadonlyArray<ReadonlyArray<string>>) =>
      Effect.map(Effect.forEach(choices, taskFiles), (found) => found.find((names) => names.length > 0))

    const backlog = yield* firstOf(under("backlog", ".backlog"))
    if (backlog) return yield* backlogOf(backlog)
    // Before any loose Markdown: a repository that uses beads may have a folder named tasks for other ends.
    const [beads] = [...(yield* filesIn(".", /^issues\.jsonl$/)), ...(yield* filesIn(".beads", /^issues\.jsonl$/))]
    if (beads !== undefined) return yield* readFile(beads)
    const loose = yield* firstOf([...under("."), ["."]])
    if (loose) return yield* backlogOf(loose)
    return yield* new InvalidImport({ message: `${folder} holds neither Backlog.md tasks nor a beads issues.jsonl` })
  })

/** Reads a file or folder in any of the formats that can be imported. */
export const readShipment = (file: string) =>
  Effect.gen(function* () {
    const info = file === "-" ? Option.none() : yield* Effect.option((yield* FileSystem).stat(yield* resolvePath(file)))
    return Option.getOrUndefined(info)?.type === "Directory" ? yield* readFolder(file) : yield* readFile(file)
  })
