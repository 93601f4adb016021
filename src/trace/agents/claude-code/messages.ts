// The conversation in a transcript: its `user` and `assistant` records.

import { isObject, type JsonObject, joined, objectOf, present, textOf } from "../../../platform/mod.ts"
import { authorOf } from "../../convert/authors.ts"
import type { Media } from "../../convert/media.ts"
import type { Draft, Fate } from "../../convert/piece.ts"
import { blocksIn } from "../../convert/turns.ts"
import { blockText, outcomeOf, reasoningIn, searchesIn, withoutContext } from "./content.ts"
import { copiedFrom, isGenerated, modelOf, planTitleIn } from "./records.ts"
import { agentOf, beginStep, isForeign, isSidechain, type Transcript, uuidOf } from "./transcript.ts"

/** Some gateways number a response's calls from zero. */
const COUNTED_ID = /^(?:call_|functions\..*:)\d{1,4}$/
const SYNTHETIC = "<synthetic>"

const addCall = (file: Transcript, step: Draft, block: JsonObject, id: string, responseId: string | null) => {
  const scope = COUNTED_ID.test(id) ? (responseId ?? file.origin.session) : null
  if (file.seen.calls.has(`${scope}${id}`)) return
  file.seen.calls.add(`${scope}${id}`)
  const input = isObject(block.input) ? block.input : (present({ input: block.input }) ?? {})
  const made = file.piece.call(step, { id, scope, tool: textOf(block.name) ?? "unknown", input })
  if (made.tool === "WebSearch") file.searching.set(id, step)
  if (made.tool === "Task") file.subagents.called(id, input.prompt)
  const waiting = file.early.get(id)
  if (waiting && file.early.delete(id)) file.piece.result(made, waiting.outcome)
}

/** A fork begins with a copy of its parent's history, of which only the responses say so. */
export const noteCopy = (file: Transcript, record: JsonObject): void => {
  const parent = copiedFrom(record)
  if (parent === null || parent === file.origin.session || isSidechain(file, record)) return
  file.piece.facts.forked_from = parent
  for (const prompt of file.prompts.splice(0)) prompt.isForeign = true
}

const readAssistant = (file: Transcript, record: JsonObject, ts: number | null, wasSeen: boolean): Fate => {
  const message = objectOf(record.message)
  const uuid = uuidOf(file, record)
  const repeated = wasSeen ? file.responseOfLine.get(uuid) : undefined
  if (repeated?.step.llmCalls) file.responses.bill(repeated, record)
  if (wasSeen) return "dropped"
  const response = file.responses.of(agentOf(file, record), record, () => beginStep(file, "agent", record, ts))
  const { step, id } = response
  file.responseOfLine.set(uuid, response)
  if (step.uuids[0] !== uuid) step.uuids.push(uuid)
  step.llmCalls = message.model === SYNTHETIC ? 0 : 1
  if (step.llmCalls > 0) {
    step.model ??= modelOf(record)
    file.responses.bill(response, record)
  }
  if (message.stop_reason) step.extra = { ...step.extra, stop_reason: message.stop_reason }

  const original = textOf(objectOf(record.forkedFrom).messageUuid) ?? uuid
  step.instance ??= original
  for (const block of blocksIn(message.content)) {
    const fields = objectOf(block)
    const reasoning = reasoningIn(fields)
    if (reasoning !== undefined) step.reasoning = joined(step.reasoning, reasoning.trim())
    else if (fields.type === "tool_use" && typeof fields.id === "string") {
      // Progress records relay only the lines that call a tool, so such a line is the one that every copy has.
      if (!file.callers.has(step)) step.instance = original
      file.callers.add(step)
      addCall(file, step, fields, fields.id, id !== null && file.responses.isAmbiguous(id) ? original : id)
    } else {
      step.media ??= []
      step.message = joined(step.message, blockText(file.piece, block, step.media).trim())
    }
  }
  for (const iteration of response.iterations) iteration.instance = step.instance
  return "converted"
}

const addResult = (file: Transcript, record: JsonObject, block: JsonObject, id: string, ts: number | null): boolean => {
  const open = file.piece.openCall(id)
  if (!open && file.seen.results.has(id)) return false
  file.seen.results.add(id)
  const given = outcomeOf(file.piece, block, objectOf(record.toolUseResult), ts)
  const outcome = {
    ...given,
    agentId: given.agentId ?? file.subagents.startedBy(id),
    isForeign: isForeign(file, record),
  }
  const caller = file.searching.get(id)
  if (caller) caller.searches = (caller.searches ?? 0) + searchesIn(objectOf(record.toolUseResult))
  if (open) file.piece.result(open, outcome)
  else file.early.set(id, { block, record, outcome })
  return true
}

const addPrompt = (file: Transcript, record: JsonObject, text: string, ts: number | null): Draft => {
  // Text whose opening words would pass for a person's is set apart here, where its record tells what it is.
  const step = beginStep(file, isGenerated(record) && authorOf(text) === "human" ? "system" : "user", record, ts)
  step.message = text
  step.isCompactSummary = record.isCompactSummary === true
  file.prompts.push(step)
  return step
}

export const readUser = (file: Transcript, record: JsonObject, content: unknown, ts: number | null): Fate => {
  const media: Array<Media> = []
  const texts: Array<string> = []
  let answered = false
  for (const block of blocksIn(content)) {
    if (isObject(block) && block.type === "tool_result" && typeof block.tool_use_id === "string") {
      answered = addResult(file, record, block, block.tool_use_id, ts) || answered
    } else texts.push(blockText(file.piece, block, media))
  }
  const { typed, context } = withoutContext(texts)
  const isPrompt = typed.trim() !== ""
  file.responses.input(agentOf(file, record), isPrompt && !answered && record.type === "user" && !record.isMeta)
  if (!isPrompt) return answered ? "converted" : "dropped"
  if (context !== "")
    addPrompt(file, { ...record, uuid: `${uuidOf(file, record)}+context`, parentUuid: null }, context, ts)
  addPrompt(file, record, typed, ts).media = media
  if (record.planContent) file.piece.facts.first_prompt ??= planTitleIn(record)
  return "converted"
}

export const readMessage = (file: Transcript, record: JsonObject, ts: number | null, wasSeen: boolean): Fate => {
  if (record.type === "assistant") return readAssistant(file, record, ts, wasSeen)
  return wasSeen ? "dropped" : readUser(file, record, objectOf(record.message).content, ts)
}

/** At the end of a piece. A result that names its tool gets a call to go with it. */
export const addUncalledResults = (file: Transcript): void => {
  for (const [id, { block, record, outcome }] of file.early) {
    const tool = textOf(block.name ?? block.tool_name)
    const step = tool === null ? undefined : beginStep(file, "agent", record, outcome.ts)
    if (step) step.llmCalls = 0
    file.piece.result(step && tool ? file.piece.call(step, { id, scope: null, tool, input: {} }) : { id }, outcome)
  }
}
