// The stages that judge a session turn by turn, so that one which grows pays only for its new turns.
import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { clipped, isoTime } from "../../../platform/mod.ts"
import { escapeHeaders, headerOf, type Turn } from "./conversation.ts"
import { FRICTION_LABELS, shortTurns, type Verdict } from "./friction-rules.ts"
import { Confidence, type Findings, type Row, type Stage, stage } from "./stage.ts"

const LONGEST_TURN = 2000
const PAIRS_A_CALL = 16
const LONGEST_SNIPPET = 200

const shown = (turn: Turn, length: number): string => `${headerOf(turn)}\n${escapeHeaders(clipped(turn.text, length))}`

const SENTIMENTS = ["negative", "neutral", "positive"] as const
const Sentiment = Schema.Literal(...SENTIMENTS)

const Shift = Schema.Struct({
  turn: Schema.Number,
  prev_sentiment: Sentiment,
  curr_sentiment: Sentiment,
  is_transition: Schema.Boolean,
  transition_kind: Schema.Literal("frustration_spike", "resolution", "reset", "drift", "clarification", "none"),
  confidence: Confidence,
})
const Shifts = Schema.Struct({ turns: Schema.Array(Shift) })

interface Pair {
  readonly previous: Turn | undefined
  readonly current: Turn
}

const keyOf = ({ previous, current }: Pair): string => `${previous?.uuid ?? ""}>${current.uuid}`

const UNJUDGED = {
  prev_sentiment: "neutral",
  curr_sentiment: "neutral",
  is_transition: false,
  transition_kind: "none",
  confidence: 0,
} as const

const shiftRow = ({ previous, current }: Pair, shift: Omit<typeof Shift.Type, "turn">): Row => ({
  prev_uuid: previous?.uuid ?? null,
  curr_uuid: current.uuid,
  prev_sentiment: previous ? shift.prev_sentiment : null,
  curr_sentiment: shift.curr_sentiment,
  delta: previous ? SENTIMENTS.indexOf(shift.curr_sentiment) - SENTIMENTS.indexOf(shift.prev_sentiment) : null,
  is_transition: shift.is_transition,
  transition_kind: shift.transition_kind,
  confidence: shift.confidence,
})

export const trajectory: Stage = stage<typeof Shifts.Type>({
  name: "trajectory",
  size: "medium",
  instructions: `Judge each turn whose number is listed at the end, against the turn shown just before it.
turn: its number.
prev_sentiment, curr_sentiment: the tone of the turn before, and of this one: negative, neutral or positive. \
Plain technical talk is neutral, even about a failure.
is_transition: true if the turn is filler, such as an acknowledgement, with no content of its own.
transition_kind: frustration_spike (the tone turns negative), resolution (it recovers), reset (a new topic), \
drift (a new subtopic), clarification, or none.`,
  answer: Shifts,
  likelyOutputTokens: 700,
  maxOutputTokens: 8192,
  plan: (turns, { isPending, characters }) => {
    const spoken = turns.filter(({ speaker, text }) => speaker !== "harness" && text.trim() !== "")
    const pairs = spoken.map((current, at): Pair => ({ previous: spoken[at - 1], current }))
    const fitting = Math.floor(characters / (LONGEST_TURN + 100) / 2)
    return Arr.chunksOf(
      pairs.filter((pair) => isPending(keyOf(pair))),
      Math.max(1, Math.min(PAIRS_A_CALL, fitting)),
    ).map((batch) => ({
      keys: batch.map(keyOf),
      input: [
        ...Array.from(new Set(batch.flatMap(({ previous, current }) => [previous ?? current, current])), (turn) =>
          shown(turn, LONGEST_TURN),
        ),
        `[judge turns ${batch.map(({ current }) => current.step).join(", ")}]`,
      ].join("\n"),
      read: (answer) =>
        new Map(
          batch.flatMap((pair) => {
            const shift = answer.turns.find(({ turn }) => turn === pair.current.step)
            return shift ? [[keyOf(pair), [shiftRow(pair, shift)]]] : []
          }),
        ),
      unanswered: new Map(batch.map((pair) => [keyOf(pair), [shiftRow(pair, UNJUDGED)]])),
    }))
  },
})

const frictionOf = (turn: Turn, verdict: Verdict): readonly [string, ReadonlyArray<Row>] => [
  turn.uuid,
  [
    {
      uuid: turn.uuid,
      ts: turn.at === null ? null : isoTime(turn.at),
      text_snippet: clipped(turn.text.trim(), LONGEST_SNIPPET),
      ...verdict,
      rationale: clipped(verdict.rationale, LONGEST_SNIPPET),
    },
  ],
]

/** The friction that needs no model. */
export const frictionByRules = (turns: ReadonlyArray<Turn>): Findings =>
  new Map(shortTurns(turns).flatMap(({ turn, verdict }) => (verdict ? [frictionOf(turn, verdict)] : [])))

const Friction = Schema.Struct({
  rationale: Schema.String,
  label: Schema.Literal(...FRICTION_LABELS),
  confidence: Confidence,
})

export const friction: Stage = stage<typeof Friction.Type>({
  name: "friction",
  size: "small",
  instructions: `Say whether the last turn, the user's, shows friction. An ordinary request, answer or thanks is none.
rationale: one short sentence.
label: status_ping (asks how it is going), unmet_expectation (asks for what should have been offered), confusion, \
interruption, correction, frustration, or none.`,
  answer: Friction,
  likelyOutputTokens: 60,
  maxOutputTokens: 2048,
  plan: (turns, { isPending }) =>
    shortTurns(turns)
      .filter(({ turn, verdict }) => verdict === undefined && isPending(turn.uuid))
      .map(({ turn, before }) => ({
        keys: [turn.uuid],
        input: [...(before?.text ? [shown(before, 500)] : []), shown(turn, LONGEST_TURN)].join("\n"),
        read: (answer) => new Map([frictionOf(turn, { ...answer, source: "llm" })]),
        unanswered: new Map([frictionOf(turn, { label: "none", rationale: "", source: "refused", confidence: 0 })]),
      })),
})
