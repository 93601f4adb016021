// The files in the home that may quote a task or a memory.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { deletePath, namesInFolder } from "../../platform/mod.ts"
import { homePath, withoutQuotations } from "../../project/mod.ts"

/** The names in a folder of the home, as paths. */
const filesIn = Effect.fnUntraced(function* (folder: string, name: RegExp, recursive = false) {
  const { join } = yield* Path
  const parent = yield* homePath(folder)
  const names = yield* namesInFolder(parent, { recursive })
  return names.filter((each) => name.test(each)).map((each) => join(parent, each))
})

export const clearFiles = Effect.fnUntraced(function* (texts: ReadonlyArray<string>, projects: ReadonlyArray<string>) {
  if (texts.length === 0) return
  const fs = yield* FileSystem
  const clear = withoutQuotations(texts)
  const textOf = (file: string) => Effect.mapError(fs.readFileString(file), ioFailed(`read ${file}`))

  const logs = yield* Effect.all([
    filesIn("", /\.(?:jsonl|log)$/),
    filesIn("daemon", /\.log$/),
    filesIn("trace", /\.log$/),
    filesIn("engine/runs", /\.(?:md|log)$/, true),
  ])
  for (const file of logs.flat()) {
    const text = yield* textOf(file)
    const cleared = clear(text)
    // In place, since a process may still be adding to it.
    if (cleared !== text) yield* Effect.mapError(fs.writeFileString(file, cleared), ioFailed(`write ${file}`))
  }

  // A workspace is named after its task's title. Both kinds of note are made again when they are needed.
  for (const file of yield* filesIn("checkouts", /\.json$/)) {
    const text = yield* textOf(file)
    if (text.includes("workspaces") && clear(text) !== text) yield* deletePath(file)
  }
  for (const file of yield* filesIn("hooks", /^paths\.json$/)) yield* deletePath(file)
  // What was fetched of a shared project is fetched again.
  for (const project of projects) yield* deletePath(yield* homePath("sync", project, "mirror.git"))

  const commands = texts.map((text) => `"command":${JSON.stringify(text)}`)
  for (const file of yield* filesIn("trust", /\.json$/)) {
    const text = yield* textOf(file)
    if ([projects, commands].every((parts) => parts.some((part) => text.includes(part)))) yield* deletePath(file)
  }
})
