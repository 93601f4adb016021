// The file under ORLOP_HOME that holds a fetched table.
import * as Hash from "effect/Hash"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { BUNDLED } from "./bundled.ts"
import { stepsIn, type Table } from "./table.ts"
import type { Providers } from "./table-format.ts"

const Saved = Schema.parseJson(
  Schema.Struct({
    url: Schema.String,
    fetched_at: Schema.String,
    /** The version of the table that Orlop had bundled then. */
    bundled: Schema.String,
    /** Shows that `table` is as it was validated. Decoding it again would add a third to the time of every report. */
    checksum: Schema.Number,
    table: Schema.String,
  }),
)

export const savedText = (providers: Providers, url: string, fetched_at: string): string => {
  const table = JSON.stringify(providers)
  return Schema.encodeSync(Saved)({ url, fetched_at, bundled: BUNDLED.version, checksum: Hash.string(table), table })
}

export interface FetchedTable extends Table {
  readonly steps: ReadonlyArray<number>
}

/** The table in a saved file's text. It is `superseded` once an upgrade of Orlop has brought a later one. */
export const savedTable = (text: string): FetchedTable | "superseded" | "damaged" => {
  const saved = Option.getOrUndefined(Schema.decodeOption(Saved)(text))
  if (!saved) return "damaged"
  const date = saved.fetched_at.slice(0, 10)
  if (saved.bundled !== BUNDLED.version && date <= BUNDLED.published) return "superseded"
  if (Hash.string(saved.table) !== saved.checksum) return "damaged"
  const providers: Providers = JSON.parse(saved.table)
  return {
    providers,
    source: { kind: "package", reference: `${BUNDLED.name}, fetched from ${saved.url}`, date },
    steps: stepsIn(providers),
  }
}
