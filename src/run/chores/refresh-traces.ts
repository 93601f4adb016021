import * as Effect from "effect/Effect"
import { counted, isoTime } from "../../platform/mod.ts"
import { inCorpus, materialize, planPass } from "../../trace/mod.ts"
import type { Work } from "../as-engine.ts"
import { CHORES } from "./catalog.ts"
import type { Chore, Item } from "./queue.ts"

const unread = (quiesceSeconds: number): Work<ReadonlyArray<Item>> =>
  Effect.map(inCorpus(undefined)(planPass({ quiesceSeconds })), ({ pending }) =>
    pending
      .map((files) => ({
        id: files[0]?.session ?? "",
        version: isoTime(files.reduce((latest, { mtime }) => Math.max(latest, mtime), 0)),
        summary: "read new transcripts into the corpus",
      }))
      .sort((a, b) => (a.version + a.id < b.version + b.id ? -1 : 1)),
  )

/** An item is a session with unread lines. One pass reads them all. */
export const refreshTraces: Chore = {
  spec: CHORES.refreshTraces,
  backlog: ({ threshold }) => unread(threshold("quiet-seconds")),
  act: (_, { threshold }) =>
    Effect.map(
      inCorpus(undefined, "write")(materialize({ quiesceSeconds: threshold("quiet-seconds") })),
      ({ materialized }) => `read ${counted(materialized, "session")}`,
    ),
  isDone: (item) =>
    Effect.map(unread(0), (items) => !items.some(({ id, version }) => id === item.id && version === item.version)),
}
