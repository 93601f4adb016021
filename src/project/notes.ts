// Small files under `ORLOP_HOME/checkouts`, about repositories that Orlop has run in.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { jsonOfFile, namesInFolder, throughDraft } from "../platform/mod.ts"
import { homePath } from "./home.ts"

export const notePath = (name: string) => homePath("checkouts", name)

/** A note is only ever a help, so it makes no home where there is none, and a home that cannot be written is no fault. */
export const saveNote = Effect.fnUntraced(function* (file: string, text: string) {
  const fs = yield* FileSystem
  yield* Effect.ignore(fs.makeDirectory((yield* Path).dirname(file), { mode: 0o700 }))
  const draft = `${file}.tmp`
  yield* throughDraft({ draft, path: file }, fs.writeFileString(draft, text, { mode: 0o600 }))
}, Effect.ignore)

export const noteFiles = Effect.fnUntraced(function* (extension: string) {
  const names = yield* namesInFolder(yield* notePath(""))
  const wanted = names.filter((name) => name.endsWith(extension))
  return yield* Effect.forEach(wanted, notePath)
})

const FILES_AT_ONCE = 16

/** Those of the notes that can be read. */
export const readNotes = <A, I>(files: ReadonlyArray<string>, schema: Schema.Schema<A, I>) =>
  Effect.map(
    Effect.forEach(files, (file) => jsonOfFile(file, schema), { concurrency: FILES_AT_ONCE }),
    (notes) => notes.filter((note) => note !== undefined),
  )
