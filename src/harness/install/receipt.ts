import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Machine } from "../../platform/mod.ts"
import { recordOf, Strings } from "../../platform/mod.ts"
import { homePath } from "../../project/mod.ts"
import { InvalidSettingsFile } from "../errors.ts"
import { Target } from "../targets.ts"
import { readText } from "./disk.ts"

/** What Orlop has done to this machine that cannot be told from the files themselves. */
export const Receipt = Schema.Struct({
  setups: Schema.Array(
    Schema.Struct({
      ...Target.fields,
      /** When its hooks were last written. */
      at: Schema.optional(Schema.String),
    }),
  ),
  /** By the file's real path. */
  memos: recordOf(recordOf(Schema.String)),
  /** Those that Orlop made, and so removes once they are empty. */
  folders: Strings,
  started_daemon: Schema.Boolean,
})
export type Receipt = typeof Receipt.Type

const NOTHING: Receipt = { setups: [], memos: {}, folders: [], started_daemon: false }

export const receiptFile: Effect.Effect<string, never, Machine | Path> = homePath("setup.json")

export const readReceipt = Effect.gen(function* () {
  const file = yield* receiptFile
  const text = yield* readText(file)
  if (text === undefined) return NOTHING
  return yield* Effect.mapError(
    Schema.decode(Schema.parseJson(Receipt))(text),
    () => new InvalidSettingsFile({ message: `${file} is damaged; delete it and run this again` }),
  )
})
