import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidData, type IoFailed, Refused } from "../contract/mod.ts"
import { recordOf } from "../platform/mod.ts"

export class InvalidBackup extends InvalidData("invalid_backup") {}
export class WouldReplace extends Refused("would_replace") {}

/** Folders as gzipped tar files. */
export class Archives extends Context.Tag("orlop/Archives")<
  Archives,
  {
    /** The file is readable by its owner only, and on disk when this ends. */
    readonly pack: (folder: string, file: string) => Effect.Effect<void, IoFailed>
    /** Takes plain files only, and writes nothing outside the folder. */
    readonly unpack: (file: string, folder: string) => Effect.Effect<void, InvalidBackup | IoFailed>
  }
>() {}

/** What a backup holds. */
export const ENTRIES = { manifest: "manifest.json", store: "store.db", corpus: "trace" } as const

export const Part = Schema.Literal("store", "transcripts")
export type Part = typeof Part.Type

export const Manifest = Schema.Struct({
  format: Schema.Literal("orlop-backup/1"),
  created_at: Schema.String,
  note: Schema.optional(Schema.String),
  /** Where it was read from, and the rows of each table that has any. */
  store: Schema.NullOr(Schema.Struct({ location: Schema.String, rows: recordOf(Schema.Int) })),
  sessions: Schema.NullOr(Schema.Int),
  settings: recordOf(Schema.Unknown),
})
export type Manifest = typeof Manifest.Type
