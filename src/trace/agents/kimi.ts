// Kimi Code logs each agent's events in a `wire.jsonl`. So did Kimi CLI before it, in other shapes.
import { md5 } from "@noble/hashes/legacy.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"
import { instantOf, isObject, type JsonObject, joined, objectOf, objectsOf, textOf } from "../../platform/mod.ts"
import type { Origin, Surroundings } from "../convert/agent.ts"
import type { Draft, Fate } from "../convert/piece.ts"
import type { Reader, Reading } from "../convert/reader.ts"
import type { Turns } from "../convert/turns.ts"
import { cacheApart, countsOf } from "../convert/usage.ts"
import { objectAt } from "./side-files.ts"

const BOOKKEEPING =
  /^(?:metadata$|(?:config|context|tools|llm|permission|plan_mode|swarm_mode|goal|\w+_compaction|profile|plugin|runtime|token_counting|turn|task|prompt|mcp|interaction)\.)/
/** `SubagentEvent` repeats the subagents' own files. */
const OLD_BOOKKEEPING =
  /^(?:Step\w+|Turn\w+|Compaction\w+|Approval\w+|Question\w+|Hook\w+|MCP\w+|Btw\w+|SubagentEvent|Notification|PlanDisplay)$/

const addPart = (turns: Turns, step: Draft, part: JsonObject): void =>
  part.type === "think" ? turns.think(step, part.think) : turns.say(step, part)

const kimiCode = (turns: Turns, model: { current: unknown }) => {
  /** The response that is being written. */
  let open: { readonly uuid: unknown; readonly step: Draft } | undefined

  const stepOf = (uuid: unknown, ts: number | null): Draft => {
    // Its tokens may have been written first.
    const isSame = open !== undefined && (open.uuid ?? uuid) === uuid
    open = { uuid, step: (isSame && open?.step) || turns.response(`${uuid}:${ts}`, ts, model.current) }
    return open.step
  }

  const addEvent = (event: JsonObject, ts: number | null): Fate => {
    const { type, stepUuid, toolCallId } = event
    // A step that was cut off has no tokens, and must not get the next one's.
    if (type === "step.begin") open = undefined
    if (type === "content.part") addPart(turns, stepOf(stepUuid, ts), objectOf(event.part))
    else if (type === "tool.call") turns.call(stepOf(stepUuid, ts), String(toolCallId), event.name, event.args)
    else if (type === "tool.result") {
      const { output, isError } = objectOf(event.result)
      turns.result(toolCallId, ts, output, { isError: isError === true })
    } else return type === "step.begin" || type === "step.end" ? "dropped" : "unknown"
    return "converted"
  }

  /** Those with the scope `session` are no totals, but requests outside a turn, as for a compaction. */
  const addUsage = ({ usage: given, usageScope, model: alias }: JsonObject, ts: number | null): void => {
    const { inputOther, output, inputCacheRead, inputCacheCreation } = objectOf(given)
    const usage = cacheApart({ input: inputOther, output, reads: inputCacheRead, writes: inputCacheCreation })
    const isAside = usageScope === "session"
    const id = `${ts}:${countsOf(usage)}${isAside ? "+compaction:0" : ""}`
    const step = open && !isAside && !open.step.billed ? open.step : turns.response(id, ts, model.current)
    step.model ??= textOf(alias)
    turns.bill(step, usage)
    if (!isAside) open ??= { uuid: undefined, step }
  }

  return (record: JsonObject, id: string, ts: number | null): Fate => {
    const { type } = record
    if (type === "turn.prompt" || type === "turn.steer") {
      const isTyped = turns.subagent !== null || (objectOf(record.origin).kind ?? "user") === "user"
      turns.prompt(id, ts, record.input, () => !isTyped)
    } else if (type === "context.append_loop_event") return addEvent(objectOf(record.event), ts)
    else if (type === "usage.record") addUsage(record, ts)
    else if (type === "context.apply_compaction") turns.compaction(id, ts, record.summary)
    else if (type === "llm.request") {
      model.current = record.model
      return "dropped"
    } else return BOOKKEEPING.test(String(type)) ? "dropped" : "unknown"
    return "converted"
  }
}

const kimiCli = (turns: Turns) => {
  let step: Draft | undefined
  let billedId: unknown
  /** A call's arguments may come in parts. */
  let call: { readonly step: Draft; readonly id: string; readonly name: unknown; input: string } | undefined

  const endCall = (): void => {
    if (call) turns.call(call.step, call.id, call.name, call.input || undefined)
    call = undefined
  }

  const read = (type: unknown, payload: JsonObject, id: string, ts: number | null): Fate => {
    const current = (): Draft => (step ??= turns.response(id, ts, null))
    if (type === "ToolCallPart") {
      if (call) call.input += textOf(payload.arguments_part) ?? ""
      return "converted"
    }
    endCall()
    if (type === "StepBegin" || type === "TurnBegin") step = undefined
    if (type === "TurnBegin" || type === "SteerInput") turns.prompt(id, ts, payload.user_input)
    else if (type === "ContentPart") addPart(turns, current(), payload)
    else if (type === "ToolCall") {
      const { name, arguments: input } = objectOf(payload.function)
      call = { step: current(), id: String(payload.id), name, input: textOf(input) ?? "" }
    } else if (type === "ToolResult") {
      const { is_error, output, message } = objectOf(payload.return_value)
      const content = typeof output === "string" ? joined(output, textOf(message)) : output
      turns.result(payload.tool_call_id, ts, content, { isError: is_error === true })
    } else if (type === "StatusUpdate" && isObject(payload.token_usage)) {
      const { input_other, output, input_cache_read, input_cache_creation } = payload.token_usage
      // One response may be reported again.
      if (step?.billed && !(billedId && billedId === payload.message_id)) step = undefined
      billedId = payload.message_id
      turns.bill(
        current(),
        cacheApart({ input: input_other, output, reads: input_cache_read, writes: input_cache_creation }),
      )
    } else return type === "StatusUpdate" || OLD_BOOKKEEPING.test(String(type)) ? "dropped" : "unknown"
    return "converted"
  }
  return { read, endCall }
}

const stateOf = (path: string, around: Surroundings | undefined): JsonObject =>
  objectAt(around, path.replace(/(?:agents\/[^/]+\/)?[^/]*$/, "state.json"))

/** Kimi CLI named a folder by the MD5 of its path, and listed the paths in `kimi.json`. */
const folderAround = (path: string, around: Surroundings): string | null => {
  const [, home, hash] = /^(.*)\/sessions\/([\da-f]{32})\//.exec(path) ?? []
  if (home === undefined) {
    const { workDir, cwd } = stateOf(path, around)
    return textOf(workDir ?? cwd)
  }
  const folders = objectsOf(objectAt(around, `${home}/kimi.json`).work_dirs)
  return textOf(folders.find((each) => bytesToHex(md5(utf8ToBytes(String(each.path)))) === hash)?.path)
}

const reading = (turns: Turns, origin: Origin, remembered: JsonObject): Reading => {
  const model = { current: remembered.model }
  const [current, old] = [kimiCode(turns, model), kimiCli(turns)]
  const { title, isCustomTitle } = stateOf(origin.path ?? "", origin.around)
  if (isCustomTitle === true) turns.titled(title)
  return {
    read: (record) => {
      const { type, payload } = objectOf(record.message)
      const isOld = record.type === undefined
      const ts = instantOf(record.time ?? record.timestamp)
      // A fork copies the file, so its records keep their times and lines.
      const id = `${origin.subagent ?? ""}:${ts}:${turns.piece.line}`
      turns.formatVersion(record.protocol_version, 1)
      const fate = isOld ? old.read(type, objectOf(payload), id, ts) : current(record, id, ts)
      turns.seen(isOld ? type : (objectOf(record.event).type ?? record.type), fate, ts)
    },
    mayCutBefore: ({ type, message }) => type === "turn.prompt" || objectOf(message).type === "TurnBegin",
    finish: () => {
      old.endCall()
      return { model: model.current }
    },
  }
}

export const reader: Reader = {
  coverage: { tokens: "each response; Kimi CLI names no model", cache: "yes", failures: "yes", checked: "samples" },
  files: [
    /\/(?<session>[^/]+)\/agents\/main\/wire\.jsonl$/,
    /\/(?<session>[^/]+)\/(?:sub)?agents\/(?<subagent>[^/]+)\/wire\.jsonl$/,
    /\/(?<session>[^/]{16,})\/wire\.jsonl$/,
  ],
  leadsToFiles: (path) => /^[^/]+(?:\/[^/]+(?:\/(?:sub)?agents(?:\/[^/]+)?)?(?:\/wire\.jsonl)?)?$/.test(path),
  subagentsFolder: (path) => path.replace(/\/(?:main\/)?wire\.jsonl$/, ""),
  wrote: (record) =>
    (record.type === "metadata" && "protocol_version" in record) || objectOf(record.message).type === "TurnBegin",
  sessionIn: ({ created_at, timestamp }) => ((created_at ?? timestamp) ? `kimi-${created_at ?? timestamp}` : null),
  folderAround,
  exitCode: /Command failed with exit code: (-?\d+)\.?\s*$/,
  running: {
    program: "kimi",
    mayRunUnseen: true,
    resume: (session) => ["--session", session],
    turnIn: ({ type, event }) => {
      if (type === "turn.cancel" || type === "turn.ended" || objectOf(event).finishReason === "end_turn") return "over"
      return type === "turn.prompt" ? "open" : undefined
    },
  },
  reading,
}
