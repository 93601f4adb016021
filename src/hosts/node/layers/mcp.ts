import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { McpHost } from "../../../harness/mod.ts"
import { lazilyOn } from "../../../platform/mod.ts"
import type { Commands } from "../../cli/commands.ts"
import type { Core } from "../core.ts"

const load = () => import("../mcp.ts")

export const layer: Layer.Layer<McpHost, never, Core | Commands> = Layer.effect(
  McpHost,
  Effect.map(Effect.context<Core | Commands>(), (host): McpHost["Type"] => ({
    serveTools: (set, folder) => lazilyOn(host)(load, ({ serveTools }) => serveTools(set, folder)),
    serveRelay: lazilyOn(host)(load, ({ serveNoTools }) => serveNoTools),
  })),
)
