// The recent threads in an agent's database.

import * as Either from "effect/Either"
import type { Agent, DatabaseFormat, DatabaseSchema, RecentThread, Select } from "../../convert/agent.ts"
import { schemasIn } from "../../reader/threads.ts"
import type { LiveDisk } from "./disk.ts"
import type { Source } from "./source.ts"
import { Tally } from "./tally.ts"

/** A row gets its time a moment before it is committed, and another writer may commit a later one in between. */
const OVERLAP_MS = 10_000

export interface NewThread extends RecentThread {
  readonly source: (realFolder: string) => Source
}

interface Followed {
  readonly schema: DatabaseSchema
  readonly tally: Tally
  /** What was last read, which most looks find again. */
  text: string
}

export interface DatabaseWatch {
  /** Brings the threads that are followed up to date, and gives those begun since then that no earlier look gave. */
  readonly look: (since: number) => ReadonlyArray<NewThread>
}

export const watchDatabase = (live: LiveDisk, agent: Agent, format: DatabaseFormat, path: string): DatabaseWatch => {
  const known = new Set<string>()
  const followed = new Map<string, Followed>()
  let seen: string | undefined

  const reading = <A>(read: (select: Select) => Iterable<A>): ReadonlyArray<A> | undefined =>
    Either.getOrUndefined(
      Either.try(() =>
        live.withDisk(({ databases }) => databases.untilUndisturbed(() => [...databases.read(path, read)])),
      ),
    )

  const gainOf = (select: Select, id: string, thread: Followed) => ({
    thread,
    ...(thread.schema.changedMessages?.(select, id, thread.tally.grewAt - OVERLAP_MS) ?? { lines: [], changedAt: 0 }),
  })

  const take = ({ thread, lines, changedAt }: ReturnType<typeof gainOf>): void => {
    const text = lines.join("\n")
    if (text === thread.text) return
    thread.text = text
    thread.tally.readMessages(lines.map((line) => ({ text: line, start: 0, end: 0, complete: true })))
    thread.tally.grewAt = Math.max(thread.tally.grewAt, changedAt)
  }

  const sourceOf = ({ id, parent, began }: RecentThread, schema: DatabaseSchema, folder: string): Source => {
    const origin = { session: parent ?? id, subagent: parent === null ? null : id, key: `${agent.name}:${id}` }
    const begin = (): Followed => {
      const thread = { schema, tally: new Tally(agent, origin), text: "" }
      thread.tally.began = began
      followed.set(id, thread)
      const gains = reading((select) => [gainOf(select, id, thread)])
      if (gains) gains.forEach(take)
      else seen = undefined
      return thread
    }
    return { ...origin, folder, follow: () => (followed.get(id) ?? begin()).tally, forget: () => followed.delete(id) }
  }

  return {
    look: (since) => {
      const stamp = Either.getOrUndefined(Either.try(() => live.stampOf(path)))
      if (!stamp || `${stamp.text} ${since}` === seen) return []
      const [state] =
        reading((select) => [
          {
            gains: [...followed].map(([id, thread]) => gainOf(select, id, thread)),
            threads: schemasIn(select, format).flatMap((schema) =>
              [...(schema.begunSince?.(select, since) ?? [])].map((thread) => ({ thread, schema })),
            ),
          },
        ]) ?? []
      if (!state) return []
      seen = stamp.isSettled ? `${stamp.text} ${since}` : undefined
      state.gains.forEach(take)
      return state.threads
        .filter(({ thread }) => !known.has(thread.id) && known.add(thread.id))
        .map(({ thread, schema }) => ({ ...thread, source: (folder) => sourceOf(thread, schema, folder) }))
    },
  }
}
