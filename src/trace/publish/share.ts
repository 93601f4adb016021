// What is left for this machine to publish, given what the others have.
import * as Effect from "effect/Effect"
import { loadPrices } from "../../model/mod.ts"
import { groupBy } from "../../platform/mod.ts"
import { PROMPT_SQL } from "../convert/caveats.ts"
import { readCatalog } from "../corpus/corpus.ts"
import { totalOf } from "../rules/sums.ts"
import { LISTED, OF_SESSIONS } from "../sql/duckdb.ts"
import type { Views } from "../sql/views.ts"
import {
  type Amounts,
  type Claim,
  isNothing,
  isOthers,
  markOf,
  type Named,
  noAmounts,
  type Published,
  remainders,
} from "./claims.ts"
import type { Folder } from "./folder.ts"
import { type Candidate, hashOf } from "./plan.ts"
import { readPublished } from "./reading.ts"
import { claimsTable, quotedName } from "./tables.ts"

export type Row = { readonly session_id: string } & Readonly<Record<string, unknown>>

export interface Share {
  readonly sessions: ReadonlyArray<Candidate>
  readonly claims: ReadonlyArray<Row>
  /** The sessions that another machine has a part of. All of any other is this machine's. */
  readonly divided: ReadonlyArray<string>
  /** As much of a row of the views as is this machine's. */
  readonly partOf: (table: string, row: Row) => Row | undefined
}

/** The columns that name a row in every copy of its session. */
const NAMED_BY: Readonly<Record<string, ReadonlyArray<string>>> = {
  steps: ["uuid", "source"],
  messages: ["uuid", "type", "ts", "line"],
  tool_calls: ["tool_use_id", "ts"],
  tool_results: ["tool_use_id", "result_ts"],
  session_events: ["uuid", "event_type", "ts", "payload_bytes", "seq"],
}

/** An event's place moves as its session grows, so it names only one that has no time. */
const nameOf = (table: string, row: Row): string => {
  const columns = (NAMED_BY[table] ?? []).filter((column) => column !== "seq" || row.ts === null)
  return JSON.stringify([table, row.session_id, ...columns.map((column) => row[column])])
}

const billedResponses = readCatalog(
  (sql) => sql<
    Named & Amounts & { piece: number; tier: string | null; region: string | null; prompt: number; caveats: number }
  >`
    select session_id as session, piece, seq, key, parent_key, instance, ts as at, model, tier, region, input, output,
      cache_read, cache_creation, cache_creation_1h, searches, recorded_usd, caveats, ${sql.literal(PROMPT_SQL)} as prompt
    from responses where not is_outranked and not is_borrowed order by piece, seq`,
)

/** Of the sessions that others have published too, the names of their rows with each one's session, and by session the rest. */
const divideRows = Effect.fnUntraced(function* (views: Views, folder: Folder, holders: ReadonlyArray<Row & Published>) {
  const shared = [JSON.stringify(holders.map(({ session_id }) => session_id))]
  const machines = new Set([folder.machine, ...holders.map(({ machine }) => machine)])
  const theirs = new Map<string, string>()
  const ours: Array<{ readonly table: string; readonly row: Row }> = []
  for (const [table, columns] of holders.length > 0 ? Object.entries(NAMED_BY) : []) {
    const named = `session_id, ${columns.map(quotedName).join(", ")}`
    const select = (files: string) => `select machine, ${named} from ${files} where ${OF_SESSIONS}`
    const found = yield* readPublished<Row & Published>(folder, table, select, shared, (each) => machines.has(each))
    const copies = groupBy(found, (row) => nameOf(table, row))
    const step = table.startsWith("tool_") ? ", step_id" : ""
    for (const row of yield* views.rows<Row>(`select ${named}${step} from ${table} where ${OF_SESSIONS}`, shared)) {
      if (isOthers(folder.machine, copies.get(nameOf(table, row)) ?? [])) theirs.set(nameOf(table, row), row.session_id)
      else ours.push({ table, row })
    }
  }
  return { theirs, ours: groupBy(ours, ({ row }) => row.session_id) }
})

/** Everyone's claims to those of the responses that another machine bills. */
const contestedClaims = Effect.fnUntraced(function* (folder: Folder, marks: ReadonlyArray<string>) {
  const claimsTo = (wanted: ReadonlyArray<string>, isOwn: boolean) =>
    readPublished<Row & Claim & Published>(
      folder,
      claimsTable.name,
      (files) => `from ${files} where mark in ${LISTED}`,
      [JSON.stringify(wanted)],
      (machine) => wanted.length > 0 && (machine === folder.machine) === isOwn,
    )
  const others = yield* claimsTo(marks, false)
  return [
    ...others,
    ...(yield* claimsTo(
      others.map(({ mark }) => mark),
      true,
    )),
  ]
})

const tokensOf = (left: Amounts) =>
  isNothing(left)
    ? {
        prompt_tokens: null,
        completion_tokens: null,
        cached_tokens: null,
        cache_creation: null,
        is_copied_context: true,
      }
    : {
        prompt_tokens: left.input + left.cache_read + left.cache_creation,
        completion_tokens: left.output,
        cached_tokens: left.cache_read,
        cache_creation: left.cache_creation,
      }

export const shareOf = Effect.fnUntraced(function* (
  views: Views,
  folder: Folder,
  candidates: ReadonlyArray<Candidate>,
) {
  const ids = new Set(candidates.map(({ session_id }) => session_id))
  const holders = yield* readPublished<Row & Published>(
    folder,
    "sessions",
    (files) => `select machine, session_id from ${files} where ${OF_SESSIONS}`,
    [JSON.stringify([...ids])],
    (machine) => machine !== folder.machine,
  )
  const shared = new Set(holders.map(({ session_id }) => session_id))
  const { theirs, ours } = yield* divideRows(views, folder, holders)

  const responses = (yield* billedResponses)
    .filter(({ session }) => ids.has(session))
    .map((each) => ({ ...each, mark: markOf(each), responses: 1 }))
  const claims = yield* contestedClaims(
    folder,
    responses.map(({ mark }) => mark),
  )
  const left = new Map(remainders(folder.machine, responses, claims))
  const touched = new Set([...theirs.values(), ...Array.from(left.keys(), ({ session }) => session)])
  const steps = yield* views.rows<Row & { piece: number; seq: number; step_id: number }>(
    `select session_id, piece, seq, step_id, uuid, source from _order where ${OF_SESSIONS}`,
    [JSON.stringify([...touched])],
  )
  const stepAt = new Map(steps.map((step) => [`${step.piece} ${step.seq}`, step]))

  // Releases before 0.3 published no claims, and billed all of every step that they published.
  const claimants = new Set((yield* folder.everyFile(claimsTable.name)).map(({ machine }) => machine))
  const unclaimed = new Set(holders.flatMap(({ machine, session_id }) => (claimants.has(machine) ? [] : session_id)))
  const claimsTo = groupBy(claims, ({ mark }) => mark)
  const leftOfStep = new Map<string, Amounts & { readonly isCopy: boolean }>()
  for (const response of responses.filter(({ session }) => touched.has(session))) {
    const step = stepAt.get(`${response.piece} ${response.seq}`)
    const isTheirs = !step || theirs.has(nameOf("steps", step))
    if (isTheirs && unclaimed.has(response.session)) left.set(response, noAmounts)
    // Another machine's copy may end between a response and the count of its tokens.
    const amounts = left.get(response) ?? (isTheirs ? response : undefined)
    if (!step || !amounts) continue
    const isElsewhere = claimsTo.get(response.mark)?.every(({ session_id }) => session_id !== response.session) ?? false
    leftOfStep.set(`${step.session_id} ${step.step_id}`, { ...amounts, isCopy: isElsewhere && isNothing(amounts) })
  }

  const billed = responses.flatMap((each) => {
    const amounts = left.get(each)
    return amounts && isNothing(amounts) && !amounts.recorded_usd ? [] : { ...each, ...amounts }
  })
  const billedIn = groupBy(billed, ({ session }) => session)
  const stepsIn = groupBy(steps, ({ session_id }) => session_id)
  const prices = yield* loadPrices
  const summaryOf = (session: string) => {
    const { cost_usd, recorded_cost_usd } = totalOf(billedIn.get(session) ?? [], prices)
    const all = stepsIn.get(session) ?? []
    const own = all.filter((step) => !theirs.has(nameOf("steps", step)))
    return {
      ...{ total_cost_usd: cost_usd, recorded_cost_usd },
      ...(own.length < all.length && {
        step_count: own.length,
        agent_steps: own.filter(({ source }) => source === "agent").length,
        reported_cost_usd: null,
      }),
    }
  }
  const summaries = new Map(Array.from(touched, (session) => [session, summaryOf(session)]))

  const partOf: Share["partOf"] = (table, row) => {
    if (!touched.has(row.session_id)) return row
    if (table === "sessions") return { ...row, ...summaries.get(row.session_id) }
    const amounts = leftOfStep.get(`${row.session_id} ${row.step_id}`)
    const isTheirs = theirs.has(nameOf(table, row))
    if (table === "steps" && amounts)
      return isTheirs && isNothing(amounts) ? undefined : { ...row, ...tokensOf(amounts) }
    // A tool call is in the session that is billed for it.
    return isTheirs || amounts?.isCopy ? undefined : row
  }

  const share: Share = {
    sessions: candidates.flatMap((candidate) => {
      const { session_id, state } = candidate
      const rows = (ours.get(session_id) ?? []).filter(({ table, row }) => partOf(table, row))
      const parts = billedIn.get(session_id) ?? []
      if (shared.has(session_id) && rows.length === 0 && parts.every(isNothing)) return []
      if (!touched.has(session_id)) return candidate
      const names = rows.map(({ table, row }) => nameOf(table, row)).sort()
      return { ...candidate, state: hashOf(JSON.stringify([state, summaries.get(session_id), names, parts])) }
    }),
    claims: billed.map((each) => ({ ...each, session_id: each.session })),
    divided: [...touched],
    partOf,
  }
  return share
})
