import {
  instantOf,
  integerOf,
  isObject,
  type JsonObject,
  joined,
  listOf,
  objectOf,
  objectsOf,
  present,
  sumOf,
  textOf,
  tokensOf,
} from "../../platform/mod.ts"
import { type Agent, type Origin, scopeOf } from "../convert/agent.ts"
import { caveatsIn } from "../convert/caveats.ts"
import { addOnce } from "../convert/facts.ts"
import type { Billed, Draft, Piece } from "../convert/piece.ts"
import { cacheWritesOf, dollarsOf, regionOf, searchesOf, tierOf } from "../convert/rows.ts"

const contentText = (content: unknown): string =>
  textOf(content) ??
  joined(
    ...objectsOf(content).map(
      ({ type, text, source }) => textOf(text) ?? (source ? `[${type} ${objectOf(source).path}]` : ""),
    ),
  )

/** Content in parts is kept whole beside its text, so that an export gives it back. */
const partsOf = (content: unknown): unknown => (Array.isArray(content) ? content : undefined)

const billedFor = (key: string, metrics: JsonObject): Billed => {
  const { prompt_tokens, completion_tokens, cached_tokens, ...rest } = metrics
  const extra = objectOf(metrics.extra)
  const cache_read = tokensOf(cached_tokens ?? extra.cache_unsplit_tokens)
  const cache_creation = cacheWritesOf(extra)
  return {
    key,
    tier: tierOf(extra),
    region: regionOf(extra),
    searches: searchesOf(extra),
    recordedUsd: dollarsOf(metrics.cost_usd),
    caveats: caveatsIn(extra),
    usage: {
      input: Math.max(0, tokensOf(prompt_tokens) - cache_read - cache_creation),
      output: tokensOf(completion_tokens),
      cache_read,
      cache_creation,
      cache_creation_1h: Math.min(cache_creation, tokensOf(objectOf(extra.cache_creation).ephemeral_1h_input_tokens)),
    },
    metrics: present(rest),
  }
}

const addTools = (piece: Piece, step: Draft, scope: string, given: JsonObject): void => {
  const calls = objectsOf(given.tool_calls).map(({ tool_call_id, function_name, arguments: input, extra }) => {
    const id = String(tool_call_id)
    return piece.call(step, {
      id,
      scope: scopeOf(id, scope),
      tool: String(function_name),
      input: objectOf(input),
      extra,
    })
  })
  for (const { source_call_id, content, subagent_trajectory_ref, extra } of objectsOf(
    objectOf(given.observation).results,
  )) {
    const { is_error, exit_code, interrupted, ...otherExtra } = objectOf(extra)
    piece.result(calls.find(({ id }) => id === source_call_id) ?? { step_seq: step.seq, ts: step.ts }, {
      content: contentText(content),
      ts: null,
      isError: typeof is_error === "boolean" ? is_error : null,
      exitCode: integerOf(exit_code),
      interrupted: typeof interrupted === "boolean" ? interrupted : null,
      isForeign: step.isInherited === true,
      agentId: textOf(objectsOf(subagent_trajectory_ref)[0]?.trajectory_id),
      detail: present({ content: partsOf(content), subagent_trajectory_ref, extra: present(otherExtra) }),
    })
  }
}

/** Adds a trajectory's steps, then its subagents' as side chains. One that names no model has that of its parent. */
const addTrajectory = (
  piece: Piece,
  origin: Origin,
  trajectory: JsonObject,
  agentId: string | null,
  parentModel: string | null,
): ReadonlyArray<Draft> => {
  const model = textOf(objectOf(trajectory.agent).model_name) ?? parentModel
  const steps = objectsOf(trajectory.steps).map((given) => {
    const { source_uuids, is_sidechain, agent_id, is_compact_summary, ...extra } = objectOf(given.extra)
    const key = `${agentId === null ? "" : `${agentId}:`}step:${given.step_id}@${origin.key}`
    const source = given.source === "user" || given.source === "agent" ? given.source : "system"
    const step = piece.step(source, key, instantOf(given.timestamp))
    piece.record("step", "converted", { uuid: key, type: source, ts: step.ts, is_sidechain: agentId !== null })
    step.message = contentText(given.message)
    step.reasoning = textOf(given.reasoning_content) ?? ""
    step.model = source === "agent" ? (textOf(given.model_name) ?? model) : null
    step.agentId = agentId ?? textOf(agent_id)
    step.isSidechain = agentId !== null || is_sidechain === true
    step.isCompactSummary = is_compact_summary === true
    step.isInherited = given.is_copied_context === true
    step.llmCalls = integerOf(given.llm_call_count)
    step.extra = extra
    step.detail = present({ message: partsOf(given.message), reasoning_effort: given.reasoning_effort })
    if (isObject(given.metrics) && !step.isInherited) step.billed = billedFor(key, given.metrics)
    addTools(piece, step, key, given)
    return step
  })
  const embedded = objectsOf(trajectory.subagent_trajectories)
  return [
    ...steps,
    ...embedded.flatMap((child) => addTrajectory(piece, origin, child, String(child.trajectory_id), model)),
  ]
}

const hasTokens = ({ billed }: Draft): boolean => Object.values(billed?.usage ?? {}).some((count) => count > 0)

/** Some agents give totals only. Each response takes an even share, since as one they would be priced as a long prompt. */
const shareTotals = (steps: ReadonlyArray<Draft>, totals: JsonObject): void => {
  const answers = steps.filter(
    ({ source, llmCalls, isInherited }) => source === "agent" && llmCalls !== 0 && !isInherited,
  )
  for (const [at, step] of answers.entries()) {
    const share = (total: unknown) => Math.floor((tokensOf(total) + at) / answers.length)
    step.billed = billedFor(step.uuids[0] ?? "", {
      ...step.billed?.metrics,
      prompt_tokens: share(totals.total_prompt_tokens),
      completion_tokens: share(totals.total_completion_tokens),
      cached_tokens: share(totals.total_cached_tokens),
    })
  }
}

/** Where only the whole has a cost, responses share it by their tokens. That is fair only if they are of one model. */
const shareCost = (steps: ReadonlyArray<Draft>, total: number | null): void => {
  const used = steps.filter((step) => hasTokens(step) && !step.isInherited)
  const isAlike = new Set(used.map(({ model }) => model)).size === 1
  if (!total || !isAlike || steps.some(({ billed }) => billed?.recordedUsd)) return
  const tokensOfStep = ({ billed }: Draft) => Object.values(billed?.usage ?? {}).reduce((sum, count) => sum + count, 0)
  const all = sumOf(used, tokensOfStep)
  for (const step of used) step.billed &&= { ...step.billed, recordedUsd: (total * tokensOfStep(step)) / all }
}

const addDocument = (piece: Piece, origin: Origin, document: JsonObject): void => {
  const { name, version, model_name, ...agent } = objectOf(document.agent)
  const totals = objectOf(document.final_metrics)
  const { cwd, cwds, git_branches } = objectOf(agent.extra)
  piece.facts.version = textOf(version) ?? undefined
  piece.facts.model = textOf(model_name) ?? undefined
  piece.facts.agent = { ...agent, name }
  piece.facts.trajectory = present({ notes: document.notes, extra: document.extra })
  if (typeof totals.total_cost_usd === "number") piece.facts.reported_cost_usd = totals.total_cost_usd
  for (const folder of [cwd, ...listOf(cwds)]) addOnce(piece.facts.cwds, textOf(folder))
  for (const branch of listOf(git_branches)) addOnce(piece.facts.branches, textOf(branch))

  const steps = addTrajectory(piece, origin, document, null, null)
  if (totals.total_prompt_tokens && !steps.some(hasTokens)) shareTotals(steps, totals)
  shareCost(steps, dollarsOf(totals.total_cost_usd))
}

/** Any agent's trajectory, already validated. The session takes the name of the agent that the document gives. */
export const atif: Agent = {
  name: "atif",
  folders: () => [],
  recognise: () => undefined,
  wrote: (record) => String(record.schema_version).startsWith("ATIF") || ("agent" in record && "steps" in record),
  sessionIn: (record) => textOf(record.session_id) ?? textOf(record.trajectory_id),
  converter: (piece, origin) => ({ read: (record) => addDocument(piece, origin, record), finish: () => ({}) }),
}
