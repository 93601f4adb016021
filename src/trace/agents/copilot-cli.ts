// GitHub Copilot CLI logs events. Newer versions record each request's tokens. Older ones record a response's output,
// and the rest only in the running totals that they write when a session is closed.
import {
  groupBy,
  instantOf,
  integerOf,
  type JsonObject,
  objectOf,
  objectsOf,
  textOf,
  tokensOf,
} from "../../platform/mod.ts"
import { LACKS_PROMPT } from "../convert/caveats.ts"
import type { Draft } from "../convert/piece.ts"
import type { Reader } from "../convert/reader.ts"
import type { Usage } from "../convert/rows.ts"
import type { Turns } from "../convert/turns.ts"
import { cacheApart, cacheWithin, combined, NO_USAGE } from "../convert/usage.ts"

const EVENTS = /^(?:abort|hook\.end|session\.(?:error|warning|model_change|mode_changed|truncation)|subagent\.failed)$/
const BOOKKEEPING =
  /^(?:(?:session|assistant|subagent|permission|hook|skill|mcp|tool_search|external_tool|human_response)\.|tool\.user_requested$|system\.message$)/

const usageOf = (counts: JsonObject): Usage =>
  cacheWithin({
    input: counts.inputTokens ?? counts.input,
    output: counts.outputTokens ?? counts.output,
    reads: counts.cacheReadTokens ?? counts.cachedInput,
    writes: counts.cacheWriteTokens,
  })

const minus = (a: Usage, b: Usage): Usage => combined(a, b, (x, y) => Math.max(0, x - y))
const totalOf = (all: ReadonlyArray<Usage>): Usage => all.reduce((a, b) => combined(a, b, (x, y) => x + y), NO_USAGE)

/** A response since the last totals, or the sum of a model's in the pieces before this one. */
type Counted =
  Draft | { readonly model: string | null; readonly billed: { readonly usage: Usage; readonly caveats?: number } }

const billedIn = (steps: ReadonlyArray<Counted>): Usage => totalOf(steps.map(({ billed }) => billed?.usage ?? NO_USAGE))

const toRemember = (steps: ReadonlyArray<Counted>): ReadonlyArray<JsonObject> =>
  Array.from(
    groupBy(steps, ({ model }) => model),
    ([model, own]) => ({ model, ...billedIn(own) }),
  )

const fromRemembered = (sums: unknown): ReadonlyArray<Counted> =>
  objectsOf(sums).map(({ model, input, output, cache_read, cache_creation }) => ({
    model: textOf(model),
    billed: { usage: cacheApart({ input, output, reads: cache_read, writes: cache_creation }) },
  }))

/** What each model used between two shutdowns. The totals run on through a resume, unless they were started afresh. */
const growthOf = (now: JsonObject, before: JsonObject, since: ReadonlyArray<Counted>): ReadonlyMap<string, Usage> => {
  const models = Object.keys(now).map((model) => ({
    model,
    total: usageOf(objectOf(now[model])),
    earlier: usageOf(objectOf(before[model])),
  }))
  const output = billedIn(since).output
  const isFresh =
    Object.keys(before).some((model) => !(model in now)) ||
    models.some(({ total, earlier }) => Object.values(combined(total, earlier, (x, y) => x - y)).some((x) => x < 0)) ||
    (output > 0 && output === totalOf(models.map(({ total }) => total)).output)
  return new Map(models.map(({ model, total, earlier }) => [model, isFresh ? total : minus(total, earlier)]))
}

/** Bills what the totals hold beyond the responses since the last ones. `ownRun` leaves out runs that were killed. */
const addTotals = (
  turns: Turns,
  id: string,
  ts: number | null,
  growth: ReadonlyMap<string, Usage>,
  { since, ownRun, afterCompaction }: Readonly<Record<"since" | "ownRun" | "afterCompaction", ReadonlyArray<Counted>>>,
): void => {
  const counted = billedIn(since).output
  const { output } = totalOf([...growth.values()])
  const spanned = counted > 0 && output >= counted ? since : ownRun
  // Some versions start their totals afresh at a compaction, and what was used before it is then not known.
  const wasReset = output < billedIn(spanned).output && output === billedIn(afterCompaction).output
  const covered = wasReset ? afterCompaction : spanned
  // A response may name no model, or name it otherwise than the totals do.
  let unplaced = billedIn(covered.filter(({ model }) => !growth.has(model ?? "")))
  for (const [model, grown] of growth) {
    const left = minus(grown, billedIn(covered.filter((step) => step.model === model)))
    turns.total(`${id}:${model}`, ts, model, minus(left, unplaced), [])
    unplaced = minus(unplaced, left)
  }
  if (growth.size > 0) turns.cover(covered.filter((each) => "seq" in each))
}

const isStart = ({ type, data }: JsonObject): boolean => type === "session.start" && "sessionId" in objectOf(data)

export const reader: Reader = {
  coverage: {
    tokens: "each response; in older versions, input only at closing",
    cache: "yes; in older versions, only at closing",
    failures: "yes",
    checked: "a real client",
  },
  files: [/\/session-state\/(?<session>[^/]+)(?:\/events)?\.jsonl$/],
  leadsToFiles: (path) => /^[^/.][^/]*(?:\/events\.jsonl)?$/.test(path),
  keyPrefix: "copilot-cli",
  wrote: (record) =>
    isStart(record) || (/^(?:user|assistant)\.message$/.test(String(record.type)) && "parentId" in record),
  sessionIn: (record) => (isStart(record) ? textOf(objectOf(record.data).sessionId) : null),
  folderIn: ({ data }) => textOf(objectOf(objectOf(data).context).cwd),
  exitCode: /<[^<>\n]*with exit code (-?\d+)>\s*$/,
  running: {
    program: "copilot",
    resume: (session) => [`--resume=${session}`],
    serves: /(?:^| )--(?:acp|server|headless)(?: |$)/,
    turnIn: ({ type, data, agentId }) => {
      if (agentId) return undefined
      if (type === "assistant.message") return objectsOf(objectOf(data).toolRequests).length > 0 ? "open" : "over"
      if (type === "user.message") return "open"
      return type === "abort" || type === "session.error" ? "over" : undefined
    },
  },

  reading: (turns, { session }, remembered) => {
    let [model, totals] = [remembered.model, objectOf(remembered.totals)]
    let since = [...fromRemembered(remembered.killedRuns), ...fromRemembered(remembered.ownRun)]
    let runStart = objectsOf(remembered.killedRuns).length
    let compactedAt = 0
    const byCall = new Map<unknown, Draft>()
    const latest = new Map<string | null, Draft>()
    const started = new Map<unknown, string>()

    /** A request's tokens and the chunks of its message share the id of the call. */
    const responseTo = (call: unknown, id: string, ts: number | null, named: unknown): Draft => {
      const known = byCall.get(call)
      const isSame = known !== undefined && known === latest.get(turns.subagent)
      const step = isSame ? known : turns.response(id, ts, named ?? (model === "auto" ? null : model))
      if (!isSame) since.push(step)
      if (call) byCall.set(call, step)
      latest.set(turns.subagent, step)
      return step
    }

    const addMessage = (data: JsonObject, id: string, ts: number | null): void => {
      const step = responseTo(data.apiCallId, id, ts, data.model)
      turns.say(step, textOf(data.content))
      turns.think(step, data.reasoningText)
      for (const each of objectsOf(data.toolRequests))
        turns.call(step, String(each.toolCallId), each.name, each.arguments)
      const output = Math.max(tokensOf(data.outputTokens), step.billed?.usage.output ?? 0)
      const isWhole = step.billed !== undefined && !step.billed.caveats
      if (output > 0 && !isWhole) turns.bill(step, cacheApart({ output }), { caveats: LACKS_PROMPT })
    }

    const addResult = (data: JsonObject, ts: number | null): void => {
      const { message, code } = objectOf(data.error)
      const exit = objectOf(data.shellExecution).exitCode ?? objectOf(objectOf(data.toolTelemetry).metrics).exit_code
      turns.result(data.toolCallId, ts, message ?? objectOf(data.result).content, {
        isError: data.success === false,
        exitCode: integerOf(exit),
        interrupted: code === "rejected" || code === "denied" || null,
        agentId: started.get(data.toolCallId),
      })
    }

    /** Gives whether the event is part of the conversation. */
    const convert = (type: unknown, data: JsonObject, id: string, ts: number | null): boolean => {
      if (type === "session.start" || type === "session.resume") {
        const { cwd, branch } = objectOf(data.context)
        turns.ranIn(cwd, branch)
        turns.formatVersion(data.version, 1)
        turns.facts.version ??= textOf(data.copilotVersion) ?? undefined
        if (type === "session.resume") turns.piece.sign("resume")
        model = data.selectedModel ?? model
        runStart = since.length
      } else if (type === "user.message") {
        const isTyped =
          turns.subagent !== null || !(data.isAutopilotContinuation || (data.source && data.source !== "user"))
        if (isTyped) turns.prompt(id, ts, data.content)
        else turns.step("system", id, ts, data.content)
      } else if (type === "system.notification") turns.step("system", id, ts, data.content)
      else if (type === "assistant.message") addMessage(data, id, ts)
      else if (type === "session.usage_record") {
        const usage = objectOf(data.usage)
        if (/compaction/.test(String(usage.interactionType))) return false
        turns.bill(responseTo(usage.apiCallId, id, ts, usage.model), usageOf(usage), { provider: usage.modelProvider })
      } else if (type === "tool.execution_start") {
        if (turns.piece.openCall(String(data.toolCallId))) return true
        const step = latest.get(turns.subagent) ?? turns.step("agent", id, ts)
        turns.call(step, String(data.toolCallId), data.toolName, data.arguments)
      } else if (type === "tool.execution_complete") addResult(data, ts)
      else if (type === "session.compaction_complete") {
        const used = objectOf(data.compactionTokensUsed)
        compactedAt = since.length
        turns.compaction(id, ts, data.summaryContent, used.model ?? since.at(-1)?.model ?? model, usageOf(used))
      } else if (type === "session.shutdown") {
        const metrics = Object.entries(objectOf(data.modelMetrics))
        const now = Object.fromEntries(metrics.map(([name, each]) => [name, objectOf(each).usage]))
        const [ownRun, afterCompaction] = [since.slice(runStart), since.slice(Math.max(runStart, compactedAt))]
        addTotals(turns, id, ts, growthOf(now, totals, since), { since, ownRun, afterCompaction })
        if (metrics.length > 0) totals = now
        ;[since, runStart, compactedAt] = [[], 0, 0]
      } else return false
      return true
    }

    return {
      read: ({ type, id, timestamp, agentId, ...record }) => {
        const data = objectOf(record.data)
        const ts = instantOf(timestamp)
        turns.subagent = textOf(agentId) ?? textOf(data.parentToolCallId)
        // Some servers give every response one id.
        if (type === "assistant.turn_end") latest.delete(turns.subagent)
        if (type === "subagent.started") started.set(data.toolCallId, turns.subagent ?? String(data.toolCallId))
        if (turns.subagent === null) model = data.newModel ?? data.chosenModel ?? model
        if (convert(type, data, textOf(id) ?? `${turns.piece.line}@${session}`, ts)) turns.seen(type, "converted", ts)
        else if (EVENTS.test(String(type))) turns.event(String(type), data, ts)
        else turns.seen(type, BOOKKEEPING.test(String(type)) ? "dropped" : "unknown", ts)
      },
      // A response that waits for totals must stay in the piece that they will be in.
      mayCutBefore: ({ type, agentId }) =>
        type === "user.message" && !agentId && since.every(({ billed }) => billed && !billed.caveats),
      finish: () => ({
        model,
        totals,
        killedRuns: toRemember(since.slice(0, runStart)),
        ownRun: toRemember(since.slice(runStart)),
      }),
    }
  },
}
