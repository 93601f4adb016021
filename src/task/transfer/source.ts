import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { jsonLinesIn } from "../../contract/mod.ts"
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
        Either.mapLeft((why) => invalidAt(place, `not JSON (${why})`)),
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

/** Takes the repository, its `backlog` or `.beads` folder, or one folder of task files. */
const readFolder = (folder: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const paths = yield* Path
    const filesIn = (relative: string, pattern: RegExp) =>
      Effect.gen(function* () {
        const names = yield* Effect.option(fs.readDirectory(yield* resolvePath(paths.join(folder, relative))))
        return Option.getOrElse(names, () => [])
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

    for (const root of ["backlog", ".backlog", "."]) {
      const names = yield* taskFiles(BACKLOG_FOLDERS.map((each) => paths.join(root, each)))
      if (names.length > 0) return yield* backlogOf(names)
    }
    const [beads] = [...(yield* filesIn(".", /^issues\.jsonl$/)), ...(yield* filesIn(".beads", /^issues\.jsonl$/))]
    if (beads !== undefined) return yield* readFile(beads)
    const loose = yield* taskFiles(["."])
    if (loose.length > 0) return yield* backlogOf(loose)
    return yield* new InvalidImport({ message: `${folder} holds neither Backlog.md tasks nor a beads issues.jsonl` })
  })

/** Reads a file or folder in any of the formats that can be imported. */
export const readShipment = (file: string) =>
  Effect.gen(function* () {
    const info = file === "-" ? Option.none() : yield* Effect.option((yield* FileSystem).stat(yield* resolvePath(file)))
    return Option.getOrUndefined(info)?.type === "Directory" ? yield* readFolder(file) : yield* readFile(file)
  })
