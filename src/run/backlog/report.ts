import * as Effect from "effect/Effect"
import type { RunReport } from "../../loop/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { TaskService } from "../../task/mod.ts"
import { asRun } from "./offers.ts"
import type { Run } from "./records.ts"
import { inWorkingOrder, totalOf } from "./rules.ts"
import { stateOf } from "./text.ts"

const rounded = (usd: number): number => Math.round(usd * 1e8) / 1e8

export const reportOf = Effect.fnUntraced(function* (run: Run) {
  const { id, plan, progress, spending, ending } = run
  const listed = yield* asRun(run, TaskService.list())
  const titles = new Map(listed.tasks.map(({ id, title }) => [id, title]))
  const tasks = inWorkingOrder(plan.tasks).map(({ id }): RunReport["tasks"][number] => {
    const [own, spent] = [progress.get(id), spending.get(id)]
    return {
      id,
      title: titles.get(id) ?? "",
      outcome: own?.outcome ?? (ending ? "not_started" : null),
      reason: own ? (own.outcome && own.reason) || stateOf(own) : (ending?.reasons[id] ?? "waiting for its turn"),
      branch: own?.place?.branch ?? null,
      commit: own?.commit ?? null,
      diffstat: own?.diffstat ?? null,
      flags: own?.flags ?? [],
      attempts: own?.attempts ?? 0,
      cost_usd: spent?.responses || !own?.starts ? rounded(spent?.usd ?? 0) : null,
      tokens: spent?.tokens ?? 0,
      sessions: spent?.sessions ?? [],
    }
  })
  // A limit that came with the last task's last response stopped nothing.
  const halt = tasks.some(({ outcome }) => outcome === "stopped" || outcome === "not_started" || outcome === null)
    ? run.halt
    : undefined
  const { usd, tokens } = totalOf(spending.values())
  return {
    ...{ id, agent: plan.agent.name, max_usd: plan.max_usd, max_tokens: plan.max_tokens },
    ...{ started_at: isoTime(plan.made_at), ended_at: ending ? isoTime(ending.at) : null },
    ...{ tasks, cost_usd: rounded(usd), tokens },
    stopped: ending ? (halt?.why ?? "finished") : null,
    reason: halt?.reason ?? null,
  } satisfies RunReport
})
