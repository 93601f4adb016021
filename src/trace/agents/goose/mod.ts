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
} from "../../../platform/mod.ts"
import type { Draft } from "../../convert/piece.ts"
import type { Reader } from "../../convert/reader.ts"
import type { Usage } from "../../convert/rows.ts"
import type { Turns } from "../../convert/turns.ts"
import { cacheWithin, NO_USAGE } from "../../convert/usage.ts"
import { gooseDatabase } from "./database.ts"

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
  database: gooseDatabase,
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
