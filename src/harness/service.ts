import { lazy, Service } from "../contract/mod.ts"

const operations = {
  doctor: lazy(() => import("./operations/doctor.ts"), "doctor"),
  hook: lazy(() => import("./hooks/operation.ts"), "hook"),
  mcp: lazy(() => import("./mcp/operation.ts"), "mcp"),
  setup: lazy(() => import("./operations/setup.ts"), "setup"),
  "skills add": lazy(() => import("./operations/skills.ts"), "add"),
  "skills install": lazy(() => import("./operations/skills.ts"), "install"),
  "skills list": lazy(() => import("./operations/skills.ts"), "list"),
  "skills remove": lazy(() => import("./operations/skills.ts"), "remove"),
  "skills status": lazy(() => import("./operations/skills.ts"), "status"),
  "skills update": lazy(() => import("./operations/skills.ts"), "update"),
  status: lazy(() => import("./operations/status.ts"), "status"),
}

/** Connects coding agents to Orlop. `orlop skills list` is `Harness.skillsList({ … })`. */
export class Harness extends Service("Harness", operations)<Harness>() {}
