// What the end of a transcript shows its session to be doing.
import { objectOf, parseJson } from "../../platform/mod.ts"
import { authorOf } from "../convert/authors.ts"
import type { CallRow, ResultRow, StepRow } from "../convert/rows.ts"
import type { Tail } from "../corpus/transcripts.ts"
import { diagnose, isRefusal } from "./failure-signature.ts"

export interface Doing {
  /** The time of its last step or result. */
  readonly at: number
  readonly isTurnOver: boolean
  /** The calls of its last response that have no result yet. */
  readonly pending: ReadonlyArray<CallRow>
  /** The failure that this turn keeps running into. */
  readonly repeated: { readonly signature: string; readonly times: number } | undefined
  /** The size of its last request. */
  readonly contextTokens: number | null
}

const REPEATS = 3
/** Repeats count among this many of the last results, and the latest of them must be among the last few. */
const WINDOW = 10
const LATELY = 3

const isInterruption = ({ source, message }: StepRow): boolean =>
  source !== "agent" && /^(?:\[Request interrupted|Request cancelled|<turn_aborted>)/.test(message)

/** A command such as `/model` leaves steps too, and starts no turn. */
const movesTurn = (step: StepRow): boolean =>
  step.source === "agent" || isInterruption(step) || (step.source === "user" && authorOf(step.message) !== "harness")

const signatureOf = ({ is_error, interrupted, error_text, tool_name, command }: ResultRow): string | undefined => {
  if (!is_error || interrupted || isRefusal(error_text ?? "")) return undefined
  const failed = { tool: tool_name ?? "", command: command ?? undefined, text: error_text ?? "" }
  const { signature, isGuess } = diagnose(failed)
  // A guess may read alike for failures that have nothing in common.
  return isGuess && command ? `${signature}\n${command}` : signature
}

const repeatedIn = (results: ReadonlyArray<ResultRow>): Doing["repeated"] => {
  const signatures = results.map(signatureOf)
  const at = signatures.findLastIndex((each) => each !== undefined)
  const [last, signature] = [results[at], signatures[at]]
  if (!last || signature === undefined || at < results.length - LATELY) return undefined
  const passedAt = results.findLastIndex(
    ({ is_error, tool_name, command }) => !is_error && tool_name === last.tool_name && command === last.command,
  )
  const times = signatures.slice(passedAt + 1).filter((each) => each === signature).length
  return times >= REPEATS ? { signature: signature.replace(/\n.*/s, ""), times } : undefined
}

/** Claude Code writes a response's text before its calls, and says there that calls follow. */
const isAnswer = ({ source, message, detail }: StepRow): boolean =>
  source === "agent" && message !== "" && objectOf(objectOf(parseJson(detail ?? "")).extra).stop_reason !== "tool_use"

export const doingIn = ({ steps: all, calls, results, turn }: Tail): Doing => {
  const steps = all.filter(({ is_sidechain, detail }) => !is_sidechain && !detail?.includes('"is_total":true'))
  const last = steps.findLast(movesTurn)
  const made = calls.filter(({ step_seq }) => step_seq === last?.seq)
  const answered = new Set(results.map(({ tool_use_id }) => tool_use_id))
  const asked = steps.findLast((step) => step.source === "user" && authorOf(step.message) === "human")?.seq ?? -1
  const isOver = !last || isInterruption(last) || (made.length === 0 && isAnswer(last))
  const times = [...all.map(({ ts }) => ts), ...results.map(({ result_ts }) => result_ts)]
  return {
    at: times.reduce<number>((latest, each) => Math.max(latest, each ?? 0), 0),
    isTurnOver: turn === undefined ? isOver : turn === "over",
    pending: made.filter(({ tool_use_id }) => !answered.has(tool_use_id)),
    repeated: repeatedIn(results.filter(({ step_seq }) => (step_seq ?? -1) > asked).slice(-WINDOW)),
    contextTokens: steps.findLast(({ prompt_tokens }) => prompt_tokens)?.prompt_tokens ?? null,
  }
}
