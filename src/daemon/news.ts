// What the daemon tells an open page: that the store or the transcripts have changed, and how far a long read has got.
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NumberOrNull, StringOrNull } from "../platform/mod.ts"

export const News = Schema.Struct({
  /** Each of these two changes when what it names does. They mean nothing else. */
  store: Schema.String,
  transcripts: Schema.String,
  /** Rises when the process of a session that was listed as open ends. */
  closings: Schema.Int,
  /** Set while the corpus holds only a part of the transcripts. `share` is how much of the work is done. */
  reading: Schema.NullOr(Schema.Struct({ line: Schema.String, share: NumberOrNull })),
  /** Why transcripts cannot be read, if they cannot. */
  fault: StringOrNull,
  /** How many transcript files every figure leaves out. */
  unreadable: Schema.Int,
})
export type News = typeof News.Type

/** Gives the news as soon as it differs from what a page has, and else after a while. */
export type AwaitNews = (seen: News | undefined) => Effect.Effect<News>
