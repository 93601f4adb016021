// Goose keeps sessions in a database, with a ledger of requests since its schema 15. Before that it wrote files.
import {
  instantOf,
  integerOf,
  type JsonObject,
  objectOf,
  objectsOf,
  parseJson,
  textOf,
  tokensOf,
} from "../../platform/mod.ts"
import { type DatabaseSchema, rowLine, type Select } from "../convert/agent.ts"
import type { Draft } from "../convert/piece.ts"
import type { Reader } from "../convert/reader.ts"
import type { Usage } from "../convert/rows.ts"
import type { Turns } from "../convert/turns.ts"
import { cacheWithin, NO_USAGE } from "../convert/usage.ts"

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

const usageOf = (row: JsonObject, prefix = ""): Usage =>
  cacheWithin({
    input: row[`${prefix}input_tokens`],
    output: row[`${prefix}output_tokens`],
    reads: row[`${prefix}cache_read_tokens`],
    writes: row[`${prefix}cache_write_tokens`],
  })

const addBlocks = (turns: Turns, step: Draft, blocks: ReadonlyArray<JsonObject>): void => {
  for (const block of blocks) {
    const { name, arguments: input } = objectOf(objectOf(block.toolCall).value)
    if (/toolRequest$/i.test(String(block.type))) turns.call(step, String(block.id), name, input)
    // A stream may be stored a word to a block.
    else if (block.type === "thinking" || block.type === "reasoning")
      step.reasoning = (step.reasoning ?? "") + (textOf(block.thinking ?? block.text) ?? "")
    else if (block.type === "text") step.message += textOf(block.text) ?? ""
    else if (block.type === "image") turns.say(step, block)
  }
}

const addResult = (turns: Turns, { id, toolResult }: JsonObject, ts: number | null): void => {
  const { status, value, error } = objectOf(toolResult)
  const { content = value, isError, structuredContent } = objectOf(value)
  // A tool may give the same text once for the model and once for the person.
  const forModel = objectsOf(content).filter(({ annotations }) => String(objectOf(annotations).audience) !== "user")
  turns.result(id, ts, objectOf(error).message ?? error ?? forModel, {
    isError: status === "error" || isError === true,
    exitCode: integerOf(objectOf(structuredContent).exit_code),
  })
}

const isHeader = (record: JsonObject): boolean =>
  ("working_dir" in record || "message_count" in record) && ("description" in record || "name" in record)
const isResult = ({ type }: JsonObject): boolean => type === "toolResponse"

export const reader: Reader = {
  coverage: {
    tokens: "each response; in older versions, the session's total",
    cache: "yes",
    failures: "yes",
    checked: "samples",
  },
  files: [/\/(?<session>[^/]+)\.jsonl$/],
  layout: /\/goose\/(?:data\/)?sessions\/[^/]+\.jsonl$/,
  leadsToFiles: (path) => !path.includes("/"),
  // The database has taken in the old files, and so stands for them.
  keyPrefix: "goose",
  database: { schemas: [schema(true), schema(false)], names: /^sessions\.db$/, sessionOf },
  replacesItself: () => true,
  wrote: isHeader,
  folderIn: (record) => textOf(record.working_dir),
  exitCode: /Command exited with code (-?\d+)\s*$/,
  running: {
    program: "goose",
    mayRunUnseen: true,
    resume: (session) => ["session", "--resume", "--session-id", session],
  },

  reading: (turns, origin, remembered) => {
    let header = objectOf(remembered.header)
    let lastTime: number | null = null
    /** Those that no request of the ledger is yet known to have written, with the output that each says it had. */
    const unbilled = new Map<Draft, number>()
    const steps = new Map<string, Draft>()
    const own = (name: unknown) => `${origin.subagent ?? origin.session}:${instantOf(header.created_at)}:${name}`

    const addMessage = (row: JsonObject, ts: number | null): void => {
      const blocks = objectsOf(row.data ?? row.content)
      const metadata = objectOf(row.metadata ?? parseJson(textOf(row.metadata_json) ?? ""))
      const messageId = textOf(row.message_id ?? row.id)
      // A fork copies messages with their ids and times.
      const id = messageId ? `${messageId}:${ts}` : own(turns.piece.line)
      if (row.role !== "assistant") {
        for (const block of blocks.filter(isResult)) addResult(turns, block, ts)
        const said = blocks.filter(({ type }) => type === "text" || type === "image")
        turns.prompt(`user:${id}`, ts, said, () => metadata.userVisible === false)
        return
      }
      // One response may span several rows, so with a ledger a row is no request by itself.
      const step =
        steps.get(id) ?? (header.has_ledger ? turns.step("agent", id, ts) : turns.response(id, ts, header.model))
      if (!steps.has(id) && !step.isInherited) unbilled.set(step, 0)
      if (metadata.usage && unbilled.has(step)) unbilled.set(step, tokensOf(objectOf(metadata.usage).outputTokens))
      steps.set(id, step)
      addBlocks(turns, step, blocks)
    }

    const addRequest = (row: JsonObject, ts: number | null): void => {
      const [id, usage, bill] = [
        own(`request ${row.id}`),
        usageOf(row),
        { usd: row.cost, provider: header.provider_name },
      ]
      const model = row.model ?? header.model
      // What the session had used before there was a ledger.
      if (row.cost_source === "carried_forward") turns.total(id, ts, model, usage, [], bill)
      else if (row.is_compaction) turns.compaction(id, ts, null, model, usage, bill)
      else {
        const waiting = [...unbilled]
        const [found] =
          waiting.find(([, output]) => output > 0 && output === usage.output) ??
          waiting.findLast(([, output]) => output === 0) ??
          []
        const step = found ?? turns.response(id, ts, model)
        unbilled.delete(step)
        turns.bill(Object.assign(step, { model: textOf(model), llmCalls: 1 }), usage, bill)
      }
    }

    return {
      read: (record) => {
        const ts = instantOf(record.created_timestamp ?? record.created)
        lastTime = ts ?? lastTime
        if (record.table === "usage_ledger") addRequest(record, ts)
        else if ("role" in record) addMessage(record, ts)
        else if (isHeader(record)) {
          header = record
          turns.ranIn(header.working_dir)
          const name = textOf(header.name) ?? textOf(header.description)
          if (!/^(?:CLI Session|New (?:Chat|session))/i.test(name ?? "")) turns.titled(name)
          // A prompt may be dated a moment before the session that it opens.
          const created = instantOf(header.created_at)
          turns.began = created && created - 2000
        } else return turns.seen("row", "unknown", ts)
        turns.seen(record.table ?? record.role ?? "session", "converted", ts)
      },
      mayCutBefore: ({ role, data }) =>
        header.has_ledger === true && role === "user" && !objectsOf(data).some(isResult),
      finish: () => {
        const bill = { usd: header.accumulated_cost, provider: header.provider_name }
        const usage = header.has_ledger ? NO_USAGE : usageOf(header, "accumulated_")
        turns.total(own("total"), lastTime, header.model, usage, unbilled.keys(), bill)
        return { header }
      },
    }
  },
}
