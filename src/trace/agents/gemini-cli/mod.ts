import {
  instantOf,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  present,
  textOf,
} from "../../../platform/mod.ts"
import { type Agent, type Converter, type Origin, scopeOf } from "../../convert/agent.ts"
import { addOnce } from "../../convert/facts.ts"
import type { Piece } from "../../convert/piece.ts"
import { plainText } from "./content.ts"
import { geminiFiles } from "./files.ts"
import { addSteps, type Entry, isKnownType } from "./steps.ts"

/** A later form of a message adds its tokens and results. It may also be trimmed for the model, so nothing is taken away. */
const merged = (earlier: JsonObject, later: JsonObject): JsonObject => {
  const calls = new Map(objectsOf(earlier.toolCalls).map((call, at) => [call.id ?? at, call]))
  for (const [at, call] of objectsOf(later.toolCalls).entries()) {
    if (!calls.get(call.id ?? at)?.result) calls.set(call.id ?? at, call)
  }
  const keepsContent = Array.isArray(later.content) && (later.type !== "gemini" || plainText(earlier.content) !== "")
  return {
    ...earlier,
    ...present(later),
    content: keepsContent ? earlier.content : later.content,
    toolCalls: calls.size > 0 ? [...calls.values()] : undefined,
  }
}

/** The first folder in the context that opens a chat. */
const folderIn = (record: JsonObject): string | null => {
  const context = plainText((objectsOf(record.messages ?? objectOf(record.$set).messages)[0] ?? record).content)
  const listed = context.startsWith("<session_context>") && /Workspace Directories:\*\*\r?\n +- (.+)/.exec(context)
  return listed ? textOf(listed[1]) : textOf(listOf(record.directories)[0])
}

/**
 * A chat is one JSON document, or lines in which a message is written again each time it changes. Rewinds and patches
 * change what the model is sent next, not what happened and was billed, so they remove nothing.
 */
const converter = (piece: Piece, origin: Origin): Converter => {
  const entries = new Map<string, Entry>()
  const is_sidechain = origin.subagent !== null
  let last: string | null = null
  addOnce(piece.facts.cwds, origin.folder ?? null)

  const uuidOf = (id: string) =>
    scopeOf(id, origin.session) === null ? id : `${id}@${origin.subagent ?? origin.session}`

  const take = (message: JsonObject) => {
    const uuid = uuidOf(textOf(message.id) ?? `message:${entries.size}`)
    const known = entries.get(uuid)
    if (known) known.message = merged(known.message, message)
    else {
      entries.set(uuid, { uuid, parent: last, message })
      last = uuid
    }
    const edge = { uuid, type: String(message.type), ts: instantOf(message.timestamp), is_sidechain }
    piece.record("message", isKnownType(message.type) ? "converted" : "unknown", edge)
  }

  return {
    read: (record) => {
      if (piece.facts.cwds.length === 0) addOnce(piece.facts.cwds, folderIn(record))
      if (typeof record.type === "string") return take(record)
      const command = Object.keys(record).find((key) => key.startsWith("$") && key !== "$set")
      if (command) {
        if (command === "$rewindTo") last = entries.get(uuidOf(String(record.$rewindTo)))?.parent ?? null
        const isKnown = command === "$rewindTo" || command === "$patch"
        return piece.record(command, isKnown ? "dropped" : "unknown", { type: command, is_sidechain })
      }
      const header = objectOf(record.$set ?? record)
      if (!is_sidechain) piece.facts.title = textOf(header.summary) ?? piece.facts.title
      for (const folder of listOf(header.directories)) addOnce(piece.facts.cwds, textOf(folder))
      piece.record("header", "dropped", { type: "header", is_sidechain })
      for (const message of objectsOf(header.messages)) take(message)
    },
    finish: () => {
      addSteps(piece, origin, [...entries.values()])
      return {}
    },
  }
}

export const geminiCli: Agent = {
  name: "gemini-cli",
  coverage: { tokens: "each response", cache: "reads; it writes none", failures: "yes", checked: "a real client" },
  shortName: "gemini",
  variables: ["GEMINI_CLI_HOME", "GEMINI_DATA_DIR"],
  hints: { name: /^session-\d{4}-\d\d-\d\dT/, folder: /(?:^|\/)chats\// },
  keepsSubagentsBeside: true,
  repeatsMessages: true,
  recovery: { wrote: (_, types) => types.includes("header") || types.includes("gemini") },
  ...geminiFiles,
  running: {
    program: "gemini",
    resume: (session) => ["--resume", session],
    serves: /(?:^| )--(?:experimental-)?acp(?: |$)/,
    isOneAtATime: true,
  },
  // Other agents also write documents with a `sessionId` and `messages`, but their messages have a `role`.
  wrote: (record) =>
    "projectHash" in record ||
    record.type === "gemini" ||
    isObject(record.$set) ||
    ("sessionId" in record && Array.isArray(record.messages) && !objectsOf(record.messages).some(({ role }) => role)),
  sessionIn: (record) => textOf(record.sessionId),
  folderIn,
  converter,
}
