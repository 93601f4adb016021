// Qwen Code writes each request's tokens as a telemetry event, and most of them again on the response's own record.
import { instantOf, integerOf, type JsonObject, objectOf, objectsOf, textOf, tokensOf } from "../../platform/mod.ts"
import type { Draft } from "../convert/piece.ts"
import type { Reader } from "../convert/reader.ts"
import type { Usage } from "../convert/rows.ts"
import { cacheWithin, countsOf } from "../convert/usage.ts"

/** Whether thoughts are in the output's own count differs by provider, but they are always in the total. */
const usageOf = (input: unknown, output: unknown, total: unknown, reads: unknown): Usage =>
  cacheWithin({ input, reads, output: tokensOf(total) > tokensOf(input) ? tokensOf(total) - tokensOf(input) : output })

/** Requests that Qwen Code makes by itself, as for a summary or a title, and that name no subagent. */
const BACKGROUND = "background"
const ATTACHED_FILES = /^\s*--- Content from referenced files ---/

const partsOf = ({ message }: JsonObject): ReadonlyArray<JsonObject> => objectsOf(objectOf(message).parts)

export const reader: Reader = {
  coverage: { tokens: "each response", cache: "reads; it writes none", failures: "yes", checked: "a real client" },
  files: [
    /\/chats\/(?:archive\/)?(?<session>[\da-f-]{32,36})\.jsonl$/i,
    /\/subagents\/(?<session>[\da-f-]{32,36})\/agent-(?<subagent>[^/]+?)\.(?:jsonl|(?<meta>meta)\.json)$/i,
  ],
  leadsToFiles: (path) => /^[^/]+(?:\/(?:chats|subagents)(?:\/.+)?)?$/.test(path),
  subagentsFolder: (path) => path.replace(/\/chats\/(?:archive\/)?([^/]+)\.jsonl$/, "/subagents/$1"),
  wrote: (record) =>
    "uuid" in record &&
    "sessionId" in record &&
    ("systemPayload" in record || Array.isArray(objectOf(record.message).parts)),
  sessionIn: (record) => textOf(record.sessionId),
  exitCode: /\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*$/,
  running: {
    program: "qwen",
    resume: (session) => ["--resume", session],
    serves: /(?:^| )(?:--(?:experimental-)?acp|serve)(?: |$)/,
    isOneAtATime: true,
  },

  reading: (turns, origin) => {
    /** By their counts: responses that so far have only their event, and those that have only their record. */
    const [announced, recorded] = [new Map<string, Draft>(), new Set<string>()]
    const unclaimed = new Map<Draft, unknown>()
    let last: Draft | undefined

    const addRequest = (event: JsonObject, id: string, ts: number | null): void => {
      const { input_token_count: input, output_token_count: output, total_token_count: total } = event
      const usage = usageOf(input, output, total, event.cached_content_token_count)
      const subagent = textOf(event.subagent_id) ?? textOf(event.subagent_name)
      if (subagent === null && recorded.delete(countsOf(usage))) return
      turns.subagent = subagent
      const step = turns.response(id, ts, event.model)
      turns.bill(step, usage)
      unclaimed.set(step, event.response_text)
      if (subagent === null) announced.set(countsOf(usage), step)
    }

    const responseFor = ({ usageMetadata, model }: JsonObject, id: string, ts: number | null): Draft => {
      // A subagent's requests are billed by their events, which are in its session's own file.
      if (origin.subagent !== null) return (!usageMetadata && last) || turns.step("agent", id, ts)
      const counts = objectOf(usageMetadata)
      const usage = usageOf(
        counts.promptTokenCount,
        counts.candidatesTokenCount,
        counts.totalTokenCount,
        counts.cachedContentTokenCount,
      )
      const isOf = ([key, step]: [string, Draft]) =>
        !usageMetadata || key === countsOf(usage) || step.billed?.usage.output === usage.output
      const [key, known] = [...announced].findLast(isOf) ?? []
      if (key !== undefined && known) {
        announced.delete(key)
        unclaimed.delete(known)
        return known
      }
      const step = turns.response(id, ts, model)
      if (usageMetadata) turns.bill(step, usage)
      recorded.add(countsOf(usage))
      return step
    }

    const addResponse = (record: JsonObject, id: string, ts: number | null): void => {
      const step = responseFor(record, id, ts)
      for (const [at, part] of partsOf(record).entries()) {
        const { id: callId, name, args } = objectOf(part.functionCall)
        if (part.functionCall) turns.call(step, textOf(callId) ?? `${id}:${at}`, name, args)
        else if (part.thought) turns.think(step, part.text)
        else if (part.text || part.inlineData) turns.say(step, part)
      }
      last = step
    }

    const addResults = (record: JsonObject, ts: number | null): void => {
      const { status, callId, resultDisplay } = objectOf(record.toolCallResult)
      const answers = partsOf(record).flatMap(({ functionResponse }) =>
        functionResponse ? [objectOf(functionResponse)] : [],
      )
      for (const { id, response } of answers) {
        const { error, output } = objectOf(response)
        const isItsOwn = answers.length === 1 || id === callId
        turns.result(id ?? callId, ts, error ?? output ?? response, {
          isError: error !== undefined || (isItsOwn && status === "error"),
          interrupted: (isItsOwn && status === "cancelled") || null,
          exitCode: isItsOwn ? integerOf(objectOf(resultDisplay).exitCode) : null,
        })
      }
    }

    const addPrompt = (record: JsonObject, id: string, ts: number | null): void => {
      const { provenance = "real_user", subtype } = record
      const parts = partsOf(record)
      const isTyped = provenance === "real_user" && !/^(?:notification|cron|goal_runtime)$/.test(String(subtype))
      const attachedAt = isTyped ? parts.findIndex(({ text }) => ATTACHED_FILES.test(String(text))) : 0
      const added = new Set(parts.slice(attachedAt < 0 ? parts.length : attachedAt).map(({ text }) => text))
      turns.prompt(id, ts, parts, (text) => added.has(text))
    }

    return {
      read: (record) => {
        const { type, subtype } = record
        const ts = instantOf(record.timestamp)
        // Some builds repeat uuids after a resume. A fork keeps both the uuid and the time.
        const id = `${record.uuid}:${ts}`
        const payload = objectOf(record.systemPayload)
        const event = objectOf(payload.uiEvent)
        turns.subagent = origin.subagent
        turns.began = record.forkedFrom ? Number.POSITIVE_INFINITY : null
        turns.ranIn(record.cwd, record.gitBranch)
        turns.facts.version ??= textOf(record.version) ?? undefined
        if (type === "user" || type === "tool_result") last = undefined
        if (type === "user") {
          announced.clear()
          recorded.clear()
          addPrompt(record, id, ts)
        } else if (type === "assistant") addResponse(record, id, ts)
        else if (type === "tool_result") addResults(record, ts)
        else if (type !== "system") return turns.seen(type, "unknown", ts)
        else if (event["event.name"] === "qwen-code.api_response") addRequest(event, id, ts)
        else if (subtype === "chat_compression")
          turns.compaction(id, ts, objectsOf(objectsOf(payload.compressedHistory)[0]?.parts)[0]?.text)
        else if (subtype === "custom_title") turns.titled(payload.customTitle)
        // The calls of its background agents are recorded only so.
        else if (subtype === "ui_telemetry") return turns.event(String(event["event.name"]), event, ts)
        else return turns.seen(`system/${subtype}`, "dropped", ts)
        turns.seen(type, "converted", ts)
      },
      mayCutBefore: ({ type }) => type === "user",
      finish: () => {
        for (const [step, text] of unclaimed) {
          Object.assign(step, { isSidechain: true, agentId: step.agentId ?? BACKGROUND })
          turns.say(step, textOf(text))
        }
        turns.began = null
        return undefined
      },
    }
  },
}
