import {
  instantOf,
  isObject,
  type JsonObject,
  joined,
  jsonText,
  objectOf,
  objectsOf,
  present,
  textOf,
} from "../../../platform/mod.ts"
import { type Agent, type Converter, foldersIn, type Origin, type Recognised } from "../../convert/agent.ts"
import { authorOf } from "../../convert/authors.ts"
import { addOnce } from "../../convert/facts.ts"
import { enteredWorktree } from "../../convert/git-clues.ts"
import type { Media } from "../../convert/media.ts"
import type { Draft, Fate, Outcome, Piece } from "../../convert/piece.ts"
import { dollarsOf } from "../../convert/rows.ts"
import { blocksOf, blockText, outcomeOf, reasoningIn, searchesIn, withoutContext } from "./content.ts"
import { costStateReader } from "./cost-states.ts"
import { copiedFrom, isGenerated, KNOWN_TYPES, MODE_TYPES, modelOf, planTitleIn } from "./records.ts"
import { type Response, responseReader } from "./responses.ts"
import { inlineSubagents, relayedIn } from "./subagents.ts"

const SYSTEM_EVENTS = new Set(["stop_hook_summary", "api_error", "compact_boundary", "model_refusal_fallback"])
/** Fields that every record repeats, and that an event's own columns already hold. */
const ENVELOPE = new Set(
  "type uuid parentUuid timestamp sessionId isSidechain cwd gitBranch version userType entrypoint slug".split(" "),
)
/** Some gateways number a response's calls from zero. */
const COUNTED_ID = /^(?:call_|functions\..*:)\d{1,4}$/
const SYNTHETIC = "<synthetic>"

const converter = (piece: Piece, origin: Origin, remembered: JsonObject): Converter => {
  const responses = responseReader(piece)
  const subagents = inlineSubagents(objectOf(remembered.subagents))
  const costStates = costStateReader(piece, objectOf(remembered.costStates))
  const responseOfLine = new Map<string, Response>()
  const callers = new Set<Draft>()
  /** The prompts since the last record that was copied from another session. */
  const prompts: Array<Draft> = []
  const searching = new Map<string, Draft>()
  const seenRecords = new Set<string>()
  const seenCalls = new Set<string>()
  const seenResults = new Set<string>()
  /** Results that came before their call, or without one. */
  const early = new Map<
    string,
    { readonly block: JsonObject; readonly record: JsonObject; readonly outcome: Outcome }
  >()
  let isNamedByUser = remembered.isNamedByUser === true
  /** The subagent of the record being read, if that has no `agentId`. */
  let unnamed: string | null = null
  let isRelaying = false

  const isRepeat = ({ uuid }: JsonObject): boolean =>
    typeof uuid === "string" && uuid !== "" && seenRecords.size === seenRecords.add(uuid).size
  const isSidechain = (record: JsonObject) => record.isSidechain === true || origin.subagent !== null
  const isForeign = (record: JsonObject) =>
    isRelaying || (copiedFrom(record) ?? textOf(record.sessionId) ?? origin.session) !== origin.session
  const agentOf = (record: JsonObject) =>
    textOf(record.agentId) ?? origin.subagent ?? (record.isSidechain === true ? unnamed : null)
  const uuidOf = (record: JsonObject) => textOf(record.uuid) ?? `L${piece.line}@${origin.subagent ?? origin.session}`

  const begin = (source: Draft["source"], record: JsonObject, ts: number | null): Draft => {
    const step = piece.step(source, uuidOf(record), ts, false)
    step.parent = textOf(record.parentUuid)
    step.isSidechain = isSidechain(record)
    step.agentId = agentOf(record)
    step.isRelayed = isRelaying
    step.isForeign = isForeign(record)
    step.extra = { cwd: record.cwd, is_meta: record.isMeta || undefined }
    return step
  }

  const call = (step: Draft, block: JsonObject, id: string, responseId: string | null) => {
    const scope = COUNTED_ID.test(id) ? (responseId ?? origin.session) : null
    if (seenCalls.has(`${scope}${id}`)) return
    seenCalls.add(`${scope}${id}`)
    const input = isObject(block.input) ? block.input : (present({ input: block.input }) ?? {})
    const made = piece.call(step, { id, scope, tool: textOf(block.name) ?? "unknown", input })
    if (made.tool === "WebSearch") searching.set(id, step)
    if (made.tool === "Task") subagents.called(id, input.prompt)
    const waiting = early.get(id)
    if (waiting && early.delete(id)) piece.result(made, waiting.outcome)
  }

  /** A fork begins with a copy of its parent's history, of which only the responses say so. */
  const noteCopy = (record: JsonObject): void => {
    const parent = copiedFrom(record)
    if (parent === null || parent === origin.session || isSidechain(record)) return
    piece.facts.forked_from = parent
    for (const prompt of prompts.splice(0)) prompt.isForeign = true
  }

  const assistant = (record: JsonObject, ts: number | null, wasSeen: boolean): Fate => {
    const message = objectOf(record.message)
    const uuid = uuidOf(record)
    const repeated = wasSeen ? responseOfLine.get(uuid) : undefined
    if (repeated?.step.llmCalls) responses.bill(repeated, record)
    if (wasSeen) return "dropped"
    const response = responses.of(agentOf(record), record, () => begin("agent", record, ts))
    const { step, id } = response
    responseOfLine.set(uuid, response)
    if (step.uuids[0] !== uuid) step.uuids.push(uuid)
    step.llmCalls = message.model === SYNTHETIC ? 0 : 1
    if (step.llmCalls > 0) {
      step.model ??= modelOf(record)
      responses.bill(response, record)
    }
    if (message.stop_reason) step.extra = { ...step.extra, stop_reason: message.stop_reason }

    const original = textOf(objectOf(record.forkedFrom).messageUuid) ?? uuid
    step.instance ??= original
    for (const block of blocksOf(message.content)) {
      const fields = objectOf(block)
      const reasoning = reasoningIn(fields)
      if (reasoning !== undefined) step.reasoning = joined(step.reasoning, reasoning.trim())
      else if (fields.type === "tool_use" && typeof fields.id === "string") {
        // Progress records relay only the lines that call a tool, so such a line is the one that every copy has.
        if (!callers.has(step)) step.instance = original
        callers.add(step)
        call(step, fields, fields.id, id !== null && responses.isAmbiguous(id) ? original : id)
      } else {
        step.media ??= []
        step.message = joined(step.message, blockText(piece, block, step.media).trim())
      }
    }
    for (const iteration of response.iterations) iteration.instance = step.instance
    return "converted"
  }

  const result = (record: JsonObject, block: JsonObject, id: string, ts: number | null): boolean => {
    const open = piece.openCall(id)
    if (!open && seenResults.has(id)) return false
    seenResults.add(id)
    const given = outcomeOf(piece, block, objectOf(record.toolUseResult), ts)
    const outcome = { ...given, agentId: given.agentId ?? subagents.startedBy(id), isForeign: isForeign(record) }
    const caller = searching.get(id)
    if (caller) caller.searches = (caller.searches ?? 0) + searchesIn(objectOf(record.toolUseResult))
    if (open) piece.result(open, outcome)
    else early.set(id, { block, record, outcome })
    return true
  }

  const prompt = (record: JsonObject, text: string, ts: number | null): Draft => {
    // Text whose opening words would pass for a person's is set apart here, where its record tells what it is.
    const step = begin(isGenerated(record) && authorOf(text) === "human" ? "system" : "user", record, ts)
    step.message = text
    step.isCompactSummary = record.isCompactSummary === true
    prompts.push(step)
    return step
  }

  const user = (record: JsonObject, content: unknown, ts: number | null): Fate => {
    const media: Array<Media> = []
    const texts: Array<string> = []
    let answered = false
    for (const block of blocksOf(content)) {
      if (isObject(block) && block.type === "tool_result" && typeof block.tool_use_id === "string") {
        answered = result(record, block, block.tool_use_id, ts) || answered
      } else texts.push(blockText(piece, block, media))
    }
    const { typed, context } = withoutContext(texts)
    const isPrompt = typed.trim() !== ""
    responses.input(agentOf(record), isPrompt && !answered && record.type === "user" && !record.isMeta)
    if (!isPrompt) return answered ? "converted" : "dropped"
    if (context !== "") prompt({ ...record, uuid: `${uuidOf(record)}+context`, parentUuid: null }, context, ts)
    prompt(record, typed, ts).media = media
    if (record.planContent) piece.facts.first_prompt ??= planTitleIn(record)
    return "converted"
  }

  const progress = (record: JsonObject): Fate | undefined => {
    const relayed = relayedIn(record)
    if (!relayed) return undefined
    if (typeof record.parentToolUseID === "string") subagents.link(record.parentToolUseID, String(relayed.agentId))
    isRelaying = true
    const fate = conversation(relayed, instantOf(relayed.timestamp), relayed.uuid !== record.uuid && isRepeat(relayed))
    isRelaying = false
    return fate
  }

  const capture = (record: JsonObject, subtype: string | null, ts: number | null, payload?: JsonObject): Fate => {
    const body = payload ?? Object.fromEntries(Object.entries(record).filter(([key]) => !ENVELOPE.has(key)))
    piece.event(String(record.type), body, {
      ts,
      subtype,
      uuid: textOf(record.uuid),
      parent_uuid: textOf(record.parentUuid),
      tool_use_id: textOf(body.toolUseID),
      is_sidechain: isSidechain(record),
    })
    return "captured"
  }

  const bookkeeping = (record: JsonObject, type: string, ts: number | null): Fate => {
    const relayed = type === "progress" ? progress(record) : undefined
    if (relayed) return relayed
    const attachment = objectOf(record.attachment)
    const subtype = textOf(type === "attachment" ? attachment.type : record.subtype) ?? ""
    if (type === "attachment" && subtype === "queued_command") {
      // A prompt typed during a turn is recorded nowhere else.
      capture(record, subtype, ts, attachment)
      return user({ ...attachment, ...record }, attachment.prompt, ts) === "converted" ? "converted" : "captured"
    }
    if (type === "attachment" && subtype.startsWith("hook_")) return capture(record, subtype, ts, attachment)
    if (type === "system" && SYSTEM_EVENTS.has(subtype)) return capture(record, subtype, ts)
    if (type === "cost-state" && !isSidechain(record)) {
      piece.facts.reported_cost_usd = dollarsOf(record.totalCostUSD) ?? piece.facts.reported_cost_usd
      if (!isForeign(record)) costStates.state(record)
    }
    if (type === "custom-title" || (type === "ai-title" && !isNamedByUser)) {
      piece.facts.title = textOf(record.customTitle ?? record.aiTitle)?.slice(0, 200) ?? piece.facts.title
      isNamedByUser = type === "custom-title"
    }
    if (MODE_TYPES.has(type)) return capture(record, null, ts)
    piece.gap("non_message_records_dropped")
    return KNOWN_TYPES.has(type) ? "dropped" : "unknown"
  }

  const conversation = (record: JsonObject, ts: number | null, wasSeen: boolean): Fate => {
    if (record.type === "assistant") return assistant(record, ts, wasSeen)
    return wasSeen ? "dropped" : user(record, objectOf(record.message).content, ts)
  }

  const fateOf = (record: JsonObject, type: string, ts: number | null): Fate => {
    const wasSeen = isRepeat(record)
    if (record.isSidechain === true && !record.agentId && origin.subagent === null) unnamed = subagents.follow(record)
    if (type !== "user" && type !== "assistant") return wasSeen ? "dropped" : bookkeeping(record, type, ts)
    noteCopy(record)
    if (ts !== null && !isSidechain(record)) costStates.message(ts, type === "assistant" && !isForeign(record))
    return conversation(record, ts, wasSeen)
  }

  return {
    read: (record) => {
      const type = textOf(record.type) ?? "unknown"
      const uuid = textOf(record.uuid)
      const ts = instantOf(record.timestamp)
      const message = objectOf(record.message)
      piece.facts.version ??= textOf(record.version) ?? undefined
      addOnce(piece.facts.cwds, textOf(record.cwd))
      addOnce(piece.facts.branches, textOf(record.gitBranch))
      if (record.type === "worktree-state") piece.addClue(enteredWorktree(objectOf(record.worktreeSession)))
      if (record.parentUuid) piece.gap("parent_chain_flattened")

      const toolIds = objectsOf(message.content).flatMap((block) =>
        block.type === "tool_use" || block.type === "tool_result" ? [block.id ?? block.tool_use_id] : [],
      )
      piece.record(type, fateOf(record, type, ts), {
        uuid: type === "user" || type === "assistant" ? uuidOf(record) : uuid,
        parent_uuid: textOf(record.parentUuid),
        message_id: textOf(message.id),
        type,
        ts,
        is_sidechain: isSidechain(record),
        is_compact_summary: record.isCompactSummary === true,
        tool_use_ids: toolIds.length > 0 ? jsonText(toolIds) : null,
      })
    },

    mayCutBefore: (record) => {
      if (record.type !== "assistant" || (origin.subagent === null && record.isSidechain === true)) return false
      return responses.begins(agentOf(record), record)
    },

    finish: () => {
      for (const [id, { block, record, outcome }] of early) {
        const tool = textOf(block.name ?? block.tool_name)
        const step = tool === null ? undefined : begin("agent", record, outcome.ts)
        if (step) step.llmCalls = 0
        piece.result(step && tool ? piece.call(step, { id, scope: null, tool, input: {} }) : { id }, outcome)
      }
      return {
        isNamedByUser,
        subagents: subagents.remembered(),
        costStates: costStates.remembered(),
      }
    },
  }
}

const recognise = (path: string): Recognised | undefined => {
  const parts = path.split("/")
  const inner = parts.findIndex((part, at) => at > 0 && (part === "subagents" || part === "tool-results"))
  const session = parts[inner - 1]
  if (session && parts[inner] === "tool-results") return { role: "tool-output", session }
  const [, name = "", extension] = /^(.+?)\.(jsonl|meta\.json)$/.exec(parts.at(-1) ?? "") ?? []
  if (extension === undefined || name === "journal") return undefined
  const subagent = session || name.startsWith("agent-") ? name.replace(/^agent-/, "") : undefined
  if (extension === "jsonl") return { role: "transcript", session: session ?? (subagent ? null : name), subagent }
  return session ? { role: "subagent-meta", session, subagent } : undefined
}

export const claudeCode: Agent = {
  name: "claude-code",
  folders: ({ env, userHome }) =>
    (
      foldersIn(env.CLAUDE_CONFIG_DIR) ?? [
        `${userHome}/.claude`,
        `${env.XDG_CONFIG_HOME ?? `${userHome}/.config`}/claude`,
      ]
    ).map((folder) => `${folder}/projects`),
  recognise,
  wrote: (record) =>
    KNOWN_TYPES.has(String(record.type)) && (isObject(record.message) || "sessionId" in record || "leafUuid" in record),
  sessionIn: (record) => textOf(record.sessionId),
  converter,
}
