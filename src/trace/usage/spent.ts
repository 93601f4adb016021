import type * as Effect from "effect/Effect"

/** The sessions that began in `folder` or under it, at or after `since`. */
export interface Watched {
  readonly key: string
  readonly folder: string
  readonly since: number
}

export interface Spent {
  /** Of the tokens that have a price. */
  readonly usd: number
  /** Input, output, and the cache's writes and reads. */
  readonly tokens: number
  readonly responses: number
  /** The models whose tokens `usd` leaves out. */
  readonly unpriced: ReadonlyArray<string>
  readonly sessions: ReadonlyArray<string>
  /** When one of their transcripts was last written. */
  readonly grewAt: number | undefined
}

export interface Meter {
  /** Has an entry for every key. It is cheap enough to call many times a second, and keeps nothing of other keys. */
  readonly read: (watched: ReadonlyArray<Watched>) => Effect.Effect<ReadonlyMap<string, Spent>>
}
