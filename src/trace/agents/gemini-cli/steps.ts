import {
  instantOf,
  isObject,
  type JsonObject,
  joined,
  objectOf,
  objectsOf,
  present,
  textOf,
  tokensOf,
} from "../../../platform/mod.ts"
import { type Origin, scopeOf } from "../../convert/agent.ts"
import type { Media } from "../../convert/media.ts"
import type { Billed, Draft, Piece } from "../../convert/piece.ts"
import { outcomeOf, partsOf, partsText, plainText, typedAndInjected } from "./content.ts"

export interface Entry {
  readonly uuid: string
  /** The message before it. A prompt that was taken back shares this with the one that replaced it. */
  readonly parent: string | null
  message: JsonObject
}

const NOTICE_TYPES: ReadonlySet<unknown> = new Set(["info", "warning", "error"])
export const isKnownType = (type: unknown): boolean => type === "user" || type === "gemini" || NOTICE_TYPES.has(type)

/** What the CLI has the model say to the summary that a compaction leaves. */
const SUMMARY_REPLY = "Got it. Thanks for the additional context!"

/** A message in the model's role that no request made: a stand-in, or history written again under a new id. */
const isStaged = (message: JsonObject | undefined): boolean =>
  message?.type === "gemini" &&
  Array.isArray(message.content) &&
  !message.model &&
  !message.tokens &&
  !message.toolCalls

const billedFor = (key: string, { input, tool, cached, output, thoughts }: JsonObject): Billed => ({
  key,
  usage: {
    input: Math.max(0, tokensOf(input) + tokensOf(tool) - tokensOf(cached)),
    output: tokensOf(output) + tokensOf(thoughts),
    cache_read: tokensOf(cached),
    cache_creation: 0,
    cache_creation_1h: 0,
  },
  metrics: present({ extra: present({ reasoning_output_tokens: thoughts }) }),
})

/** When `--session-file` began this chat as a copy of another, if it did. The copied messages keep their times. */
const forkTimeOf = (messages: ReadonlyArray<Entry>): number | null => {
  const notice = messages.find(({ message }) => message.type === "info" && /^import-\d+$/.test(String(message.id)))
  return instantOf(notice?.message.timestamp)
}

/** Makes steps of a chat's messages, each in its last form and in the order in which they first came. */
export const addSteps = (piece: Piece, origin: Origin, messages: ReadonlyArray<Entry>): void => {
  const { session, subagent } = origin
  const forkedAt = forkTimeOf(messages)
  const prompts = new Set<string>()
  let lastShown = ""
  let model: string | null = null
  let isCompacted = false

  const begin = (
    source: Draft["source"],
    uuid: string,
    { timestamp }: JsonObject,
    message: string,
    media?: Array<Media>,
  ) => {
    const ts = instantOf(timestamp)
    return Object.assign(piece.step(source, uuid, ts), {
      message,
      media: media ?? [],
      isSidechain: subagent !== null,
      agentId: subagent,
      isInherited: ts !== null && forkedAt !== null && ts < forkedAt,
    })
  }

  const addResponse = ({ uuid, message }: Entry): void => {
    const parts = partsOf(message.content).filter((part) => !part.functionCall)
    const media: Array<Media> = []
    const said = partsText(
      piece,
      parts.filter(({ thought }) => !thought),
      media,
    )
    const step = begin("agent", uuid, message, said, media)
    const thoughts = objectsOf(message.thoughts).map(({ subject, description }) =>
      [subject, description].filter(Boolean).join(": "),
    )
    model = textOf(message.model) ?? model
    step.model = model
    step.llmCalls = 1
    step.reasoning = joined(...thoughts) || plainText(parts.filter(({ thought }) => thought))
    if (isObject(message.tokens)) step.billed = billedFor(uuid, message.tokens)
    for (const [at, made] of objectsOf(message.toolCalls).entries()) {
      const id = textOf(made.id) ?? `${uuid}:${at}`
      const tool = textOf(made.name) ?? "unknown"
      const call = piece.call(step, { id, scope: scopeOf(id, subagent ?? session), tool, input: objectOf(made.args) })
      const outcome = outcomeOf(piece, made)
      if (outcome) piece.result(call, outcome)
    }
  }

  const addPrompt = ({ uuid, parent, message }: Entry, next: JsonObject | undefined): void => {
    const parts = partsOf(message.content)
    // A tool's result is sent back in the user's role, and its call already has it.
    if (parts.some((part) => part.functionResponse)) return
    const media: Array<Media> = []
    const text = partsText(piece, parts, media)
    if ((isStaged(next) && plainText(next?.content) === SUMMARY_REPLY) || text.startsWith("<state_snapshot>")) {
      begin("user", uuid, message, text).isCompactSummary = true
      isCompacted = true
      return
    }
    // A compaction writes the turns that it keeps again, under new ids.
    if (isStaged(next) && (isCompacted || prompts.has(text))) return
    prompts.add(text)

    let { typed, injected } = typedAndInjected(text)
    // Where the screen showed something else, such as a command's name, that is what was typed. A hook that keeps
    // the turn going shows the same prompt again.
    const shown = typedAndInjected(plainText(message.displayContent)).typed
    if (typed !== "" && shown !== "" && !typed.includes(shown))
      [typed, injected] = [shown === lastShown ? "" : shown, text]
    lastShown = shown || typed || lastShown
    if (typed !== "") begin("user", uuid, message, typed, media).parent = parent
    // The context that opens a chat has the same id in every session.
    if (injected !== "")
      begin("system", `${uuid}:injected@${subagent ?? session}`, message, injected, typed ? [] : media)
  }

  for (const [at, entry] of messages.entries()) {
    const { uuid, message } = entry
    if (message.type === "user") addPrompt(entry, messages[at + 1]?.message)
    else if (message.type !== "gemini") {
      const media: Array<Media> = []
      if (!isKnownType(message.type)) piece.gap("gemini_unknown_type_flattened_to_system")
      begin("system", uuid, message, partsText(piece, partsOf(message.content), media), media)
    } else if (!isStaged(message)) addResponse(entry)
  }
}
