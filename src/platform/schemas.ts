// The Schemas that most records and answers are made of. Each is built once, since every command pays for that.
import * as Schema from "effect/Schema"

export const Strings = Schema.Array(Schema.String)
export const StringOrNull = Schema.NullOr(Schema.String)
export const NumberOrNull = Schema.NullOr(Schema.Number)

export const recordOf = <A, I>(value: Schema.Schema<A, I>) => Schema.Record({ key: Schema.String, value })
