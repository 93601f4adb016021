// What a language model saw a person object to, if `trace analyze` has asked one.
import { oneLine } from "../../platform/mod.ts"
import type { PerceivedError } from "../../trace/mod.ts"
import type { Correction } from "./corrections.ts"
import type { Thread } from "./thread.ts"

/** The signals in which the person says what they want instead. */
const INSTRUCTIVE = ["correction", "rejected_action", "persistent_misunderstanding"]
const LEAST_CONFIDENCE = 0.8

/** A nudge or a guess is not worth a person's review. */
export const isWorthLearning = ({ signal, severity, confidence }: PerceivedError): boolean =>
  INSTRUCTIVE.includes(signal) && severity !== "minor" && confidence >= LEAST_CONFIDENCE

/** One rule for each turn of the thread that an error was noticed in. */
export const objectionsIn = (thread: Thread, errors: ReadonlyArray<PerceivedError>): ReadonlyArray<Correction> =>
  thread.flatMap((said) => {
    if (said.kind !== "person") return []
    const error = errors.find(({ turn_uuid }) => turn_uuid === said.id)
    if (!error) return []
    const mistake = error.agent_error_summary.replace(/[.\s]+$/, "")
    return { said, rule: oneLine(`Avoid this mistake: ${mistake}. The user said: "${error.evidence}"`) }
  })
