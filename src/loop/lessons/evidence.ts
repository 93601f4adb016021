// What a history says of a lesson, and what follows from that.
import * as Order from "effect/Order"
import * as Schema from "effect/Schema"
import type { Remedy } from "./remedies/remedy.ts"

export const Tally = Schema.Struct({
  /** The times that a hook would have told it. Those that are neither of the next two had no visible outcome. */
  told: Schema.Int,
  /** The agent then did as it says, and the failure was gone. */
  borne_out: Schema.Int,
  /** The agent did as it says and failed alike, or got past the failure by other means. */
  contradicted: Schema.Int,
  /** What the failures that bore it out took: responses from the failed call to the one that worked, and their cost. */
  turns: Schema.Int,
  usd: Schema.Number,
})
export type Tally = typeof Tally.Type

export const Backtest = Schema.Struct({
  ...Tally.fields,
  /** The sessions that speak for it, the first included, whether or not it would have been told in them. */
  sessions_for: Schema.Int,
  sessions_against: Schema.Int,
  /** How many of the latest sessions that had an outcome were against it. */
  latest_against: Schema.Int,
  /** The sessions in which the command that it is about passed. */
  sessions_passed: Schema.Int,
})
export type Backtest = typeof Backtest.Type

export const UNTRIED: Backtest = {
  told: 0,
  borne_out: 0,
  contradicted: 0,
  turns: 0,
  usd: 0,
  sessions_for: 0,
  sessions_against: 0,
  latest_against: 0,
  sessions_passed: 0,
}

/** A lesson must be right three times for each time that it is wrong. */
const LEAST_ODDS = 3
/** So many in a row say that the repository has changed, however good the lesson was. */
const MOST_IN_A_ROW = 3

const hasWorked = (remedy: Remedy | null, { sessions_passed }: Backtest): boolean =>
  remedy?.kind === "never" && sessions_passed > 0

/** It is not proposed. */
export const isContradicted = (remedy: Remedy | null, backtest: Backtest): boolean =>
  backtest.sessions_for < LEAST_ODDS * backtest.sessions_against ||
  backtest.latest_against >= MOST_IN_A_ROW ||
  hasWorked(remedy, backtest)

/** It is no longer told, though a person accepted it. One session against it is not enough for that. */
export const isSilenced = (remedy: Remedy | null, backtest: Backtest): boolean =>
  hasWorked(remedy, backtest) || (backtest.sessions_against > 1 && isContradicted(remedy, backtest))

const LEAST_SESSIONS_TO_BRIEF = 2
/** A step to take first is worth a line if the command needs it in one session of five. */
const MOST_PASSES_A_FAILURE = 5

/** It recurs, and is true enough of the command to be told before that has failed. */
export const isWorthBriefing = (remedy: Remedy | null, { sessions_for, sessions_passed }: Backtest): boolean =>
  sessions_for >= LEAST_SESSIONS_TO_BRIEF &&
  sessions_passed < sessions_for * (remedy?.kind === "rewrite" ? 1 / 2 : MOST_PASSES_A_FAILURE)

interface Judged {
  readonly remedy: Remedy | null
  readonly backtest: Backtest | null
}

const most = (amountOf: (backtest: Backtest) => number): Order.Order<Judged> =>
  Order.mapInput(Order.reverse(Order.number), ({ backtest }) => amountOf(backtest ?? UNTRIED))

/** The best borne out first. */
export const byEvidence: Order.Order<Judged> = Order.combine(
  most(({ sessions_for, sessions_against }) => sessions_for - sessions_against),
  most(({ usd }) => usd),
)

/** Of several lessons for one failure, the first is told. Something to do comes before something to avoid. */
export const byUsefulness: Order.Order<Judged> = Order.combine(
  Order.mapInput(Order.boolean, ({ remedy }: Judged) => remedy?.kind === "never"),
  byEvidence,
)
