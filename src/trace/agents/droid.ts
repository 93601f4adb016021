// Factory Droid keeps a session's messages in one file, and the total of its tokens in another, which it rewrites.
import { instantOf, type JsonObject, objectOf, textOf, unique } from "../../platform/mod.ts"
import type { Draft } from "../convert/piece.ts"
import { jsonBeside, type Reader } from "../convert/reader.ts"
import { blocksIn } from "../convert/turns.ts"
import { cacheApart } from "../convert/usage.ts"

const BOOKKEEPING: ReadonlySet<unknown> = new Set(["todo_state", "agent_turn_outcome", "session_end"])

const settingsOf = (path: string): string => path.replace(/(?:\.jsonl)?$/, ".settings.json")
const isStart = ({ type, id }: JsonObject): boolean => type === "session_start" && typeof id === "string"
const isResult = (block: unknown): boolean => objectOf(block).type === "tool_result"

export const reader: Reader = {
  coverage: { tokens: "the session's total", cache: "yes", failures: "yes", checked: "samples" },
  files: [/\/(?<session>[^/]+)\.jsonl$/],
  layout: /\/\.factory\/sessions\/.+\.jsonl$/,
  keyPrefix: "droid",
  sideFiles: (path) => [settingsOf(path)],
  wrote: isStart,
  sessionIn: (record) => (isStart(record) ? textOf(record.id) : null),
  parentIn: (record) => textOf(record.callingSessionId),
  exitCode: /^(?:Error: )?Command failed \(exit code: (-?\d+)\)|\[Process exited with code (-?\d+)\]\s*$/,
  running: {
    program: "droid",
    mayRunUnseen: true,
    resume: (session) => ["--resume", session],
  },

  reading: (turns, origin) => {
    const responses: Array<Draft> = []
    let lastTime: number | null = null

    const addMessage = (message: JsonObject, id: string, ts: number | null): void => {
      const blocks = blocksIn(message.content)
      if (message.role === "assistant") {
        const isNotice = message.visibility === "user_only"
        const step = isNotice ? turns.step("system", id, ts) : turns.response(id, ts, message.modelId)
        turns.blocks(step, blocks)
        if (!isNotice) responses.push(step)
        return
      }
      for (const { tool_use_id, content, is_error } of blocks.filter(isResult).map(objectOf)) {
        const interrupted = is_error === true && /^(?:Error: )?Tool execution cancelled/.test(String(content))
        turns.result(tool_use_id, ts, content, { isError: is_error === true, interrupted: interrupted || null })
      }
      const isTyped = message.visibility !== "llm_only" && message.visibility !== "user_only"
      const said = blocks.filter((block) => !isResult(block))
      turns.prompt(id, ts, said, (text) => !isTyped || /^Contents of \S.* \(lines? \d/.test(text))
    }

    return {
      read: (record) => {
        const { type } = record
        const ts = instantOf(record.timestamp)
        const id = `${record.id ?? origin.session}:${ts}`
        lastTime = ts ?? lastTime
        if (type === "session_start") {
          turns.formatVersion(record.version, 2)
          turns.ranIn(record.cwd)
          if (record.isSessionTitleManuallySet === true) turns.titled(record.sessionTitle ?? record.title)
        } else if (type === "message") addMessage(objectOf(record.message), id, ts)
        else if (type === "compaction_state") turns.compaction(id, ts, record.summaryText)
        else return turns.seen(type, BOOKKEEPING.has(type) ? "dropped" : "unknown", ts)
        turns.seen(type, "converted", ts)
      },
      finish: () => {
        const settings = objectOf(jsonBeside(origin, settingsOf(origin.path ?? "").replace(/^.*\//, "")))
        const { inputTokens, outputTokens, cacheReadTokens, cacheCreationTokens } = objectOf(settings.tokenUsage)
        const usage = cacheApart({
          input: inputTokens,
          output: outputTokens,
          reads: cacheReadTokens,
          writes: cacheCreationTokens,
        })
        for (const step of responses) step.model ??= textOf(settings.model)
        // Nothing says how a total is divided between several models, so it then has none.
        const [model = settings.model, another] = unique(responses.map((step) => step.model))
        const id = `total:${origin.subagent ?? origin.session}`
        turns.total(id, lastTime ?? origin.mtime ?? null, another === undefined ? model : null, usage, responses)
        return undefined
      },
    }
  },
}
