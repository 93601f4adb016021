import * as Effect from "effect/Effect"
import { inOneStretch, readUserText, resolvePath, statOf } from "../../platform/mod.ts"
import { InvalidImport } from "../errors.ts"
import { readBacklog } from "./backlog.ts"
import { backlogAt, backlogPlaces, filesIn, filesUnder, MARKDOWN, statusesFor } from "./folders.ts"
import { readJson } from "./json.ts"
import type { Shipment } from "./records.ts"

const readFile = Effect.fnUntraced(function* (file: string) {
  const name = file === "-" ? "standard input" : file
  const text = yield* readUserText(file)
  if (!/^\s*---/.test(text) && !/\.md$/i.test(file)) return yield* inOneStretch(readJson(name, text))
  return yield* readBacklog([{ name, path: yield* resolvePath(file), text }], yield* statusesFor(file))
})

const readTaskFiles = Effect.fnUntraced(function* (names: ReadonlyArray<string>) {
  const [failures, files] = yield* Effect.partition(names, (name) =>
    Effect.all({ name: Effect.succeed(name), path: resolvePath(name), text: readUserText(name) }),
  )
  if (failures[0] && files.length === 0) return yield* failures[0]
  const board = yield* readBacklog(files, yield* statusesFor(names[0] ?? "."))
  const unreadable = [...failures.map(({ message }) => message), ...board.unreadable]
  return { ...board, unreadable, skipped: unreadable.length }
})

const leaving = (shipment: Shipment, others: ReadonlyArray<string>): Shipment => ({
  ...shipment,
  left_behind: [...shipment.left_behind, ...others],
})

/** Takes a repository, a tracker's own folder, or one folder of task files. */
const readFolder = Effect.fnUntraced(function* (folder: string) {
  const exports = [
    ...(yield* filesUnder(folder, [".", ".beads"], /^issues\.jsonl$/)),
    ...(yield* filesUnder(folder, [".taskmaster/tasks", "tasks", "."], /^tasks\.json$/)),
  ]
  const unread = (files: ReadonlyArray<string>) => files.map((file) => `${file}, which needs an import of its own`)
  const boards = yield* Effect.forEach(yield* backlogPlaces(folder), (place) => backlogAt(folder, place))
  const board = boards.find(({ files }) => files.length > 0)
  if (board) return leaving(yield* readTaskFiles(board.files), [...board.others, ...unread(exports)])
  // Before any loose Markdown: a repository may have a folder named tasks for other ends.
  const [first, ...rest] = exports
  if (first !== undefined) return leaving(yield* readFile(first), unread(rest))
  const own = yield* backlogAt(folder, ".")
  if (own.files.length > 0) return leaving(yield* readTaskFiles(own.files), own.others)
  const loose = yield* filesIn(folder, ".", MARKDOWN)
  if (loose.length > 0) return yield* readTaskFiles(loose)
  return yield* new InvalidImport({
    message: `${folder} holds neither Backlog.md tasks, a beads issues.jsonl nor task-master's tasks.json`,
  })
})

/** Reads a file or folder in any of the formats that can be imported. */
export const readShipment = Effect.fnUntraced(function* (file: string) {
  const info = file === "-" ? undefined : yield* statOf(yield* resolvePath(file))
  return info?.type === "Directory" ? yield* readFolder(file) : yield* readFile(file)
})
