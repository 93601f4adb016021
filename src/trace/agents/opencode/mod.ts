import {
  instantOf,
  integerOf,
  isObject,
  type JsonObject,
  joined,
  objectOf,
  objectsOf,
  present,
  textOf,
  tokensOf,
} from "../../../platform/mod.ts"
import type { Agent, Converter, Origin } from "../../convert/agent.ts"
import { addOnce } from "../../convert/facts.ts"
import { ranLocally } from "../../convert/local-models.ts"
import { dataUrlParts, type Media } from "../../convert/media.ts"
import type { Billed, Draft, Piece } from "../../convert/piece.ts"
import { opencodeDatabase } from "./database.ts"
import { opencodeRunning } from "./running.ts"
import { BOOKKEEPING_TYPES, fromVersion2, type Message } from "./v2.ts"

/** What a response was billed, but for its key. Nothing if it has used no tokens: it failed, or is still under way. */
export const chargeOf = (info: JsonObject): Omit<Billed, "key"> | undefined => {
  const tokens = objectOf(info.tokens)
  const cache = objectOf(tokens.cache)
  const [input, output, reasoning] = [tokensOf(tokens.input), tokensOf(tokens.output), tokensOf(tokens.reasoning)]
  const [cache_read, cache_creation] = [tokensOf(cache.read), tokensOf(cache.write)]
  const sum = input + output + reasoning + cache_read + cache_creation
  if (sum === 0) return undefined
  // Older versions count reasoning as part of the output, and newer ones beside it.
  const isReasoningApart = info.isReasoningApart === true || tokensOf(tokens.total) === sum || reasoning > output
  return {
    tier: ranLocally(String(info.providerID), String(info.modelID)) ? "local" : null,
    usage: {
      input,
      output: output + (isReasoningApart ? reasoning : 0),
      cache_read,
      cache_creation,
      cache_creation_1h: 0,
    },
    // It writes 0 for a model that it has no price for.
    recordedUsd: typeof info.cost === "number" && info.cost > 0 ? info.cost : null,
    metrics: present({ extra: present({ reasoning_output_tokens: tokens.reasoning }) }),
  }
}

const KNOWN_PARTS: ReadonlySet<unknown> = new Set(
  "text reasoning tool file agent subtask compaction retry snapshot patch step-start step-finish".split(" "),
)
/** What a session is called until a model has named it. */
const STAND_IN_TITLE = /^(?:New|Child) session - \d{4}-/

const addCall = (piece: Piece, step: Draft, scope: string, part: JsonObject): void => {
  const id = textOf(part.callID) ?? String(part.id)
  const { status, input, output, error, time, metadata } = objectOf(part.state)
  const { exit, interrupted, sessionId, sessionID } = objectOf(metadata)
  const tool = textOf(part.tool) ?? "unknown"
  const call = piece.call(step, { id, scope, tool, input: objectOf(input) })
  if (status !== "completed" && status !== "error") return
  const content = textOf(error) ?? textOf(output) ?? ""
  const exitCode = integerOf(exit)
  // A command that was stopped has a null exit code, and a note at the end of its output.
  const ending = exit === null ? content.slice(-400) : ""
  piece.result(call, {
    content,
    ts: instantOf(objectOf(time).end),
    // A call that names no tool, or has bad arguments, is rerouted to the tool `invalid`, which completes.
    isError: status === "error" || tool === "invalid" || (exitCode ?? 0) !== 0 || /exceeding timeout/.test(ending),
    exitCode,
    interrupted: interrupted === true || error === "Tool execution aborted" || /User aborted/.test(ending) || null,
    agentId: tool === "task" || tool === "subagent" ? textOf(sessionId ?? sessionID) : null,
  })
}

/** The text and pictures in some parts. */
const contentOf = (
  piece: Piece,
  parts: ReadonlyArray<JsonObject>,
): Pick<Draft, "message"> & { media: Array<Media> } => {
  const media: Array<Media> = []
  const texts = parts.map(({ type, text, url }) => {
    const inline = dataUrlParts(textOf(url) ?? "")
    return type === "text" ? textOf(text) : inline && piece.attach(media, ...inline)
  })
  return { message: texts.reduce<string>((all, text) => joined(all, text), ""), media }
}

/** OpenCode adds attached files, reminders and its own prompts to a person's message, marked so. */
const isInjected = ({ synthetic, ignored }: JsonObject): boolean => synthetic === true || ignored === true

const converter = (piece: Piece, { session, subagent }: Origin, remembered: JsonObject): Converter => {
  let began = instantOf(remembered.began)
  /** A message from a database, whose parts are the rows after it. */
  let open: Message | undefined
  let count = 0
  const keys = new Map<string, number>()

  const begin = (source: Draft["source"], uuid: string, ts: number | null, parts: ReadonlyArray<JsonObject>): Draft =>
    Object.assign(piece.step(source, uuid, ts), contentOf(piece, parts), {
      isSidechain: subagent !== null,
      agentId: subagent,
      // A fork copies messages with their times, so these are older than their session.
      isInherited: ts !== null && began !== null && ts < began,
    })

  /** A fork gives its copies new ids, so a response is known by its times, model and tokens. */
  const keyOf = ({ time, modelID }: JsonObject, counts: ReadonlyArray<unknown>): string => {
    const { created, completed } = objectOf(time)
    const key = ["opencode", created, completed, modelID, ...counts].join(":")
    const earlier = keys.get(key) ?? 0
    keys.set(key, earlier + 1)
    return `${key}:${earlier}`
  }

  const addResponse = (uuid: string, ts: number | null, { info, parts }: Message): void => {
    const step = begin("agent", uuid, ts, parts)
    const charge = chargeOf(info)
    const key = ts === null ? uuid : keyOf(info, Object.values(charge?.usage ?? {}))
    step.isCompactSummary = info.summary === true
    step.model = textOf(info.modelID)
    step.llmCalls = 1
    if (charge) step.billed = { key, ...charge }
    for (const part of parts) {
      if (part.type === "reasoning") step.reasoning = joined(step.reasoning, textOf(part.text))
      // Some providers number their calls from zero in every response.
      else if (part.type === "tool") addCall(piece, step, key, part)
    }
  }

  const addPrompt = (uuid: string, ts: number | null, parts: ReadonlyArray<JsonObject>): void => {
    const typed = parts.filter((part) => !isInjected(part) && (part.type === "text" || part.type === "file"))
    const injected = parts.filter(isInjected)
    if (typed.length > 0) begin("user", uuid, ts, typed)
    if (injected.length > 0) begin("system", typed.length > 0 ? `${uuid}:injected` : uuid, ts, injected)
  }

  const addMessage = (message: Message): void => {
    const { id, role, time } = message.info
    const uuid = textOf(id) ?? `message:${piece.line}.${count++}@${subagent ?? session}`
    const ts = instantOf(objectOf(time).created)
    const edge = { uuid, type: String(role), ts, is_sidechain: subagent !== null }
    if (role === "assistant") addResponse(uuid, ts, message)
    else if (role === "user") addPrompt(uuid, ts, message.parts)
    piece.record("message", role === "assistant" || role === "user" ? "converted" : "unknown", edge)
    for (const { type } of message.parts) {
      if (!KNOWN_PARTS.has(type)) piece.record("part", "unknown", { type: `part/${type}`, ts })
    }
  }

  const addVersion2 = (row: JsonObject): void => {
    const message = fromVersion2(row)
    if (message) addMessage(message)
    else piece.record("message", BOOKKEEPING_TYPES.has(row.type) ? "dropped" : "unknown", { type: String(row.type) })
  }

  const addExport = (document: JsonObject): void => {
    const { version, title, time } = objectOf(document.info)
    began = instantOf(objectOf(time).created)
    piece.facts.version = textOf(version) ?? undefined
    if (subagent === null && !STAND_IN_TITLE.test(String(title))) piece.facts.title = textOf(title) ?? undefined
    addOnce(piece.facts.cwds, folderIn(document))
    for (const message of objectsOf(document.messages)) {
      if ("type" in message) addVersion2(message)
      else addMessage({ info: objectOf(message.info), parts: [...objectsOf(message.parts)] })
    }
  }

  const closeMessage = (): void => {
    if (open) addMessage(open)
    open = undefined
  }

  return {
    read: (record) => {
      const { table, id, type, message_id, data } = record
      if (table === "part") {
        if (open && open.info.id === message_id) open.parts.push({ ...objectOf(data), id })
        return
      }
      closeMessage()
      if (table === "message") open = { info: { ...objectOf(data), id }, parts: [] }
      else if (table === "session_message") addVersion2({ ...objectOf(data), id, type })
      else addExport(record)
    },
    mayCutBefore: ({ table }) => table !== "part",
    finish: () => {
      closeMessage()
      return { began }
    },
  }
}

const folderIn = (record: JsonObject): string | null => {
  const { directory, location } = objectOf(record.info)
  return textOf(directory) ?? textOf(objectOf(location).directory)
}

/** OpenCode's database, and the document that `opencode export` prints. */
export const opencode: Agent = {
  name: "opencode",
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "a real client" },
  variables: ["OPENCODE_DB"],
  hints: { name: /^ses_\w+\.json$/ },
  recovery: {
    wrote: (session) => session.startsWith("ses_"),
    keyOf: (ts, model, counts) => ["opencode", ts, model, ...counts].join(":"),
  },
  folders: () => [],
  database: opencodeDatabase,
  deletesUndone: () => true,
  running: opencodeRunning,
  recognise: (path) => {
    if (!path.endsWith(".json")) return undefined
    const id = /(?:^|\/)(ses_\w+)\.json$/.exec(path)?.[1]
    return { role: "transcript", session: null, ...(id && { key: `opencode:${id}` }) }
  },
  wrote: (record) => isObject(record.info) && Array.isArray(record.messages),
  sessionIn: (record) => textOf(objectOf(record.info).parentID) ?? textOf(objectOf(record.info).id),
  // A session has one key, in the database and in every export, so each replaces the other.
  identityIn: (record) => {
    const { id, parentID } = objectOf(record.info)
    return typeof id === "string" ? { key: `opencode:${id}`, subagent: textOf(parentID) ? id : undefined } : {}
  },
  folderIn,
  converter,
}
