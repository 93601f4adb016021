// The stages that read a whole session in one call.

import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { clipped } from "../../../platform/mod.ts"
import { findQuote, renderTranscript, type Turn } from "./conversation.ts"
import { Confidence, LONGEST_TEXT, type Row, type Stage, stage } from "./stage.ts"

interface WholeSession<A> {
  readonly applies: (turns: ReadonlyArray<Turn>) => boolean
  readonly rows: (answer: A, turnAt: (step: number) => Turn | undefined) => ReadonlyArray<Row>
  readonly refused?: ReadonlyArray<Row>
}

const wholeSession =
  <A>({ applies, rows, refused = [] }: WholeSession<A>): Stage<A>["plan"] =>
  (turns, { isPending, characters }) => {
    const key = `${turns.length} turns to ${turns.at(-1)?.uuid}`
    if (!applies(turns) || !isPending(key)) return []
    const turnAt = (step: number) => turns.find((turn) => turn.step === step)
    return [
      {
        keys: [key],
        input: renderTranscript(turns, characters),
        read: (answer) => new Map([[key, rows(answer, turnAt)]]),
        unanswered: new Map([[key, refused]]),
      },
    ]
  }

const answeredHumanTurns = (turns: ReadonlyArray<Turn>): number =>
  turns
    .filter(({ speaker }) => speaker !== "harness")
    .filter(({ speaker }, at, spoken) => speaker === "human" && spoken[at + 1]?.speaker === "agent").length

const hasAgentTurn = (turns: ReadonlyArray<Turn>): boolean => turns.some(({ speaker }) => speaker === "agent")

const Classification = Schema.Struct({
  goal: Schema.String,
  autonomy_tier: Schema.Literal("manual", "assisted", "autonomous"),
  work_category: Schema.Literal("sde", "admin", "strategy_business", "events", "thought_leadership", "other"),
  success: Schema.Literal("success", "partial", "failure", "unknown"),
  confidence: Confidence,
})

export const classify: Stage = stage<typeof Classification.Type>({
  name: "classify",
  size: "medium",
  instructions: `Describe the session as a whole.
goal: one sentence on what the user wanted.
autonomy_tier: manual if the user directs each step, assisted if they steer often, autonomous if the agent works alone.
work_category: sde (software), admin (accounts, files, scheduling), strategy_business, events, thought_leadership \
(talks and articles), or other.
success: whether the goal was reached: success, partial, failure, or unknown if the recording does not show it. \
The agent's own claim is weaker evidence than a passing check or the user's word.`,
  answer: Classification,
  likelyOutputTokens: 300,
  maxOutputTokens: 4096,
  plan: wholeSession({
    applies: hasAgentTurn,
    rows: (answer) => [{ ...answer, goal: clipped(answer.goal, LONGEST_TEXT) }],
    refused: [
      { goal: "[refused]", autonomy_tier: "unknown", work_category: "unknown", success: "unknown", confidence: 0 },
    ],
  }),
})

const Conflicts = Schema.Struct({
  conflicts: Schema.Array(
    Schema.Struct({
      turn_a: Schema.Number,
      turn_b: Schema.Number,
      agent_position: Schema.String,
      user_position: Schema.String,
      conflict_kind: Schema.Literal("disagreement", "correction", "reversal", "impasse"),
      severity: Schema.Literal("low", "medium", "high"),
      confidence: Confidence,
    }),
  ),
})

export const conflicts: Stage = stage<typeof Conflicts.Type>({
  name: "conflicts",
  size: "large",
  instructions: `List the pairs of turns that take opposed stances. Most sessions have none: then give an empty list. \
A failed command, a question or a new request is no conflict.
turn_a, turn_b: the numbers of the earlier and the later turn.
agent_position, user_position: each side's stance, in your words.
conflict_kind: disagreement (differing views), correction (one shows the other wrong), reversal (someone drops their \
own view), or impasse (neither yields).
severity: low, medium if it changes the approach, high if it blocks the work or changes its goal.`,
  answer: Conflicts,
  likelyOutputTokens: 400,
  maxOutputTokens: 8192,
  plan: wholeSession({
    applies: (turns) => answeredHumanTurns(turns) > 0,
    rows: (answer, turnAt) =>
      Arr.dedupeWith(
        answer.conflicts.flatMap(({ turn_a, turn_b, agent_position, user_position, ...labels }) => {
          const [a, b] = [turnAt(Math.min(turn_a, turn_b)), turnAt(Math.max(turn_a, turn_b))]
          if (a === undefined || b === undefined || a === b) return []
          return {
            turn_a_uuid: a.uuid,
            turn_b_uuid: b.uuid,
            agent_position: clipped(agent_position, LONGEST_TEXT),
            user_position: clipped(user_position, LONGEST_TEXT),
            ...labels,
          }
        }),
        (one, other) => one.turn_a_uuid === other.turn_a_uuid && one.turn_b_uuid === other.turn_b_uuid,
      ),
  }),
})

const Perceived = Schema.Struct({
  errors: Schema.Array(
    Schema.Struct({
      turn: Schema.Number,
      evidence: Schema.String,
      agent_error_summary: Schema.String,
      signal: Schema.Literal(
        "correction",
        "repeated_request",
        "rejected_action",
        "contradictory_response",
        "acknowledged_mistake",
        "persistent_misunderstanding",
        "unresolved_outcome",
      ),
      severity: Schema.Literal("minor", "moderate", "major"),
      confidence: Confidence,
    }),
  ),
})

export const perceived: Stage = stage<typeof Perceived.Type>({
  name: "perceived",
  size: "medium",
  instructions: `List the agent's errors that the user visibly noticed. Leave out errors that the agent mended unnoticed, \
and changes of mind by the user. If there are none, give an empty list.
turn: the number of the user turn that shows it.
evidence: a passage copied exactly from that turn, with nothing added or left out.
agent_error_summary: what the agent got wrong.
signal: correction, repeated_request, rejected_action, contradictory_response (the agent contradicts itself), \
acknowledged_mistake (it admits the error), persistent_misunderstanding, or unresolved_outcome.
severity: minor (one nudge), moderate (work was redone), major (the session was derailed).`,
  answer: Perceived,
  likelyOutputTokens: 400,
  maxOutputTokens: 8192,
  plan: wholeSession({
    applies: (turns) => answeredHumanTurns(turns) >= 2,
    rows: (answer, turnAt) =>
      Arr.dedupeWith(
        answer.errors.flatMap(({ turn: step, evidence, agent_error_summary, ...labels }) => {
          const turn = turnAt(step)
          const quote = turn?.speaker === "human" ? findQuote(turn, evidence) : undefined
          if (turn === undefined || quote === undefined) return []
          return {
            turn_uuid: turn.uuid,
            evidence: quote.slice(0, LONGEST_TEXT).toWellFormed(),
            agent_error_summary: clipped(agent_error_summary, LONGEST_TEXT),
            ...labels,
          }
        }),
        (one, other) => one.turn_uuid === other.turn_uuid && one.signal === other.signal,
      ),
  }),
})
