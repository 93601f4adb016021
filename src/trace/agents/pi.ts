// Pi keeps a session as a tree of entries in one file. Every branch was paid for, so all are read.
import { instantOf, type JsonObject, joined, objectOf, textOf, tokensOf } from "../../platform/mod.ts"
import type { Draft } from "../convert/piece.ts"
import type { Reader } from "../convert/reader.ts"
import type { Usage } from "../convert/rows.ts"
import { blocksIn } from "../convert/turns.ts"
import { cacheApart, countsOf, isUsed } from "../convert/usage.ts"

const BOOKKEEPING: ReadonlySet<unknown> = new Set(["thinking_level_change", "custom", "label", "context_edit"])

const usageOf = ({ input, output, cacheRead, cacheWrite, cacheWrite1h }: JsonObject): Usage => {
  const usage = cacheApart({ input, output, reads: cacheRead, writes: cacheWrite })
  return { ...usage, cache_creation_1h: Math.min(usage.cache_creation, tokensOf(cacheWrite1h)) }
}

const isHeader = ({ type, id, timestamp }: JsonObject): boolean =>
  type === "session" && typeof id === "string" && timestamp !== undefined

export const reader: Reader = {
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "a real client" },
  files: [/\/\d{4}-\d\d-\d\dT[\d-]+Z_(?<session>[^/]+)\.jsonl$/],
  wrote: isHeader,
  sessionIn: (record) => (isHeader(record) ? textOf(record.id) : null),
  exitCode: /Command exited with code (-?\d+)\s*$/,
  running: {
    program: "pi",
    resume: (session) => ["--session", session],
    isOneAtATime: true,
    turnIn: ({ message }) => {
      const { role, stopReason } = objectOf(message)
      if (role === "assistant") return stopReason === "toolUse" ? "open" : "over"
      return role === "user" ? "open" : undefined
    },
  },

  reading: (turns, _, remembered) => {
    let { model, provider } = remembered
    const billOf = (usage: JsonObject) => ({ usd: objectOf(usage.cost).total, provider })
    const bill = (step: Draft, usage: JsonObject) => turns.bill(step, usageOf(usage), billOf(usage))

    /** A request that is no turn of the conversation: a tool's own, or one that keeps the cache warm. */
    const aside = (id: string, ts: number | null, usage: unknown, used: unknown) => {
      if (usage) bill(turns.response(`${id}+aside:0`, ts, used), objectOf(usage))
    }

    const addMessage = (entry: JsonObject, id: string, ts: number | null): boolean => {
      const message = objectOf(entry.message)
      const { role, content, usage } = message
      if (role === "assistant") {
        ;[model, provider] = [message.responseModel ?? message.model, message.provider]
        const step = turns.response(
          `${message.responseId ?? ""}:${ts}:${countsOf(usageOf(objectOf(usage)))}`,
          ts,
          model,
        )
        turns.blocks(step, content)
        const isCutShort = message.stopReason === "aborted" || message.stopReason === "error"
        if (isCutShort && !isUsed(usageOf(objectOf(usage)))) turns.waive(step)
        else if (usage) bill(step, objectOf(usage))
        if (message.errorMessage) turns.piece.event("api_error", { message: message.errorMessage }, { ts })
      } else if (role === "toolResult") {
        const isError = message.isError === true
        const ending = textOf(objectOf(blocksIn(content).at(-1)).text)?.slice(-100) ?? ""
        turns.result(message.toolCallId, ts, content, {
          isError,
          interrupted: (isError && /\baborted\W*$/.test(ending)) || null,
        })
        aside(id, ts, usage, null)
      } else if (role === "user") {
        const step = turns.prompt(id, ts, content)
        // Two prompts with one parent are a branch: the first was taken back.
        if (step) step.parent = textOf(entry.parentId)
      } else if (role === "bashExecution")
        turns.step("system", id, ts, joined(textOf(message.command), textOf(message.output)))
      else if (role === "custom" || role === "hookMessage") turns.step("system", id, ts, content)
      else return role === "system"
      return true
    }

    return {
      read: (entry) => {
        const { type, usage } = entry
        const ts = instantOf(entry.timestamp)
        // A fork keeps its entries' ids and times. The first version has no ids.
        const id = `${objectOf(entry.message).role ?? type}:${ts}:${entry.id ?? turns.piece.line}`
        if (type === "message") {
          const isKnown = addMessage(entry, id, ts)
          return turns.seen(
            isKnown ? type : `message/${objectOf(entry.message).role}`,
            isKnown ? "converted" : "unknown",
            ts,
          )
        }
        if (type === "session") {
          turns.formatVersion(entry.version, 3)
          turns.ranIn(entry.cwd)
          if (entry.parentSession ?? entry.branchedFrom) turns.began = ts
        } else if (type === "compaction")
          turns.compaction(id, ts, entry.summary, model, usageOf(objectOf(usage)), billOf(objectOf(usage)))
        else if (type === "branch_summary" || type === "custom_message") {
          aside(id, ts, usage, model)
          turns.step("system", id, ts, entry.summary ?? entry.content)
        } else if (type === "usage") aside(id, ts, usage, entry.model)
        else if (type === "session_info") turns.titled(entry.name)
        else if (type === "model_change") [model, provider] = [entry.modelId, entry.provider]
        else return turns.seen(type, BOOKKEEPING.has(type) ? "dropped" : "unknown", ts)
        turns.seen(type, "converted", ts)
      },
      mayCutBefore: () => true,
      finish: () => ({ model, provider }),
    }
  },
}
