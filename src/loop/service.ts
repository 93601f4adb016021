import { lazy, Service } from "../contract/mod.ts"
import { resetOperation } from "../graph/mod.ts"
import { projectOperations } from "../project/mod.ts"

const operations = {
  "context show": lazy(() => import("./context.ts"), "contextShow"),
  digest: lazy(() => import("./digest/operation.ts"), "digest"),
  "graph nudge": lazy(() => import("./nudges/operation.ts"), "nudge"),
  learn: lazy(() => import("./lessons/operations/learn.ts"), "learn"),
  "learn accept": lazy(() => import("./lessons/operations/settle.ts"), "learnAccept"),
  "learn backtest": lazy(() => import("./lessons/operations/backtest.ts"), "learnBacktest"),
  "learn forget": lazy(() => import("./lessons/operations/forget.ts"), "learnForget"),
  "learn list": lazy(() => import("./lessons/operations/list.ts"), "learnList"),
  "learn patch": lazy(() => import("./lessons/operations/patch.ts"), "learnPatch"),
  "learn recurrences": lazy(() => import("./lessons/operations/recurrences.ts"), "learnRecurrences"),
  "learn reject": lazy(() => import("./lessons/operations/settle.ts"), "learnReject"),
  "learn review": lazy(() => import("./lessons/operations/settle.ts"), "learnReview"),
  "learn stats": lazy(() => import("./lessons/operations/stats.ts"), "learnStats"),
  prime: lazy(() => import("./prime.ts"), "prime"),
  why: lazy(() => import("./why/operation.ts"), "why"),
}

/** What joins the systems for an agent. `orlop prime` is `Loop.prime({ … })`. */
export class Loop extends Service("Loop", operations)<Loop>() {}

/** Projects, their sources, and settings. `orlop project create` is `Project.create({ … })`. */
export class Project extends Service("Project", { ...projectOperations, ...resetOperation })<Project>() {}
