// Gives each watched folder its sessions, and counts them again when one has grown.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { PriceList } from "../../../model/mod.ts"
import { groupBy, isInFolder, type Machine, MINUTE_MS, realFolder } from "../../../platform/mod.ts"
import type { Transcripts } from "../../corpus/transcripts.ts"
import type { Meter, Spent, Watched } from "../spent.ts"
import { spentBy } from "./counting.ts"
import type { Source } from "./source.ts"
import { watchSources } from "./sources.ts"

const MOST_NESTING = 16

interface Session {
  readonly id: string
  /** The session's own transcript, unless only its subagents have one. */
  readonly first: Source
  readonly sources: ReadonlyArray<Source>
}

const sessionsOf = (sources: ReadonlyArray<Source>): ReadonlyArray<Session> => {
  const parents = new Map(sources.map(({ session, subagent }) => [subagent, session]))
  const topOf = (id: string, depth = 0): string => {
    const parent = parents.get(id)
    return parent === undefined || depth > MOST_NESTING ? id : topOf(parent, depth + 1)
  }
  return [...groupBy(sources, ({ session }) => topOf(session))].flatMap(([id, own]) => {
    const first = own.find(({ subagent }) => subagent === null) ?? own[0]
    return first ? [{ id, first, sources: own }] : []
  })
}

interface Account extends Watched {
  readonly realFolder: string
  /** Those that began in its folder, at any time. */
  sessions: ReadonlyArray<Session>
  counted?: { readonly versions: string; readonly spent: Spent }
}

const spentOn = (account: Account, prices: PriceList): Spent => {
  const begun = account.sessions.filter(({ first }) => (first.follow().began ?? account.since) >= account.since)
  const tallies = new Map(begun.map(({ id, sources }) => [id, sources.map(({ follow }) => follow())]))
  const versions = [...tallies].map(([id, own]) => `${id} ${own.map(({ version }) => version)}`).join()
  if (account.counted?.versions !== versions) account.counted = { versions, spent: spentBy(tallies, prices) }
  return account.counted.spent
}

type Needs = Transcripts | Machine | FileSystem | Path

export const openMeter = Effect.fnUntraced(function* (prices: PriceList): Effect.fn.Return<Meter, never, Needs> {
  const context = yield* Effect.context<Needs>()
  const oneAtATime = yield* Effect.makeSemaphore(1)
  const watch = yield* watchSources
  const sources: Array<Source> = []
  let accounts: ReadonlyArray<Account> = []
  let expectedAt = 0

  const accountOf = (watched: Watched): Effect.Effect<Account, never, Needs> => {
    const { key, folder, since } = watched
    const known = accounts.find((each) => each.key === key && each.folder === folder && each.since === since)
    if (known) return Effect.succeed(known)
    return Effect.map(realFolder(folder), (real) => ({ key, folder, since, realFolder: real, sessions: [] }))
  }

  const shareOut = (): void => {
    const sessions = sessionsOf(sources)
    for (const account of accounts)
      account.sessions = sessions.filter(({ first }) => isInFolder(first.folder, account.realFolder))
    const followed = new Set(accounts.flatMap((account) => account.sessions))
    for (const session of sessions) if (!followed.has(session)) for (const { forget } of session.sources) forget()
  }

  const read = Effect.fnUntraced(function* (watched: ReadonlyArray<Watched>) {
    const asked = yield* Effect.forEach(watched, accountOf)
    const isAsBefore = asked.length === accounts.length && asked.every((each) => accounts.includes(each))
    accounts = asked
    const now = yield* Clock.currentTimeMillis
    if (!isAsBefore || Math.abs(now - expectedAt) > MINUTE_MS) {
      const folders = asked.map((each) => each.realFolder)
      watch.expect(folders, now)
      expectedAt = now
    }
    const found = yield* watch.look(Math.min(...asked.map(({ since }) => since)))
    sources.push(...found)
    if (!isAsBefore || found.length > 0) shareOut()
    return new Map(asked.map((account) => [account.key, spentOn(account, prices)]))
  })

  return {
    read: (watched) => oneAtATime.withPermits(1)(Effect.uninterruptible(Effect.provide(read(watched), context))),
  }
})
