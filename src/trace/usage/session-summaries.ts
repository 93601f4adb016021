import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Redactor } from "../../contract/mod.ts"
import { loadPrices, type Prices, Totals } from "../../model/mod.ts"
import { isoTime, oneLine, StringOrNull } from "../../platform/mod.ts"
import { repositoryNameOf } from "../../project/mod.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { sumBy, totalOf } from "../rules/sums.ts"
import type { SessionRecord } from "../storage/sessions.ts"
import { totalsIn } from "./report.ts"
import { usageSlices } from "./slices.ts"

export const SessionSummary = Schema.Struct({
  session_id: Schema.String,
  agent: Schema.String,
  /** The name that the agent gave it, else its first prompt; redacted. */
  title: StringOrNull,
  cwd: StringOrNull,
  /** The name of its repository's main checkout, also if it ran in a worktree. */
  repository: StringOrNull,
  git_branch: StringOrNull,
  model: StringOrNull,
  started_at: StringOrNull,
  ended_at: StringOrNull,
  steps: Schema.Number,
  ...Totals.fields,
})
export type SessionSummary = typeof SessionSummary.Type

const TITLE_CHARACTERS = 120

const shortTitle = (title: string | null): string | null => title && oneLine(title).slice(0, TITLE_CHARACTERS)

/** Sessions with what each has cost in all. */
export const summarise = Effect.fnUntraced(function* (
  sessions: ReadonlyArray<SessionRecord>,
): Effect.fn.Return<ReadonlyArray<SessionSummary>, CorpusFault, Corpus | Prices | Redactor> {
  if (sessions.length === 0) return []
  const prices = yield* loadPrices
  const titles = yield* (yield* Redactor).withoutSecrets(sessions.map(({ title }) => ({ title })))
  const selection = { sessions: sessions.map(({ id }) => id) }
  const slices = yield* readCatalog(usageSlices({ selection, perSession: true, prices }))
  const sums = new Map(sumBy(slices, prices, ({ session }) => session).map((sum) => [sum.key, sum]))
  return sessions.map(({ id, agent, cwd, git_dir, git_branch, model, started_at, ended_at, steps }, at) => ({
    session_id: id,
    agent,
    title: shortTitle(titles[at]?.title ?? null),
    cwd,
    repository: git_dir && repositoryNameOf(git_dir),
    git_branch,
    model,
    started_at: started_at === null ? null : isoTime(started_at),
    ended_at: ended_at === null ? null : isoTime(ended_at),
    steps,
    ...totalsIn(sums.get(id) ?? totalOf([], prices)),
  }))
})

export const folderName = (cwd: string | null): string => cwd?.split(/[\\/]/).findLast(Boolean) ?? ""

/** What a list calls the place where a session ran: its repository, else its folder. */
export const placeName = ({ repository, cwd }: Pick<SessionSummary, "repository" | "cwd">): string =>
  repository ?? folderName(cwd)
