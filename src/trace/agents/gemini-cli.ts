import { type Agent, type Converter, foldersIn, type Origin, scopeOf } from "../convert/agent.ts"
import { addOnce } from "../convert/facts.ts"
import {
  instantOf,
  isObject,
  type JsonObject,
  joined,
  jsonText,
  listOf,
  objectOf,
  objectsOf,
  present,
  textOf,
  tokensOf,
} from "../convert/json.ts"
import type { Media } from "../convert/media.ts"
import type { Draft, Piece } from "../convert/piece.ts"

const SOURCES = new Map<unknown, Draft["source"]>([
  ["user", "user"],
  ["gemini", "agent"],
  ["info", "system"],
  ["warning", "system"],
  ["error", "system"],
])

const partsText = (piece: Piece, content: unknown, media: Array<Media>): string =>
  joined(
    ...[content ?? []].flat().map((part: unknown) => {
      if (!isObject(part)) return String(part)
      const { data, mimeType } = objectOf(part.inlineData)
      const { output, error } = objectOf(objectOf(part.functionResponse).response)
      const text = part.text ?? error ?? output
      return typeof text === "string"
        ? text
        : (textOf(data) && piece.attach(media, String(data), String(mimeType))) || jsonText(part)
    }),
  )

const addStep = (piece: Piece, session: string, uuid: string, message: JsonObject): void => {
  const step = piece.step(SOURCES.get(message.type) ?? "system", uuid, instantOf(message.timestamp))
  if (!SOURCES.has(message.type)) piece.gap("gemini_unknown_type_flattened_to_system")
  step.media = []
  step.message = partsText(piece, message.content, step.media)
  if (step.source !== "agent") return
  step.model = textOf(message.model)
  step.llmCalls = 1
  step.reasoning = joined(
    ...objectsOf(message.thoughts).map(({ subject, description }) => [subject, description].filter(Boolean).join(": ")),
  )
  if (isObject(message.tokens)) {
    const { input, tool, cached, output, thoughts } = message.tokens
    step.billed = {
      key: uuid,
      usage: {
        input: Math.max(0, tokensOf(input) + tokensOf(tool) - tokensOf(cached)),
        output: tokensOf(output) + tokensOf(thoughts),
        cache_read: tokensOf(cached),
        cache_creation: 0,
        cache_creation_1h: 0,
      },
      metrics: present({ extra: present({ reasoning_output_tokens: thoughts }) }),
    }
  }
  for (const [at, { id, name, args, result, status, timestamp }] of objectsOf(message.toolCalls).entries()) {
    const callId = textOf(id) ?? `${uuid}:${at}`
    const tool = textOf(name) ?? "unknown"
    const call = piece.call(step, { id: callId, scope: scopeOf(callId, session), tool, input: objectOf(args) })
    if (result === undefined && status !== "error") continue
    const media: Array<Media> = []
    const content = partsText(piece, result, media)
    const isError = status === "error"
    piece.result(call, { content, ts: instantOf(timestamp), isError, interrupted: status === "cancelled", media })
  }
}

/** A chat is one JSON document, or lines in which a message is written again each time it changes. */
const converter = (piece: Piece, { session }: Origin): Converter => {
  const messages = new Map<string, JsonObject>()
  const take = (message: JsonObject) => {
    const id = textOf(message.id) ?? `message:${messages.size}`
    const uuid = scopeOf(id, session) === null ? id : `${id}@${session}`
    messages.set(uuid, message)
    piece.record("message", "converted", { uuid, type: String(message.type), ts: instantOf(message.timestamp) })
  }
  return {
    read: (record) => {
      if (typeof record.type === "string") return take(record)
      const header = objectOf(record.$set ?? record)
      piece.facts.title = textOf(header.summary) ?? piece.facts.title
      for (const folder of listOf(header.directories)) addOnce(piece.facts.cwds, textOf(folder))
      piece.record("header", "dropped", { type: "header" })
      for (const message of objectsOf(header.messages)) take(message)
    },
    finish: () => {
      for (const [uuid, message] of messages) addStep(piece, session, uuid, message)
      return {}
    },
  }
}

export const geminiCli: Agent = {
  name: "gemini-cli",
  // Its variable names the folder that holds `.gemini`; ccusage's names that folder's `tmp`, or the folder itself.
  folders: ({ env, userHome }) =>
    foldersIn(env.GEMINI_DATA_DIR) ?? [
      `${env.GEMINI_CLI_HOME ?? userHome}/.gemini/tmp`,
      ...(env.GEMINI_CLI_HOME ? [`${env.GEMINI_CLI_HOME}/tmp`] : []),
    ],
  recognise: (path) =>
    /(?:^|\/)(?:chats\/.+|session-[^/]+)\.jsonl?$/.test(path) ? { role: "transcript", session: null } : undefined,
  wrote: (record) => "projectHash" in record || ("sessionId" in record && Array.isArray(record.messages)),
  sessionIn: (record) => textOf(record.sessionId),
  converter,
}
