import type { PriceList } from "../../model/mod.ts"
import { groupBy, type JsonObject, jsonText, objectOf, parseJson, present, sumOf, textOf } from "../../platform/mod.ts"
import { LATEST_ATIF_VERSION } from "../atif/schema.ts"
import { kindsIn, LACKS, missingIn } from "../convert/caveats.ts"
import type { ResultRow } from "../convert/rows.ts"
import { isWhole, roundedCost } from "../rules/charge.ts"
import type { WholeSession } from "./session.ts"
import {
  atifStep,
  type BilledResponse,
  promptOf,
  responseCharge,
  type StepContext,
  unlessEmpty,
  type WholeStep,
} from "./step.ts"

// Some billed requests have no step in the corpus. A trajectory gives each one, so that it imports with the same figures.

const stepFor = (response: BilledResponse, step_id: number): WholeStep => {
  const { seq, ts, model, input, output, cache_read, cache_creation } = response
  return {
    ...{ step_id, seq, ts, position: ts ?? 0, uuid: `unrecorded:${-seq}`, parent_uuid: null, source_uuids: "[]" },
    ...{ source: "agent", model_name: model, agent_id: null, llm_call_count: 1 },
    ...{ message: "", reasoning: null, images: null, calls: [], results: [], response },
    ...{ is_sidechain: false, is_compact_summary: false, is_foreign: false, is_inherited: false },
    ...{ is_copy: false, is_abandoned: false },
    ...{ prompt_tokens: input + cache_read + cache_creation, completion_tokens: output },
    ...{ cached_tokens: cache_read, cache_creation },
    detail: jsonText({ extra: { is_unrecorded: true } }),
  }
}

/** They come last, so that every other step keeps the number that it has in the corpus. */
const unrecordedSteps = (stepless: ReadonlyArray<BilledResponse>, after: number): ReadonlyArray<WholeStep> =>
  stepless.toSorted((a, b) => b.seq - a.seq).map((response, at) => stepFor(response, after + at + 1))

const usageExtra = (step: WholeStep): JsonObject =>
  objectOf(objectOf(objectOf(parseJson(step.detail ?? "{}")).metrics).extra)

const finalMetrics = (
  { steps, stepless }: Pick<WholeSession, "steps" | "stepless">,
  total_steps: number,
  prices: PriceList,
  reported?: number,
) => {
  const own = steps.filter(({ is_copy }) => !is_copy)
  const billed = [...own.flatMap(({ response }) => response ?? []), ...stepless]
  if (billed.length === 0) return { total_steps }
  const charges = billed.map((response) => responseCharge(response, prices))
  const isKnown = charges.every(isWhole)
  const cost = sumOf(charges, ({ usd }) => usd)
  const recorded = sumOf(charges, ({ usd, recorded }) => (recorded ? usd : 0))
  const source = recorded === 0 ? "price_table" : recorded < cost ? "price_table_and_agent" : "agent"
  const tiers = [...new Set(own.flatMap((step) => textOf(usageExtra(step).service_tier) ?? []))]
  const lacking = billed.reduce((bits, { caveats }) => bits | missingIn(caveats), 0)
  /** The sum over the responses that record a count, if any does. */
  const total = (lack: number, countOf: (response: BilledResponse) => number) => {
    const having = billed.filter(({ caveats }) => !(missingIn(caveats) & lack))
    return having.length > 0 ? sumOf(having, countOf) : undefined
  }
  const cached = total(LACKS.cache_read, ({ cache_read }) => cache_read)
  return present({
    total_prompt_tokens: total(LACKS.input, promptOf),
    total_completion_tokens: total(LACKS.output, ({ output }) => output),
    total_cached_tokens: cached,
    total_cost_usd: isKnown ? roundedCost(cost) : undefined,
    total_steps,
    extra: present({
      total_cache_creation_input_tokens: total(LACKS.cache_creation, ({ cache_creation }) => cache_creation),
      total_cache_read_input_tokens: cached,
      unknown_tokens: unlessEmpty(kindsIn(lacking)),
      service_tiers: unlessEmpty(tiers),
      cost_source: isKnown ? source : undefined,
      recorded_cost_usd: recorded > 0 ? roundedCost(recorded) : undefined,
      reported_cost_usd: reported,
      unrecorded_requests: stepless.length > 0 ? stepless.length : undefined,
    }),
  })
}

/** The name of inline side chains that have no agent id. */
const UNNAMED_SUBAGENT = "sidechain"

/** Each subagent's steps. Where the main chain is missing, its subagents' steps stand in for it. */
const chainsOf = (steps: ReadonlyArray<WholeStep>) => {
  const main = steps.filter(({ is_sidechain }) => !is_sidechain)
  const embedded = main.length > 0 ? steps.filter(({ is_sidechain }) => is_sidechain) : []
  const sides = groupBy(embedded, ({ agent_id }) => agent_id ?? UNNAMED_SUBAGENT)
  return { main: main.length > 0 ? main : steps, sides }
}

const subagentLink = ({ sources, steps }: WholeSession, agent_id: string): JsonObject => {
  const meta = sources.find(({ role, subagent }) => role === "subagent-meta" && subagent === agent_id)?.meta ?? {}
  const answered = steps.flatMap(({ results }) => results).find((result) => result.agent_id === agent_id)?.tool_use_id
  const callId = textOf(meta.toolUseId) ?? answered
  const call = steps.flatMap(({ calls }) => calls).find(({ tool_use_id }) => tool_use_id === callId)
  const input = objectOf(call && parseJson(call.input))
  return {
    agent_id,
    ...present({
      agent_type: meta.agentType ?? input.subagent_type,
      description: meta.description ?? input.description,
      parent_tool_call_id: callId,
      spawn_depth: meta.spawnDepth,
      parent_agent_id: meta.parentAgentId,
      link_source: meta.toolUseId || (!answered && present(meta)) ? "meta" : answered && "tool_result",
    }),
  }
}

/** A session as an ATIF trajectory, with its subagents embedded. The root's totals include theirs. */
export const trajectoryOf = (session: WholeSession, prices: PriceList, blobRoot: string | undefined): JsonObject => {
  const { facts } = session
  const { sides, ...chains } = chainsOf(session.steps)
  const main = [...chains.main, ...unrecordedSteps(session.stepless, session.steps.length)]
  const links = [...sides.keys()].map((id) => subagentLink(session, id))
  const inRoot: StepContext = {
    blobRoot,
    prices,
    subagentsOf: ({ tool_use_id }: ResultRow) =>
      links.filter((link) => link.parent_tool_call_id === tool_use_id).map(({ agent_id }) => String(agent_id)),
  }
  const agent = { name: session.agent, version: facts.version ?? "unknown", ...facts.agent }
  const agentIds = [...new Set(session.steps.flatMap(({ agent_id }) => agent_id ?? []))]

  const embedded = [...sides].map(([id, steps]) => ({
    schema_version: LATEST_ATIF_VERSION,
    session_id: session.id,
    trajectory_id: id,
    agent: present({
      name: agent.name,
      version: agent.version,
      model_name: steps.find((step) => step.model_name)?.model_name,
    }),
    steps: steps.map((step, at) => atifStep(step, at + 1, { ...inRoot, subagentsOf: () => [] })),
    final_metrics: finalMetrics({ steps, stepless: [] }, steps.length, prices),
  }))
  return {
    schema_version: LATEST_ATIF_VERSION,
    session_id: session.id,
    agent: present({
      ...agent,
      model_name: facts.model,
      extra: present({
        ...{
          cwds: unlessEmpty(facts.cwds),
          git_branches: unlessEmpty(facts.branches),
          agent_ids: unlessEmpty(agentIds),
        },
        ...objectOf(facts.agent?.extra),
      }),
    }),
    steps: main.map((step, at) => atifStep(step, at + 1, inRoot)),
    ...present({
      notes: facts.trajectory?.notes,
      final_metrics: finalMetrics(session, main.length, prices, facts.reported_cost_usd),
      subagent_trajectories: unlessEmpty(embedded),
      extra: present({
        title: facts.title,
        forked_from: facts.forked_from,
        subagents: unlessEmpty(links),
        ...objectOf(facts.trajectory?.extra),
      }),
    }),
  }
}
