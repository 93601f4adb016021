import { lazy, Service } from "../contract/mod.ts"

const operations = {
  ps: lazy(() => import("./ps/operation.ts"), "ps"),
  run: lazy(() => import("./backlog/operations/run.ts"), "run"),
  "run report": lazy(() => import("./backlog/operations/report.ts"), "report"),
  "run stop": lazy(() => import("./backlog/operations/stop.ts"), "stop"),
}

/** Unattended work, and what is running. `orlop run report` is `Run.report({ … })`. */
export class Run extends Service("Run", operations)<Run>() {}
