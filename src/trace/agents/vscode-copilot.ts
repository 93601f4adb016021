// VS Code keeps a chat as one document, or as a log of edits to that document. It records the tokens of only the last
// request that a prompt led to, and seldom whether a tool failed.
import {
  instantOf,
  integerOf,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  textOf,
} from "../../platform/mod.ts"
import { LACKS, LACKS_CACHE } from "../convert/caveats.ts"
import type { Draft } from "../convert/piece.ts"
import { folderOfUrl, type Reader } from "../convert/reader.ts"
import type { Turns } from "../convert/turns.ts"
import { cacheApart, isUsed } from "../convert/usage.ts"
import { objectAt } from "./side-files.ts"

const [WHOLE, SET, APPEND, DELETE] = [0, 1, 2, 3]

/** Gives whether the edit could be applied. Its path comes from the file, so only the document's own fields are followed. */
const applied = (chat: JsonObject, { kind, k, v, i }: JsonObject): boolean => {
  const ownField = (holder: unknown, key: unknown): unknown =>
    typeof holder === "object" && holder !== null && Object.hasOwn(holder, String(key))
      ? Reflect.get(holder, String(key))
      : undefined
  const path = listOf(k)
  const key = String(path.at(-1))
  const holder = path.slice(0, -1).reduce(ownField, chat)
  if (typeof holder !== "object" || holder === null || key === "__proto__") return false
  if (Array.isArray(holder) && !(Number(key) <= holder.length)) return false
  if (kind === DELETE) return Reflect.deleteProperty(holder, key)
  if (kind !== APPEND) return kind === SET && Reflect.set(holder, key, v)
  return Reflect.set(holder, key, [...listOf(ownField(holder, key)).slice(0, integerOf(i) ?? undefined), ...listOf(v)])
}

/** A tool's result is text, or a tree of the prompt that it was rendered to. */
const textIn = (node: unknown): string => {
  if (typeof node === "string") return node
  if (Array.isArray(node)) return node.map(textIn).join("")
  if (!isObject(node)) return ""
  return `${node.lineBreakBefore === true ? "\n" : ""}${textIn(node.text ?? node.content ?? node.value ?? node.node ?? node.children)}`
}

const answerIn = (items: ReadonlyArray<JsonObject>): string =>
  items
    .map(({ kind, value, content, inlineReference, name }) => {
      if (kind === "inlineReference")
        return textOf(name ?? objectOf(inlineReference).name ?? objectOf(inlineReference).path) ?? ""
      return kind === undefined || kind === "markdownContent" ? textIn(value ?? content) : ""
    })
    .join("")

/** The calls as the interface showed them. They repeat the rounds' under other names, so they count only without those. */
const addShownCalls = (turns: Turns, step: Draft, items: ReadonlyArray<JsonObject>): void => {
  for (const { kind, toolCallId, toolId, toolSpecificData } of items) {
    if (kind !== "toolInvocationSerialized" || /_internal$/.test(String(toolId))) continue
    const { commandLine, terminalCommandState } = objectOf(toolSpecificData)
    const command = objectOf(commandLine).original
    turns.call(step, String(toolCallId), toolId, command ? { command } : {})
    turns.result(toolCallId, null, "", { isError: null, exitCode: integerOf(objectOf(terminalCommandState).exitCode) })
  }
}

const addRequest = (turns: Turns, request: JsonObject, id: string, ts: number | null): void => {
  const { result, message, modelId, modelState } = request
  const metadata = objectOf(objectOf(result).metadata)
  const items = objectsOf(request.response)
  const rounds = objectsOf(metadata.toolCallRounds)
  const model = metadata.resolvedModel ?? textOf(modelId)?.replace(/^copilot\//, "")
  turns.prompt(id, ts, objectOf(message).text ?? textOf(message), () => request.isSystemInitiated === true)
  turns.facts.version ??= textOf(objectOf(request.agent).extensionVersion) ?? undefined
  // Both are the workspace's folder, for a chat that was saved without `workspace.json`.
  const { scheme, path } = objectOf(items.find(({ baseUri }) => baseUri)?.baseUri)
  const base = scheme === "file" ? textOf(path)?.replace(/^\/(?=[a-z]:)|(?<=.)\/$/gi, "") : null
  if (turns.facts.cwds.length === 0) turns.ranIn(folderOfUrl(metadata.cacheKey) ?? base)

  let last: Draft | undefined
  for (const [at, round] of rounds.entries()) {
    const ended = at === rounds.length - 1 ? objectOf(modelState).completedAt : undefined
    last = turns.response(`${id}:${at}`, instantOf(round.timestamp ?? ended) ?? ts, model)
    turns.say(last, textOf(round.response))
    turns.think(last, textIn(objectOf(round.thinking).text))
    for (const call of objectsOf(round.toolCalls)) {
      turns.call(last, String(call.id), call.name, call.arguments)
      turns.result(call.id, null, textIn(objectOf(metadata.toolCallResults)[String(call.id)]), { isError: null })
    }
  }
  const given: JsonObject = { ...request, ...metadata, ...objectOf(objectOf(result).usage) }
  const usage = cacheApart({ input: given.promptTokens, output: given.outputTokens ?? given.completionTokens })
  if (!last && (isUsed(usage) || answerIn(items) !== "" || items.some(({ toolCallId }) => toolCallId))) {
    last = turns.response(`${id}:0`, ts, model)
    turns.say(last, answerIn(items))
    // Rounds are written when the request ends.
    if (result || request.isCanceled) addShownCalls(turns, last, items)
  }
  if (last && isUsed(usage)) turns.bill(last, usage, { caveats: LACKS_CACHE | (given.promptTokens ? 0 : LACKS.input) })
  turns.seen("request", "converted", ts)
}

const chatIn = (record: JsonObject): JsonObject => (record.kind === WHOLE ? objectOf(record.v) : record)

export const reader: Reader = {
  coverage: {
    tokens: "only each prompt's last request",
    cache: "no",
    failures: "only an exit code that is printed",
    checked: "samples",
  },
  files: [/\/(?:chatSessions|emptyWindowChatSessions)\/(?<session>[^/]+)\.jsonl?$/],
  leadsToFiles: (path) => /^[^/]+(?:\/chatSessions(?:\/[^/]+)?)?$/.test(path),
  replaysEdits: true,
  wrote: (record) => {
    const chat = chatIn(record)
    return Array.isArray(chat.requests) && ("responderUsername" in chat || "creationDate" in chat)
  },
  sessionIn: (record) => textOf(chatIn(record).sessionId),
  folderAround: (path, around) => {
    const [, workspace] = /^(.*)\/chatSessions\/[^/]+$/.exec(path) ?? []
    return workspace ? folderOfUrl(objectAt(around, `${workspace}/workspace.json`).folder) : null
  },
  exitCode: /Command exited with code (-?\d+)\s*$/,
  running: { mayRunUnseen: true },

  reading: (turns, { session }) => {
    let chat: JsonObject = {}
    return {
      read: (record) => {
        if (record.kind === WHOLE || record.kind === undefined) chat = chatIn(record)
        else if (!applied(chat, record))
          turns.seen(`edit of kind ${record.kind}`, Number(record.kind) <= DELETE ? "dropped" : "unknown", null)
      },
      finish: () => {
        turns.formatVersion(chat.version, 3)
        turns.titled(chat.customTitle)
        for (const [at, request] of objectsOf(chat.requests).entries())
          addRequest(
            turns,
            request,
            textOf(request.requestId) ?? `${at}@${session}`,
            instantOf(request.timestamp ?? chat.creationDate),
          )
        return undefined
      },
    }
  },
}
