// Parquet does not say which file a piece was of, nor what was billed. Both are worked out from its steps. Pure rules.

import { groupBy, listOf, objectOf, objectsOf, parseJson, sumOf, tokensOf } from "../../../platform/mod.ts"
import { atif } from "../../agents/atif.ts"
import { coreAgents, formats, usualAgent } from "../../agents/mod.ts"
import type { Agent } from "../../convert/agent.ts"
import { caveatsIn } from "../../convert/caveats.ts"
import { type Facts, noFacts, noteSteps } from "../../convert/facts.ts"
import { blobPath } from "../../convert/media.ts"
import { dollarsOf, type ResponseRow, regionOf, searchesOf, tierOf } from "../../convert/rows.ts"
import { RECOVERED, type ReadFile } from "../job.ts"
import type { FoundPiece, FoundStep } from "./found-pieces.ts"

/** A file that grew left its last piece behind, and a later one has all of its steps. */
const unreplaced = (pieces: ReadonlyArray<FoundPiece>): ReadonlyArray<FoundPiece> => {
  const later = new Set<string>()
  return pieces
    .toSorted((a, b) => b.id - a.id)
    .filter(({ steps }) => {
      const before = later.size
      for (const { uuid } of steps) later.add(uuid)
      return later.size > before
    })
}

const subagentOf = ({ steps }: FoundPiece): string | null =>
  steps.every(({ is_sidechain }) => is_sidechain) ? (steps.at(-1)?.agent_id ?? null) : null

type Chain = [FoundPiece, ...Array<FoundPiece>]

/** Steps are numbered through their file, so a piece follows the one that ends just before it. */
const chained = (pieces: ReadonlyArray<FoundPiece>): ReadonlyArray<Chain> => {
  const startOf = ({ steps }: FoundPiece) => steps[0]?.seq ?? 0
  const chains: Array<Chain> = []
  for (const piece of pieces.toSorted((a, b) => startOf(a) - startOf(b))) {
    const chain = chains.find(
      (each) => each.at(-1)?.steps.at(-1)?.seq === startOf(piece) - 1 && subagentOf(each[0]) === subagentOf(piece),
    )
    if (chain) chain.push(piece)
    else chains.push([piece])
  }
  return chains
}

/** An imported trajectory's steps are named after its key. */
const trajectoryKeyOf = ({ steps }: FoundPiece) => /step:\d+@(atif:\w+)$/.exec(steps[0]?.uuid ?? "")?.[1]

type Maker = Pick<Agent, "name" | "recovery">

/** Most readers begin a step's id with their agent's name. */
const agentOf = (piece: FoundPiece): Maker =>
  trajectoryKeyOf(piece)
    ? atif
    : (formats.find(({ name }) => piece.steps[0]?.uuid.startsWith(`${name}/`)) ??
      coreAgents.find(({ recovery }) => recovery?.wrote(piece.session, Object.keys(piece.recordCounts))) ??
      usualAgent)

const isBilled = ({ prompt_tokens, detail }: FoundStep) =>
  prompt_tokens !== null || detail?.includes('"unknown_tokens"')

const billedSteps = (chain: Chain) => chain.flatMap(({ steps }) => steps.filter(isBilled))

const countsOf = (step: FoundStep): ReadonlyArray<number> =>
  [step.prompt_tokens, step.cached_tokens, step.cache_creation, step.completion_tokens].map((count) => count ?? 0)

const runningTotals = (chain: Chain): ReadonlyMap<FoundStep, string> => {
  let totals = [0, 0, 0, 0]
  return new Map(
    billedSteps(chain).map((step) => {
      totals = countsOf(step).map((count, at) => count + (totals[at] ?? 0))
      return [step, totals.join("/")]
    }),
  )
}

const threadOf = ([first]: Chain): string => subagentOf(first) ?? first.session

const recordsOf = ({ source_uuids }: FoundStep): ReadonlyArray<string> => listOf(parseJson(source_uuids)).map(String)

/** Responses' ids by record. A step that a progress record relayed has none, but the subagent's own file has. */
const idsIn = (pieces: ReadonlyArray<FoundPiece>): ReadonlyMap<string, string> =>
  new Map(
    pieces
      .flatMap(({ steps }) => steps)
      .flatMap((step) =>
        recordsOf(step).flatMap((uuid) => (step.message_id ? [[uuid, step.message_id] as const] : [])),
      ),
  )

/** The same in every copy of a response. A relay's repeated ids are told apart when they are stored. */
const keyOf = ({ recovery }: Maker, step: FoundStep, ids: ReadonlyMap<string, string>): string => {
  if (recovery?.keyOf && step.ts !== null) return recovery.keyOf(step.ts, step.model_name, countsOf(step))
  const [first = "", ...inside] = step.uuid.split("+")
  return [[first, ...recordsOf(step)].map((uuid) => ids.get(uuid)).find(Boolean) ?? first, ...inside].join("+")
}

const responseOf = (step: FoundStep, key: string, parent_key: string | null): ResponseRow => {
  const metrics = objectOf(objectOf(parseJson(step.detail ?? "{}")).metrics)
  const extra = objectOf(metrics.extra)
  const [prompt = 0, cached = 0, cache_creation = 0, output = 0] = countsOf(step)
  const cache_read = cached + tokensOf(extra.cache_unsplit_tokens)
  return {
    ...{ seq: step.seq, key, parent_key, instance: step.uuid, is_key_reused: false, ts: step.ts },
    ...{ model: step.model_name, tier: tierOf(extra), region: regionOf(extra) },
    ...{ input: prompt - cache_read - cache_creation, output, cache_read, cache_creation },
    cache_creation_1h: Math.min(cache_creation, tokensOf(objectOf(extra.cache_creation).ephemeral_1h_input_tokens)),
    searches: Math.max(searchesOf(extra), step.searches),
    recorded_usd: dollarsOf(metrics.cost_usd),
    caveats: caveatsIn(extra),
    is_foreign: step.is_foreign === true,
    is_sidechain: step.is_sidechain === true,
    is_inherited: step.is_inherited === true,
  }
}

const factsOf = ({ steps, recordCounts, events }: FoundPiece, forked_from: string | undefined): Facts => {
  const records = sumOf(Object.values(recordCounts), Number)
  const facts: Facts = {
    ...noFacts(),
    ...{ forked_from, converted: records - events, captured: events, record_counts: { ...recordCounts } },
    gaps: ["rebuilt_from_segments"],
  }
  noteSteps(facts, steps)
  return facts
}

const blobsOf = ({ images }: FoundPiece): ReadonlyArray<string> =>
  images
    .flatMap((list) => objectsOf(parseJson(list)))
    .map(({ sha256, extension }) => blobPath({ sha256: String(sha256), extension: String(extension) }))

/** The files that these pieces were of, as if they had just been read. */
export const filesFrom = (found: ReadonlyArray<FoundPiece>): ReadonlyArray<ReadFile> => {
  const chains = [...groupBy(found, ({ session }) => session).values()].flatMap((own) => chained(unreplaced(own)))
  const totals = new Map(
    chains.filter(([first]) => agentOf(first).recovery?.keysByTotals).map((chain) => [chain, runningTotals(chain)]),
  )
  const ids = idsIn(found)
  const makers = new Map(
    [...totals].flatMap(([chain, own]) =>
      [...own].flatMap(([step, stamp]) => (step.is_inherited ? [] : [[stamp, threadOf(chain)] as const])),
    ),
  )
  return chains.map((chain): ReadFile => {
    const [first] = chain
    const [agent, subagent, thread, stamps] = [agentOf(first), subagentOf(first), threadOf(chain), totals.get(chain)]
    const replayed = [...(stamps ?? [])].filter(([step]) => step.is_inherited).map(([, stamp]) => makers.get(stamp))
    const parent = replayed.length > 0 ? (replayed.findLast(Boolean) ?? "unknown") : undefined
    const response = (step: FoundStep) => {
      const stamp = stamps?.get(step)
      return stamp === undefined
        ? responseOf(step, keyOf(agent, step, ids), null)
        : responseOf(step, `${thread}:${stamp}#0`, step.is_inherited ? `${parent}:${stamp}#` : null)
    }
    const key = trajectoryKeyOf(first) ?? `${RECOVERED}${first.id}`
    return {
      file: {
        ...{ key, agent: agent.name, role: "transcript", session: first.session, subagent, path: key, name: thread },
        ...{ size: 0, mtime: 0, isDocument: false, isImported: agent === atif },
      },
      pieces: chain.map((piece, ordinal) => ({
        ...{ id: piece.id, ordinal, segment: piece.segment, bytes: piece.bytes, facts: factsOf(piece, parent) },
        responses: billedSteps([piece]).map(response),
      })),
      blobs: chain.flatMap((piece, ordinal) => blobsOf(piece).map((path) => ({ ordinal, path }))),
      resume: null,
      meta: null,
    }
  })
}
