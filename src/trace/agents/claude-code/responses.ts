// A response is written over several lines that share its id. Some relays give every response the same id.
import { isObject, type JsonObject, listOf, objectOf, textOf, tokensOf } from "../../../platform/mod.ts"
import type { Draft, Piece } from "../../convert/piece.ts"
import { dollarsOf } from "../../convert/rows.ts"
import { billedFor, separateIterations } from "./usage.ts"

export interface Response {
  readonly step: Draft
  readonly id: string | null
  /** Its latest line. */
  record: JsonObject
  /** How far the conversation had come by that line. */
  progress: Progress
  /** The steps of the model calls inside it that are billed apart. */
  readonly iterations: Array<Draft>
}

/** How many user records, and of those how many prompts, one agent's conversation has had. */
interface Progress {
  readonly inputs: number
  readonly prompts: number
}

const AT_START: Progress = { inputs: 0, prompts: 0 }

/** A relay may give no id, or an empty one, which is one id for all like any other. */
const idOf = ({ message, requestRef, requestId }: JsonObject): string | null => {
  const { id } = objectOf(message)
  return textOf(id) ?? textOf(requestRef) ?? textOf(requestId) ?? (id === "" ? "empty" : null)
}

const stopReasonOf = ({ message }: JsonObject): string | null => textOf(objectOf(message).stop_reason)

const keyOf = (agent: string | null, id: string): string => (agent === null ? id : `${agent} ${id}`)

const hasSeveralCalls = ({ iterations }: JsonObject): boolean =>
  listOf(iterations).some((iteration) => objectOf(iteration).type !== "message")

const promptTokens = (record: JsonObject): number => {
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens } = objectOf(
    objectOf(record.message).usage,
  )
  return tokensOf(input_tokens) + tokensOf(cache_read_input_tokens) + tokensOf(cache_creation_input_tokens)
}

export const responseReader = (piece: Piece) => {
  /** By subagent, or null for the main conversation. */
  const progress = new Map<string | null, Progress>()
  /** The latest response with each id, by subagent and id. */
  const latest = new Map<string, Response>()
  const reusedIds = new Set<string>()

  /** An id without a digit was not made to be unique. */
  const isAmbiguous = (id: string): boolean => reusedIds.has(id) || !/\d/.test(id)

  const isAnother = (known: Response, id: string, record: JsonObject, now: Progress): boolean => {
    const last = known.record
    if (last.requestRef && record.requestRef) return last.requestRef !== record.requestRef
    // A request needs something new to answer.
    if (now.inputs === known.progress.inputs) return false
    const [before, after] = [promptTokens(last), promptTokens(record)]
    const hasOtherPrompt = before !== after && before > 0 && after > 0
    const isNewTurn = now.prompts > known.progress.prompts && record.timestamp !== last.timestamp
    const isSameRequest = textOf(last.requestId) !== null && last.requestId === record.requestId
    if (isSameRequest && !isAmbiguous(id)) return hasOtherPrompt && isNewTurn
    // Tools may finish while their response is still being written, so a result between two lines proves nothing.
    const [stopped, stops] = [stopReasonOf(last), stopReasonOf(record)]
    const hasEnded = stopped !== null || last.requestId !== record.requestId
    const endsAgain = stopped !== null && stops !== null && (stopped !== stops || last.requestId !== record.requestId)
    return hasOtherPrompt || isNewTurn || endsAgain || (hasEnded && isAmbiguous(id))
  }

  const billIterations = ({ step, iterations, record }: Response, key: string, usage: JsonObject): void => {
    const answeredBy = textOf(objectOf(record.message).model)
    for (const [at, { type, model, ...counts }] of separateIterations(usage, answeredBy).entries()) {
      const suffix = `+${type}:${at}`
      const own = iterations[at] ?? piece.step("agent", `${step.uuids[0]}${suffix}`, step.ts, false)
      iterations[at] = own
      const { agentId, isSidechain, isForeign, isRelayed } = step
      Object.assign(own, { agentId, isSidechain, isForeign, isRelayed, llmCalls: 1, extra: { iteration: type } })
      own.model = (model === answeredBy ? null : textOf(model)) ?? step.model ?? null
      own.isIdReused = step.isIdReused === true
      own.billed = billedFor(`${key}${suffix}`, counts)
    }
  }

  return {
    isAmbiguous,

    begins: (agent: string | null, record: JsonObject): boolean => {
      const id = String(idOf(record))
      const known = latest.get(keyOf(agent, id))
      return !known || isAnother(known, id, record, progress.get(agent) ?? AT_START)
    },

    input: (agent: string | null, isPrompt: boolean): void => {
      const { inputs, prompts } = progress.get(agent) ?? AT_START
      progress.set(agent, { inputs: inputs + 1, prompts: prompts + Number(isPrompt) })
    },

    /** The response that a line goes on with, or else a new one. */
    of: (agent: string | null, record: JsonObject, begin: () => Draft): Response => {
      const id = idOf(record)
      const now = progress.get(agent) ?? AT_START
      const known = id === null ? undefined : latest.get(keyOf(agent, id))
      if (known && id !== null) {
        if (!isAnother(known, id, record, now)) {
          known.record = record
          known.progress = now
          return known
        }
        reusedIds.add(id)
      }
      const response = { step: begin(), id, record, progress: now, iterations: [] }
      if (id !== null) latest.set(keyOf(agent, id), response)
      if (known) response.step.isIdReused = true
      return response
    },

    /** Each line repeats its response's usage, and the early ones hold a partial count. */
    bill: (response: Response, record: JsonObject): void => {
      const { step, id } = response
      const { usage } = objectOf(record.message)
      if (!isObject(usage) || tokensOf(usage.output_tokens) < (step.billed?.usage.output ?? 0)) return
      const key = id ?? step.uuids[0] ?? ""
      step.billed = billedFor(key, usage)
      if (record.costUSD !== undefined) step.billed = { ...step.billed, recordedUsd: dollarsOf(record.costUSD) }
      if (hasSeveralCalls(usage)) billIterations(response, key, usage)
    },
  }
}
