import { clipped, isoTime, sumOf } from "../../../platform/mod.ts"

/** One step of a session's main chain, with secrets already removed. */
export interface Turn {
  readonly uuid: string
  readonly step: number
  readonly at: number | null
  /** `harness` is anything that arrives as a user or system step but that no person typed. */
  readonly speaker: "human" | "agent" | "harness"
  readonly text: string
  readonly calls: ReadonlyArray<Call>
}

export interface Call {
  readonly tool: string
  readonly input: string
  readonly result: string
  readonly failed: boolean
}

const LONGEST_INPUT = 400
/** Tool results give way first when a session does not fit, since what was said matters more. */
const RESULT_LENGTHS = [50_000, 5000, 500, 0]

/** Only Orlop starts a line with `[`, so text in a transcript cannot pass for another speaker's turn. */
export const escapeHeaders = (text: string): string => text.replace(/^([^\S\n]*)\[/gm, "$1\\[")

const ROLES = { human: "user", agent: "agent", harness: "system" } as const

export const headerOf = ({ step, speaker, at }: Turn): string =>
  `[turn ${step} ${ROLES[speaker]}${at === null ? "" : ` ${isoTime(at).slice(0, 19)}Z`}]`

const renderTurn = (turn: Turn, longestResult: number, longestText: number): string =>
  [
    headerOf(turn),
    escapeHeaders(clipped(turn.text, turn.speaker === "harness" ? Math.min(longestResult, longestText) : longestText)),
    ...turn.calls.flatMap(({ tool, input, result, failed }) => [
      `[call] ${escapeHeaders(`${tool} ${clipped(input, LONGEST_INPUT)}`)}`,
      `[${failed ? "failed" : "result"}] ${escapeHeaders(clipped(result, longestResult))}`,
    ]),
  ]
    .filter((line) => line !== "")
    .join("\n")

const lengthOf = (blocks: ReadonlyArray<string>): number => sumOf(blocks, ({ length }) => length + 1)

const firstWithin = (blocks: ReadonlyArray<string>, room: number): ReadonlyArray<string> => {
  let used = 0
  const over = blocks.findIndex(({ length }) => {
    used += length + 1
    return used > room
  })
  return over < 0 ? blocks : blocks.slice(0, over)
}

/** The session as a model reads it, in at most `limit` characters. If it must, it drops the middle. */
export const renderTranscript = (turns: ReadonlyArray<Turn>, limit: number): string => {
  let blocks: ReadonlyArray<string> = []
  for (const longestResult of RESULT_LENGTHS) {
    blocks = turns.map((turn) => renderTurn(turn, longestResult, Math.floor(limit / 4)))
    if (lengthOf(blocks) <= limit) return blocks.join("\n")
  }
  const half = limit / 2 - 30
  const [head, tail] = [firstWithin(blocks, half), firstWithin(blocks.toReversed(), half).toReversed()]
  return [...head, `[${blocks.length - head.length - tail.length} turns left out]`, ...tail].join("\n")
}

/** The passage of a turn that a model quoted, as the turn has it. Spacing may differ; no word may. */
export const findQuote = ({ text }: Turn, quote: string): string | undefined => {
  const words = quote.replaceAll("\\[", "[").match(/\S+/g)
  if (words === null || quote.length > 2000) return undefined
  return new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s+")).exec(text)?.[0]
}
