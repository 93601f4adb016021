// Cline keeps tasks, as its extension always has. Since version 3 its CLI keeps sessions instead.
import {
  instantOf,
  type JsonObject,
  joined,
  objectOf,
  objectsOf,
  sumOf,
  textOf,
  unpacked,
} from "../../../platform/mod.ts"
import type { Origin, Surroundings } from "../../convert/agent.ts"
import type { Draft } from "../../convert/piece.ts"
import type { Reader } from "../../convert/reader.ts"
import { blocksIn, type Turns } from "../../convert/turns.ts"
import { cacheApart, cacheWithin } from "../../convert/usage.ts"
import { objectAt } from "../side-files.ts"
import { HISTORY, openingOf, taskReader } from "./tasks.ts"

const isSession = (record: JsonObject): boolean =>
  Array.isArray(record.messages) && "updated_at" in record && ("version" in record || "sessionId" in record)

/** One call may read several files or run several commands, and then has an item for each. */
const addResult = (turns: Turns, { tool_use_id, content, is_error }: JsonObject, ts: number | null): void => {
  const items = objectsOf(blocksIn(unpacked(content))).filter((item) => "success" in item)
  const texts = items.map(({ error, result }) => joined(textOf(error), textOf(result)))
  const isError = is_error === true || items.some(({ success }) => success === false)
  turns.result(tool_use_id, ts, items.length > 0 ? texts : content, { isError })
}

const addSession = (turns: Turns, session: JsonObject, { path = "", around }: Origin): void => {
  const manifest = manifestOf(path, around)
  const responses: Array<Draft> = []
  turns.formatVersion(session.version, 1)
  let ts: number | null = null
  for (const [at, message] of objectsOf(session.messages).entries()) {
    const { role, content, metrics, modelInfo } = message
    ts = instantOf(message.ts) ?? ts
    // A fork copies messages with their ids.
    const id = message.id ? `${message.id}:${ts}` : `${at}@${session.sessionId ?? path}`
    if (role === "assistant") {
      const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, cost } = objectOf(metrics)
      const usage = cacheWithin({
        input: inputTokens,
        output: outputTokens,
        reads: cacheReadTokens,
        writes: cacheWriteTokens,
      })
      const step = turns.response(id, ts, objectOf(modelInfo).id)
      responses.push(step)
      turns.blocks(step, content)
      if (metrics) turns.bill(step, usage, { usd: cost, provider: objectOf(modelInfo).provider })
    } else {
      const said = blocksIn(content).flatMap((block): unknown => {
        const { type, text = block } = objectOf(block)
        if (type !== "tool_result")
          return textOf(text)?.replace(/^<user_input[^>]*>(.*)<\/user_input>\s*$/s, "$1") ?? block
        addResult(turns, objectOf(block), ts)
        return []
      })
      turns.prompt(id, ts, said)
    }
    turns.seen(role, "converted", ts)
  }
  // Some versions put a whole turn's tokens on its last response.
  const { outputTokens } = objectOf(objectOf(manifest.metadata).usage)
  if (outputTokens === sumOf(responses, ({ billed }) => billed?.usage.output ?? 0)) turns.cover(responses)
}

/** `ID.json`, which says where the session ran and repeats its totals. */
const manifestOf = (path: string, around: Surroundings | undefined): JsonObject => {
  const [, folder, id] = /^(.*\/([^/]+))\/[^/]+\.messages\.json$/.exec(path) ?? []
  return id ? objectAt(around, `${folder}/${id}.json`) : {}
}

const tasks = taskReader(cacheApart)

export const reader: Reader = {
  ...tasks,
  coverage: {
    tokens: "each response",
    cache: "yes, if `ui_messages.json` is there",
    failures: "yes",
    checked: "samples",
  },
  files: [
    HISTORY,
    // A subagent has a folder of its own, whose name begins with its session's, or else a file in its session's.
    /\/(?<subagent>(?<session>[^/]+?)__[^/]+)\/[^/]+\.messages\.json$/,
    /\/(?<session>[^/]+)\/\1\.messages\.json$/,
    /\/(?<session>[^/]+)\/(?<subagent>[^/]+)\.messages\.json$/,
  ],
  layout:
    /\/(?:(?:saoudrizwan\.claude-dev|\.cline\/data)\/tasks\/[^/]+\/api_conversation_history|[^/]+\.messages)\.json$/,
  isLike: ["roo-code"],
  wrote: (record) => isSession(record) || /<task>|<environment_details>/.test(openingOf(record)),
  sessionIn: (record) => textOf(record.sessionId),
  folderAround: (path, around) => textOf(manifestOf(path, around).cwd),
  exitCode: new RegExp(`${tasks.exitCode?.source}|^(?:Command failed: )?\\[?Command exited with code (-?\\d+)`, "i"),
  reading: (turns, origin, remembered) => {
    const task = tasks.reading(turns, origin, remembered)
    return {
      read: (record) => ("conversation" in record ? task.read(record) : addSession(turns, record, origin)),
    }
  },
}
