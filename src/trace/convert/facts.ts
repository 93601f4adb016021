import type { JsonObject } from "../../platform/mod.ts"
import { authorOf } from "./authors.ts"
import { type GitClue, joinClues } from "./git-clues.ts"
import type { StepRow, Usage } from "./rows.ts"
import type { TaskClaim } from "./task-claims.ts"

export interface ModelTotals extends Usage {
  readonly model: string
  readonly searches: number
  /** What the agent says that they cost. */
  readonly usd: number | null
}

/** An agent's own running totals, as it saved them at one point of a transcript. They include its subagents'. */
export interface CostState {
  /** When the counter was started. A resume or a fork goes on with the same counter. */
  readonly started: number | null
  /** The time of the message before it. */
  readonly at: number
  /** The time of the message after it, if there is one yet. */
  until: number | null
  /** In a file's first state, the times of the messages at which a copy of another session's history may end. */
  readonly opening: ReadonlyArray<number>
  readonly totals: ReadonlyArray<ModelTotals>
}

interface BadLine {
  readonly line: number
  readonly reason: string
}

/** What a stretch of transcript says about its session, and what became of its records. */
export interface Facts {
  version?: string
  model?: string
  title?: string
  first_prompt?: string
  forked_from?: string
  /** The repository's remote, where the transcript names it. */
  remote?: string
  reported_cost_usd?: number
  /** ATIF fields to give back on export. */
  agent?: JsonObject
  trajectory?: JsonObject
  task_claims?: ReadonlyArray<TaskClaim>
  /** These two are a piece's alone: a session's facts leave them out. */
  cost_states?: Array<CostState>
  /** How many steps of each subagent its progress records gave. */
  relayed_steps?: Record<string, number>
  git_clues?: ReadonlyArray<GitClue>
  cwds: Array<string>
  branches: Array<string>
  first_ts?: number
  last_ts?: number
  steps: number
  converted: number
  captured: number
  dropped: number
  record_counts: Record<string, number>
  /** The records whose type this version does not know, by type. */
  unknown_records?: Record<string, number>
  gaps: Array<string>
  bad_lines: number
  /** The first few of them. */
  bad_line_samples: Array<BadLine>
}

/** In a session's gaps: it has calls of which nothing says whether they failed. */
export const NO_OUTCOMES = "tool_outcomes_not_recorded"

export const MOST_BAD_LINE_SAMPLES = 20
const MOST_LISTED = 100

export const noFacts = (): Facts => ({
  cwds: [],
  branches: [],
  steps: 0,
  converted: 0,
  captured: 0,
  dropped: 0,
  record_counts: {},
  gaps: [],
  bad_lines: 0,
  bad_line_samples: [],
})

export const addOnce = (list: Array<string>, item: string | null): void => {
  if (item !== null && list.length < MOST_LISTED && !list.includes(item)) list.push(item)
}

const PROMPT_CHARACTERS = 300

/** Adds what a piece's steps say. */
export const noteSteps = (facts: Facts, steps: ReadonlyArray<StepRow>): void => {
  for (const { source, ts, model_name, message, is_sidechain, is_compact_summary, is_inherited } of steps) {
    if (ts !== null) {
      facts.first_ts = Math.min(facts.first_ts ?? ts, ts)
      facts.last_ts = Math.max(facts.last_ts ?? ts, ts)
    }
    if (is_sidechain) continue
    facts.model ??= model_name ?? undefined
    const mayBePrompt = facts.first_prompt === undefined && source === "user" && !is_compact_summary && !is_inherited
    if (mayBePrompt && authorOf(message) === "human") facts.first_prompt = message.slice(0, PROMPT_CHARACTERS)
  }
  facts.steps = steps.length
}

const LONGEST_TYPE = 80

/** A type's name comes from the file, so it may be of any length, or that of a built-in property. */
export const countType = (counts: Record<string, number>, type: string, count = 1): void => {
  const name = type === "__proto__" ? "proto" : type.slice(0, LONGEST_TYPE)
  counts[name] = (Object.hasOwn(counts, name) ? (counts[name] ?? 0) : 0) + count
}

const summed = (a: Record<string, number> = {}, b: Record<string, number> = {}): Record<string, number> => {
  const counts = { ...a }
  for (const [type, count] of Object.entries(b)) countType(counts, type, count)
  return counts
}

const either = (pick: (a: number, b: number) => number, a: number | undefined, b: number | undefined) =>
  a === undefined || b === undefined ? (a ?? b) : pick(a, b)

/** The facts of two stretches, the earlier one first. */
export const mergeFacts = (a: Facts, b: Facts): Facts => {
  const union = (one: ReadonlyArray<string>, other: ReadonlyArray<string>) =>
    [...new Set([...one, ...other])].slice(0, MOST_LISTED)
  return {
    version: a.version ?? b.version,
    model: a.model ?? b.model,
    title: b.title ?? a.title,
    first_prompt: a.first_prompt ?? b.first_prompt,
    forked_from: a.forked_from ?? b.forked_from,
    remote: a.remote ?? b.remote,
    reported_cost_usd: b.reported_cost_usd ?? a.reported_cost_usd,
    agent: a.agent ?? b.agent,
    trajectory: a.trajectory ?? b.trajectory,
    task_claims:
      a.task_claims && b.task_claims ? [...a.task_claims, ...b.task_claims] : (a.task_claims ?? b.task_claims),
    git_clues: (a.git_clues ?? b.git_clues) && joinClues(a.git_clues, b.git_clues),
    cwds: union(a.cwds, b.cwds),
    branches: union(a.branches, b.branches),
    first_ts: either(Math.min, a.first_ts, b.first_ts),
    last_ts: either(Math.max, a.last_ts, b.last_ts),
    steps: a.steps + b.steps,
    converted: a.converted + b.converted,
    captured: a.captured + b.captured,
    dropped: a.dropped + b.dropped,
    record_counts: summed(a.record_counts, b.record_counts),
    unknown_records: (a.unknown_records ?? b.unknown_records) && summed(a.unknown_records, b.unknown_records),
    gaps: union(a.gaps, b.gaps).sort(),
    bad_lines: a.bad_lines + b.bad_lines,
    bad_line_samples: [...a.bad_line_samples, ...b.bad_line_samples].slice(0, MOST_BAD_LINE_SAMPLES),
  }
}

/** A session's facts from its pieces', the main file's first. `subagent` is whose file a piece is of. */
export const sessionFacts = (
  pieces: ReadonlyArray<{ readonly subagent: string | null; readonly facts: Facts }>,
): Facts => {
  const withFiles = new Set(pieces.flatMap(({ subagent, facts }) => (facts.steps > 0 ? (subagent ?? []) : [])))
  return pieces
    .map(({ subagent, facts }): Facts => {
      const repeated = Object.entries(facts.relayed_steps ?? {}).filter(([agent]) => withFiles.has(agent))
      const steps = repeated.reduce((left, [, count]) => left - count, facts.steps)
      return { ...facts, steps, forked_from: subagent === null ? facts.forked_from : undefined }
    })
    .reduce(mergeFacts, noFacts())
}
