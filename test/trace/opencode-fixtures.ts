import { mkdirSync } from "node:fs"
import { dirname, join } from "node:path"
import Sqlite from "better-sqlite3"
import { onTestFinished } from "vitest"

export const T0 = Date.UTC(2026, 0, 15, 9)

const sessionTable = (name) =>
  `create table ${name} (id text primary key, parent_id text, directory text, title text, version text, time_created integer, time_updated integer);`
const rowColumns = "id text primary key, session_id text, time_created integer, time_updated integer, data text"

export const VERSION_1 = `${sessionTable("session")}
  create table message (${rowColumns});
  create table part (${rowColumns}, message_id text);
  create table credential (value text);
  insert into credential values ('a made-up secret')`
export const VERSION_2 = `${sessionTable("session_v2")} create table session_message (${rowColumns}, type text, seq integer)`

export const defaultDatabase = (env, name = "opencode.db") => join(env.HOME, ".local/share/opencode", name)

let serial = 0

export const text = (text, fields = {}) => ({ type: "text", text, ...fields })
export const tool = (tool, input, state = {}, callID = "call_0") => ({
  type: "tool",
  tool,
  callID,
  state: { status: "completed", input, output: "", ...state },
})
export const prompt = (second, ...parts) => ({ info: { role: "user", time: { created: T0 + second * 1000 } }, parts })
export const response = (second, tokens, parts = [text("Done.")], info = {}) => ({
  info: {
    role: "assistant",
    modelID: "claude-sonnet-4-5",
    providerID: "anthropic",
    cost: 0,
    time: { created: T0 + second * 1000, completed: T0 + second * 1000 + 500 },
    tokens: { input: 0, output: 0, reasoning: 0, ...tokens },
    ...info,
  },
  parts,
})

/** A database in WAL mode that its writer keeps open, as a running OpenCode does. */
export const openDatabase = (path: string, tables = VERSION_1) => {
  mkdirSync(dirname(path), { recursive: true })
  const database = new Sqlite(path)
  onTestFinished(() => void database.close())
  database.exec(`pragma journal_mode = wal; pragma synchronous = off; ${tables}`)
  const insert = (table, row) =>
    database
      .prepare(`insert into ${table} (${Object.keys(row)}) values (${Object.keys(row).map(() => "?")})`)
      .run(Object.values(row))
  const row = (session_id, time, data) => ({
    id: `row_${String(++serial).padStart(20, "0")}`,
    ...{ session_id, time_created: time, time_updated: time, data: JSON.stringify(data) },
  })
  const add = (session, messages) => {
    for (const { info, parts } of messages) {
      const message = row(session, info.time.created, info)
      insert("message", message)
      for (const part of parts) insert("part", { ...row(session, info.time.created, part), message_id: message.id })
    }
  }
  const addSession = (table, id, fields) =>
    insert(table, {
      ...{ id, directory: "/srv/app", title: "New session - 2026-01-15T09:00:00.000Z", version: "1.19.5" },
      ...{ time_created: T0, time_updated: T0, ...fields },
    })
  return {
    database,
    add,
    session: (id, messages, fields = {}) => {
      addSession("session", id, fields)
      add(id, messages)
    },
    sessionV2: (id, rows, fields = {}) => {
      addSession("session_v2", id, fields)
      for (const [seq, { type, ...data }] of rows.entries())
        insert("session_message", { ...row(id, T0, data), type, seq })
    },
  }
}
