// Only the tables named here are read: others in the same file hold credentials.

import { integerOf, textOf } from "../../../platform/mod.ts"
import {
  type DatabaseFormat,
  type DatabaseSchema,
  type Folder,
  type Places,
  rowLine,
  type Select,
} from "../../convert/agent.ts"

/** As an export begins. */
function* header(select: Select, sessions: string, id: string): Generator<string> {
  const query = `select id, parent_id, directory, title, version, time_created from ${sessions} where id = ?`
  for (const { parent_id, time_created, ...fields } of select(query, id)) {
    yield JSON.stringify({ info: { ...fields, parentID: parent_id, time: { created: time_created } }, messages: [] })
  }
}

/** A schema in which `sessions` lists the threads, and `contents` hold their rows by `session_id`, messages first. */
const schema = (sessions: string, contents: ReadonlyArray<string>, rows: DatabaseSchema["lines"]): DatabaseSchema => ({
  tables: [sessions, ...contents],
  *threads(select) {
    const counts = contents.map(
      (table) => `(select count(*) || '/' || ifnull(max(rowid), 0) from ${table} where session_id = listed.id)`,
    )
    const query = `select id, parent_id, time_updated, concat_ws(' ', time_updated, length(title), ${counts.join(", ")}) as outline
      from ${sessions} listed`
    for (const { id, parent_id, time_updated, outline } of select(query)) {
      yield { id: String(id), parent: textOf(parent_id), outline: String(outline), recency: Number(time_updated) }
    }
  },
  measure: (select, id) => {
    // `octet_length` does not load the text.
    const parts = [
      `select octet_length(title) + octet_length(directory) as size, time_updated from ${sessions} where id = ?`,
      ...contents.map((table) => `select octet_length(data), time_updated from ${table} where session_id = ?`),
    ]
    const query = `select sum(size) as size, max(time_updated) as mtime from (${parts.join(" union all ")})`
    const [sums] = select(query, ...parts.map(() => id))
    return { size: integerOf(sums?.size) ?? 0, mtime: integerOf(sums?.mtime) ?? 0 }
  },
  *lines(select, id) {
    yield* header(select, sessions, id)
    yield* rows(select, id)
  },
  *begunSince(select, time) {
    const query = `select id, parent_id, directory, time_created from ${sessions} where time_created >= cast(? as real)`
    for (const { id, parent_id, directory, time_created } of select(query, String(time))) {
      yield { id: String(id), parent: textOf(parent_id), folder: String(directory), began: Number(time_created) }
    }
  },
  changedMessages: (select, id, since) => {
    const [table = ""] = contents
    const query = `select * from ${table} where session_id = ? and time_updated >= cast(? as real) order by time_created, id`
    const changed = [...select(query, id, String(since))]
    return {
      lines: [...header(select, sessions, id), ...changed.map((row) => rowLine(table, row))],
      changedAt: changed.reduce((latest, { time_updated }) => Math.max(latest, Number(time_updated)), 0),
    }
  },
})

const version1 = schema("session", ["message", "part"], function* (select, id) {
  for (const message of select("select id, data from message where session_id = ? order by time_created, id", id)) {
    yield rowLine("message", message)
    for (const part of select(
      "select id, message_id, data from part where message_id = ? order by id",
      String(message.id),
    )) {
      yield rowLine("part", part)
    }
  }
})

/** 1.18 already has `session_message`, but empty, so it is `session_v2` that shows this version. */
const version2 = schema("session_v2", ["session_message"], function* (select, id) {
  for (const row of select("select id, type, data from session_message where session_id = ? order by seq", id)) {
    yield rowLine("session_message", row)
  }
})

const folders = ({ env, userHome }: Places): ReadonlyArray<Folder> => {
  const path = `${env.XDG_DATA_HOME || `${userHome}/.local/share`}/opencode`
  // Each release channel has a file of its own.
  const usual: Folder = { path, leadsToFiles: (name) => /^opencode[^/]*\.db$/.test(name) }
  const named = env.OPENCODE_DB
  if (!named || named === ":memory:") return [usual]
  return [{ path: /^(?:[a-z]:)?[\\/]/i.test(named) ? named : `${path}/${named}` }]
}

export const opencodeDatabase: DatabaseFormat = { folders, schemas: [version2, version1], lookalikes: /^kilo/i }
