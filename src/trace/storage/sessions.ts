import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { StoreError } from "../../contract/mod.ts"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { isoTime, type Span } from "../../platform/mod.ts"
import { findColumn, findNumber, NumOrNull, Text } from "../../store/mod.ts"
import { isUuid } from "../convert/agent.ts"
import type { Corpus } from "../corpus/corpus.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { AmbiguousSession, SessionNotFound } from "../errors.ts"
import { isEverything, type Selection, selected } from "./selection.ts"

export interface SessionRecord {
  readonly id: string
  readonly agent: string
  readonly agent_version: string | null
  /** As the transcript has it: not redacted. */
  readonly title: string | null
  readonly cwd: string | null
  readonly git_branch: string | null
  readonly model: string | null
  readonly started_at: number | null
  readonly ended_at: number | null
  readonly steps: number
  /** Where no repository was ever seen, the one that it is presumed to have had. */
  readonly git_dir: string | null
  readonly remote: string | null
}

const COLUMNS = `id, agent, agent_version, title, cwd, git_branch, model, started_at, ended_at, steps, remote,
  coalesce(git_dir, presumed_root || '/.git') as git_dir`

/** Newest first. With a span, those that were under way during it. */
export const listSessions = (
  selection: Selection,
  { span, limit = -1 }: { readonly span?: Span; readonly limit?: number } = {},
): Effect.Effect<ReadonlyArray<SessionRecord>, StoreError, Corpus> =>
  readCatalog(
    (sql) => sql<SessionRecord>`
          select ${sql.literal(COLUMNS)} from sessions
          where ${selected(sql, selection)}
            and ${span ? sql`coalesce(ended_at, 0) >= ${span.start} and coalesce(started_at, 0) < ${span.end}` : sql`true`}
          order by ended_at desc, id limit ${limit}`,
  )

/** The ids of the selected sessions, or nothing if that is all of them. */
export const selectedIds = (
  selection: Selection,
): Effect.Effect<ReadonlyArray<string> | undefined, StoreError, Corpus> =>
  isEverything(selection)
    ? Effect.succeed(undefined)
    : Effect.map(listSessions(selection), (sessions) => sessions.map(({ id }) => id))

const MOST_NAMED = 5

/** This id, or the only one that begins or ends so. Codex's ids differ most at the end. */
export const matchId = (
  typed: string,
  ids: ReadonlyArray<string>,
): Either.Either<string, SessionNotFound | AmbiguousSession> => {
  const part = typed.trim().toLowerCase()
  const rules = [
    (id: string) => id === typed,
    (id: string) => id.toLowerCase().startsWith(part),
    (id: string) => id.toLowerCase().endsWith(part),
  ]
  const matches = part === "" ? [] : (rules.map((rule) => ids.filter(rule)).find((found) => found.length > 0) ?? [])
  if (matches.length > 1) {
    const message = `${typed} could be any of ${matches.length} sessions: ${matches.slice(0, MOST_NAMED).join(", ")}`
    return Either.left(new AmbiguousSession({ message, hint: command`trace show ${matches[0]}` }))
  }
  return Either.fromNullable(matches[0], () => {
    const near = nearMatches(part, new Set(ids.map((id) => id.slice(0, Math.max(8, part.length)))))
    return new SessionNotFound({
      session: typed,
      message: `no session has the id ${typed}${didYouMean(near)}`,
      hint: ids.length === 0 ? command`trace status` : command`trace list`,
    })
  })
}

export const storedIds: Effect.Effect<ReadonlyArray<string>, StoreError, Corpus> = readCatalog(
  findColumn(Text)`select id from sessions`,
)

export const sessionCount = findNumber`select count(*) from sessions`

export const endedBefore = (instant: number) => findColumn(Text)`select id from sessions where ended_at < ${instant}`

/** The stored session that `matchId` finds. */
export const findSession = Effect.fnUntraced(function* (
  typed: string,
): Effect.fn.Return<SessionRecord, SessionNotFound | AmbiguousSession | StoreError, Corpus> {
  const id = yield* matchId(typed, yield* storedIds)
  const [session] = yield* listSessions({ sessions: [id] })
  return session ?? (yield* new SessionNotFound({ session: id, message: `session ${id} has just been erased` }))
})

/** Enough of an id to find it again. Time-ordered ids need their first thirteen characters. */
export const shortId = (id: string): string => {
  if (!isUuid(id)) return id
  return id[14] === "7" && id.startsWith("01") ? id.slice(0, 13) : id.slice(0, 8)
}

/** When transcripts were last read, if ever. */
export const lastMaterialized: Effect.Effect<string | null, StoreError, Corpus> = Effect.map(
  readCatalog(findColumn(NumOrNull)`select materialized_at from state`),
  ([at = null]) => (at === null ? null : isoTime(at)),
)
