import { oneLine } from "../../../platform/mod.ts"
import type { Turn } from "./conversation.ts"

export const FRICTION_LABELS = [
  "status_ping",
  "unmet_expectation",
  "confusion",
  "interruption",
  "correction",
  "frustration",
  "none",
] as const

export interface Verdict {
  readonly label: (typeof FRICTION_LABELS)[number]
  readonly rationale: string
  readonly source: "regex" | "sql" | "llm" | "refused"
  readonly confidence: number
}

const LONGEST_TURN = 300
const REPEAT_WINDOW = 10

const PROGRESS =
  /^(?:(?:so|hey|hi|ok|okay),? )?(?:any (?:updates?|progress|news)(?: yet)?|(?:are you )?still (?:working|running|there|going)(?: on (?:it|this|that))?|(?:what'?s (?:the|your) )?(?:eta|status)|are you (?:done|finished|stuck)(?: yet)?|how(?:'s| is) it going)[ ?!.]*$/
// "Stop the server" is a request, and "wait for the build" an instruction: neither breaks in.
const INTERRUPTION =
  /^(?:(?:wait|stop|pause)(?:$|\s*[,.!?:;…—]| -| (?:wait|stop|no|what|why|a (?:sec|second|minute|moment)|that|it|doing)\b)|(?:hold on|actually|never ?mind)\b)/
// Nor is "no problem" or "no tests are needed" a correction.
const CORRECTION =
  /^(?:no(?:$|\s*[,.!:;…—]| -| (?:no|not|don'?t|i|you|it'?s|that'?s?|use)\b)|(?:nope|wrong|not that|try again|that'?s (?:wrong|not (?:right|it|what)))\b)/
const UNDO = /^(?:stop|redo|revert|roll ?back|undo|restart)\b/
/** One word, or a nudge to go on, is said again and again in a session that is going well. */
const ROUTINE = /^(?:\S+|go on|go ahead|keep going|do it|yes,? please|thank you|looks good)\W*$/

const plain = (text: string): string => oneLine(text).toLowerCase().replaceAll("’", "'")

const judge = (text: string, earlier: ReadonlyArray<string>, before: Turn | undefined): Verdict | undefined => {
  const verdict = (label: Verdict["label"], source: Verdict["source"], confidence: number, rationale: string) => ({
    label,
    rationale,
    source,
    confidence,
  })
  const answersQuestion = before?.speaker === "agent" && before.text.trimEnd().endsWith("?")
  if (PROGRESS.test(text)) return verdict("status_ping", "regex", 0.9, "asks how the work is going")
  if (INTERRUPTION.test(text)) return verdict("interruption", "regex", 0.9, "opens by breaking in")
  if (CORRECTION.test(text) && !(answersQuestion && /^no(pe)?\b/.test(text))) {
    return verdict("correction", "regex", 0.9, "opens by rejecting what was done")
  }
  if (earlier.includes(text) && !ROUTINE.test(text) && !answersQuestion) {
    return verdict("unmet_expectation", "sql", 0.85, "repeats a recent request")
  }
  if (text.length <= 30 && UNDO.test(text)) return verdict("correction", "sql", 0.9, "a short order to undo or redo")
  if (text.endsWith("?") && before?.calls.some(({ failed }) => failed)) {
    return verdict("confusion", "sql", 0.85, "a question right after a tool failed")
  }
  return undefined
}

interface ShortTurn {
  readonly turn: Turn
  /** The agent's last step before it, if it has answered since the person last spoke. */
  readonly before: Turn | undefined
  /** What the rules make of it. Without one, it is for a model to judge. */
  readonly verdict: Verdict | undefined
}

/** Every human turn that is short enough to be a reaction. */
export const shortTurns = (turns: ReadonlyArray<Turn>): ReadonlyArray<ShortTurn> => {
  const found: Array<ShortTurn> = []
  const said: Array<string> = []
  let before: Turn | undefined
  for (const turn of turns) {
    if (turn.speaker === "agent") before = turn
    if (turn.speaker !== "human") continue
    const text = turn.text.trim().length <= LONGEST_TURN ? plain(turn.text) : ""
    if (text !== "") found.push({ turn, before, verdict: judge(text, said.slice(-REPEAT_WINDOW), before) })
    said.push(text)
    before = undefined
  }
  return found
}
