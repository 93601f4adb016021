import { type Listing, lazy } from "../../../contract/mod.ts"
import type { Command } from "../../cli/commands.ts"
import { operations } from "../operations.ts"

/** The catalogue, with the commands that run or describe a host. Those are in no service. */
export const nodeCommands: Listing<Command> = {
  ...operations,
  commands: lazy(() => import("../../cli/meta.ts"), "list"),
  completions: lazy(() => import("../../cli/meta.ts"), "completions"),
  "daemon logs": lazy(() => import("./daemon.ts"), "logs"),
  "daemon restart": lazy(() => import("./daemon.ts"), "restart"),
  "daemon run": lazy(() => import("./daemon.ts"), "run"),
  "daemon start": lazy(() => import("./daemon.ts"), "start"),
  "daemon status": lazy(() => import("./daemon.ts"), "status"),
  "daemon stop": lazy(() => import("./daemon.ts"), "stop"),
  mcp: lazy(() => import("./mcp.ts"), "mcp"),
  serve: lazy(() => import("./serve.ts"), "serve"),
  ui: lazy(() => import("./ui.ts"), "ui"),
}
