import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { byteSize, InvalidFile, jsonText, objectOf, parseJson, sumOf, textOfFile } from "../../platform/mod.ts"
import { type Facts, sessionFacts } from "../convert/facts.ts"
import type { Converted } from "../convert/piece.ts"
import type { ResponseRow } from "../convert/rows.ts"
import type { SourceFile } from "../corpus/job.ts"
import { unreadableFile } from "../corpus/planning/named-files.ts"
import { Transcripts } from "../corpus/transcripts.ts"
import { isInTotals, reconcile } from "../rules/reconcile.ts"
import { type From, placeSteps, type SourceInfo, type WholeSession, withTools } from "./session.ts"
import type { BilledResponse } from "./step.ts"

// For files that are read alone, what `corpus/committing/cost-states.ts` does in the catalog.

/** Gives responses their part of the cost that the agent saved, and finds the requests that only its totals tell of. */
const withSavedTotals = (
  responses: ReadonlyArray<From<ResponseRow>>,
  { cost_states: states = [], forked_from }: Facts,
): { readonly responses: ReadonlyArray<From<ResponseRow>>; readonly stepless: ReadonlyArray<BilledResponse> } => {
  const isCopy = ({ is_foreign, is_sidechain }: ResponseRow) => is_foreign && !is_sidechain
  const counted = responses
    .filter((row) => !isCopy(row) && isInTotals(row.key))
    .flatMap((row) => (row.ts === null || row.model === null ? [] : { ...row, ts: row.ts, model: row.model, row }))
    .sort((a, b) => a.ts - b.ts)
  // A fork's totals start from its parent's, which is not here.
  const { unrecorded, dollars } = reconcile(forked_from || responses.some(isCopy) ? "unknown" : [], states, counted)
  const shares = new Map(counted.map((each) => [each.row, dollars.get(each)]))
  return {
    responses: responses.map((row) => ({ ...row, recorded_usd: shares.get(row) ?? row.recorded_usd })),
    stepless: unrecorded.map((request, at) => {
      const { state, ...counts } = request
      return { ...counts, seq: -1 - at, ts: state.at, recorded_usd: dollars.get(request) ?? null }
    }),
  }
}

/** A trajectory is one JSON value, and so must fit in memory several times over. */
const MOST_CONVERTED_BYTES = 400_000_000

/** A session straight from its files, the main one first. Pictures are written under `blobRoot`, if there is one. */
export const fileSession = Effect.fnUntraced(function* (
  files: readonly [SourceFile, ...Array<SourceFile>],
  blobRoot: string | undefined,
): Effect.fn.Return<WholeSession, InvalidFile, Transcripts | FileSystem> {
  const [main] = files
  if (sumOf(files, ({ size }) => size) > MOST_CONVERTED_BYTES) {
    return yield* new InvalidFile({
      message: `${main.path} is over the limit of ${byteSize(MOST_CONVERTED_BYTES)} for one trajectory; the corpus has no such limit`,
      hint: command`trace import ${main.path}`,
    })
  }
  const transcripts = yield* Transcripts
  const sources: Array<SourceInfo> = []
  const pieces: Array<From<Converted>> = []
  for (const [id, file] of files.entries()) {
    const own =
      file.role === "transcript" ? yield* Effect.mapError(transcripts.convert(file, blobRoot), unreadableFile) : []
    const meta = file.role === "subagent-meta" ? yield* textOfFile(file.path) : ""
    pieces.push(...own.map((piece) => ({ ...piece, source_id: id })))
    sources.push({
      ...file,
      id,
      meta: objectOf(parseJson(meta)),
      hasSteps: own.some(({ steps }) => steps.length > 0),
    })
  }
  const all = <Row>(table: (piece: Converted) => ReadonlyArray<Row>): ReadonlyArray<From<Row>> =>
    pieces.flatMap((piece) => table(piece).map((row) => ({ ...row, source_id: piece.source_id })))
  const facts = sessionFacts(
    pieces.map(({ facts, source_id }) => ({ facts, subagent: files[source_id]?.subagent ?? null })),
  )
  const placed = placeSteps(
    all(({ steps }) => steps),
    sources,
  )
  const shown = new Set(placed.map(({ source_id, seq }) => `${source_id} ${seq}`))
  const { responses, stepless } = withSavedTotals(
    all(({ responses }) => responses).filter(({ source_id, seq }) => shown.has(`${source_id} ${seq}`)),
    { ...facts, cost_states: pieces.flatMap((piece) => piece.facts.cost_states ?? []) },
  )
  const session: WholeSession = {
    id: main.session,
    agent: main.agent,
    facts,
    sources,
    steps: withTools(
      placed,
      all(({ calls }) => calls),
      all(({ results }) => results),
      responses,
    ),
    stepless,
    edges: all(({ edges }) => edges),
    events: all(({ events }) => events),
  }
  // The corpus replaces lone surrogates as it encodes its text; this does the same.
  const wellFormed: WholeSession = JSON.parse(jsonText(session))
  return wellFormed
})
