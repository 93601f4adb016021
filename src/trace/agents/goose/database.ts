// The queries for Goose's database.
import { instantOf, integerOf, textOf } from "../../../platform/mod.ts"
import { type DatabaseSchema, rowLine, type Select } from "../../convert/agent.ts"
import type { Reader } from "../../convert/reader.ts"

/** Columns vary by version. No other is read: some hold extensions' settings, which may have keys. */
const SESSION_COLUMNS = [
  ...["name", "description", "working_dir", "created_at", "provider_name", "accumulated_cost"],
  ...["input", "output", "cache_read", "cache_write"].map((kind) => `accumulated_${kind}_tokens`),
]

const columnsOf = (select: Select, table: string): ReadonlySet<unknown> =>
  new Set([...select("select name from pragma_table_info(?)", table)].map(({ name }) => name))

/**
 * An id such as `20260805_1` is a day's counter, which another machine has too. Its thread's has the time as well.
 * Any other is the name of the file that the session once was, and must stay so for the two to count once.
 */
const threadId = (table: string): string => {
  const isCounter = `${table}.id glob '${"[0-9]".repeat(8)}_*' and length(${table}.id) < 15`
  return `${table}.id || iif(${isCounter}, '@' || ifnull(${table}.created_at, ''), '')`
}
const sessionOf = (thread: string): string => thread.replace(/^(\d{8}_.{0,5})@.*/, "$1")

const schema = (hasLedger: boolean): DatabaseSchema => {
  const contents = ["messages", ...(hasLedger ? ["usage_ledger"] : [])]
  return {
    tables: ["sessions", ...contents],
    *threads(select) {
      const parent = columnsOf(select, "sessions").has("parent_session_id") ? "listed.parent_session_id" : "null"
      const counts = contents.map(
        (table) => `(select count(*) || '/' || ifnull(max(id), 0) from ${table} where session_id = listed.id)`,
      )
      const query = `select ${threadId("listed")} as id, ${threadId("above")} as parent, listed.updated_at,
          concat_ws(' ', listed.updated_at, length(listed.working_dir), ${counts.join(", ")}) as outline
        from sessions listed left join sessions above on above.id = ${parent}`
      for (const { id, parent, updated_at, outline } of select(query))
        yield { id: String(id), parent: textOf(parent), outline: String(outline), recency: instantOf(updated_at) ?? 0 }
    },
    measure: (select, thread) => {
      // Its times are in whole seconds, so the size also grows with the tokens.
      const ledger = hasLedger
        ? "(select count(*) from usage_ledger where session_id = sessions.id)"
        : "ifnull(accumulated_output_tokens, 0)"
      const query = `select updated_at, ${ledger} +
          (select total(octet_length(content_json)) from messages where session_id = sessions.id) as size
        from sessions where id = ?`
      const [found] = select(query, sessionOf(thread))
      return { size: integerOf(found?.size) ?? 0, mtime: instantOf(found?.updated_at) ?? 0 }
    },
    *lines(select, thread) {
      const id = sessionOf(thread)
      const held = columnsOf(select, "sessions")
      const columns = SESSION_COLUMNS.filter((name) => held.has(name))
      if (held.has("model_config_json"))
        columns.push("iif(json_valid(model_config_json), model_config_json ->> 'model_name', null) as model")
      const ledger = hasLedger
        ? [...select("select * from usage_ledger where session_id = ? order by id desc", id)]
        : []
      for (const session of select(`select ${columns.join(", ")} from sessions where id = ?`, id))
        yield JSON.stringify({ ...session, has_ledger: ledger.length > 0 })
      /** A request's row follows its messages. */
      function* requestsBefore(time: number): Generator<string> {
        while (ledger.length > 0 && !(Number(ledger.at(-1)?.created_timestamp) >= time))
          yield JSON.stringify({ table: "usage_ledger", ...ledger.pop() })
      }
      for (const { content_json, ...row } of select("select * from messages where session_id = ? order by id", id)) {
        yield* requestsBefore(Number(row.created_timestamp))
        yield rowLine("messages", { ...row, data: content_json })
      }
      yield* requestsBefore(Number.POSITIVE_INFINITY)
    },
  }
}

export const gooseDatabase: Reader["database"] = {
  schemas: [schema(true), schema(false)],
  names: /^sessions\.db$/,
  sessionOf,
}
