import { type Agent, type Origin, scopeOf } from "../convert/agent.ts"
import { addOnce } from "../convert/facts.ts"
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
} from "../convert/json.ts"
import { dataUrlParts } from "../convert/media.ts"
import type { Draft, Piece } from "../convert/piece.ts"

const addCall = (piece: Piece, step: Draft, session: string, part: JsonObject): void => {
  const id = textOf(part.callID) ?? String(part.id)
  const { status, input, output, error, time, metadata } = objectOf(part.state)
  const tool = textOf(part.tool) ?? "unknown"
  const call = piece.call(step, { id, scope: scopeOf(id, session), tool, input: objectOf(input) })
  if (status !== "completed" && status !== "error") return
  piece.result(call, {
    content: textOf(error) ?? textOf(output) ?? "",
    ts: instantOf(objectOf(time).end),
    isError: status === "error",
    exitCode: integerOf(objectOf(metadata).exit),
  })
}

const addMessage = (piece: Piece, { session }: Origin, message: JsonObject, at: number): void => {
  const { id, role, time, modelID, tokens, summary } = objectOf(message.info)
  const uuid = textOf(id) ?? `message:${at}@${session}`
  const step = piece.step(role === "assistant" ? "agent" : "user", uuid, instantOf(objectOf(time).created))
  piece.record("message", "converted", { uuid, type: String(role), ts: step.ts })
  step.media = []
  step.isCompactSummary = summary === true
  for (const part of objectsOf(message.parts)) {
    const inline = dataUrlParts(textOf(part.url) ?? "")
    if (part.type === "text") step.message = joined(step.message, textOf(part.text))
    else if (inline) step.message = joined(step.message, piece.attach(step.media, ...inline))
    else if (step.source !== "agent") continue
    else if (part.type === "reasoning") step.reasoning = joined(step.reasoning, textOf(part.text))
    else if (part.type === "tool") addCall(piece, step, session, part)
  }
  if (step.source !== "agent") return
  step.model = textOf(modelID)
  step.llmCalls = 1
  if (!isObject(tokens)) return
  const cache = objectOf(tokens.cache)
  step.billed = {
    key: uuid,
    usage: {
      input: tokensOf(tokens.input),
      output: tokensOf(tokens.output),
      cache_read: tokensOf(cache.read),
      cache_creation: tokensOf(cache.write),
      cache_creation_1h: 0,
    },
    metrics: present({ extra: present({ reasoning_output_tokens: tokens.reasoning }) }),
  }
}

/** The document that `opencode export` prints. */
export const opencode: Agent = {
  name: "opencode",
  folders: () => [],
  // An export is the same session wherever it is saved.
  recognise: (path) => {
    if (!path.endsWith(".json")) return undefined
    const id = /(?:^|\/)(ses_\w+)\.json$/.exec(path)?.[1]
    return { role: "transcript", session: null, ...(id && { key: `opencode:${id}` }) }
  },
  wrote: (record) => isObject(record.info) && Array.isArray(record.messages),
  sessionIn: (record) => textOf(objectOf(record.info).id),
  converter: (piece, origin) => ({
    read: (record) => {
      const { version, directory, title } = objectOf(record.info)
      piece.facts.version = textOf(version) ?? undefined
      piece.facts.title = textOf(title) ?? undefined
      addOnce(piece.facts.cwds, textOf(directory))
      for (const [at, message] of objectsOf(record.messages).entries()) addMessage(piece, origin, message, at)
    },
    finish: () => ({}),
  }),
}
