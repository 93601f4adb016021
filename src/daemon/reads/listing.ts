import { lazy } from "../../contract/mod.ts"

/** What the explorer's page asks beyond the commands. They are no commands, and no key opens them. */
export const explorerReads = {
  "explorer agents": lazy(() => import("./sessions.ts"), "agents"),
  "explorer diff": lazy(() => import("./runs.ts"), "diff"),
  "explorer failure": lazy(() => import("./failure.ts"), "failure"),
  "explorer file": lazy(() => import("./file.ts"), "file"),
  "explorer lessons": lazy(() => import("./failure.ts"), "lessons"),
  "explorer memory": lazy(() => import("./store.ts"), "memory"),
  "explorer part": lazy(() => import("./spend.ts"), "part"),
  "explorer ps": lazy(() => import("./runs.ts"), "ps"),
  "explorer run": lazy(() => import("./runs.ts"), "run"),
  "explorer search": lazy(() => import("./sessions.ts"), "search"),
  "explorer sessions": lazy(() => import("./sessions.ts"), "sessions"),
  "explorer tasks": lazy(() => import("./store.ts"), "tasks"),
}
