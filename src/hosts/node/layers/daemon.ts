import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import type { Services } from "../../../catalogue.ts"
import { DaemonHost } from "../../../daemon/mod.ts"
import { lazilyOn, type Shell } from "../../../platform/mod.ts"
import type { Commands } from "../../cli/commands.ts"
import { Terminal, WantsJson } from "../../cli/terminal.ts"
import type { Core } from "../core.ts"
import { layerShell } from "../shell.ts"

const BROWSERS: Readonly<Record<string, ReadonlyArray<string>>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
}

const hasProcess = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    // It is there, and another user's.
    return Predicate.hasProperty(error, "code") && error.code === "EPERM"
  }
}

const loadServer = () => import("../server.ts")
const loadExplorer = () => import("../explorer.ts")
const loadFolderEvents = () => import("../folder-events.ts")

const daemonHost = Effect.map(Effect.context<Core | Commands | Services>(), (host): DaemonHost["Type"] => ({
  listen: (address, explorer) =>
    explorer
      ? lazilyOn(host)(loadExplorer, ({ startServerWithExplorer }) =>
          startServerWithExplorer(address, explorer.awaitNews),
        )
      : lazilyOn(host)(loadServer, ({ startServer }) => startServer(address)),
  watchFolders: (folders, onChange) =>
    Effect.flatMap(Effect.promise(loadFolderEvents), ({ watchFolders }) => watchFolders(folders, onChange)),
  pid: process.pid,
  hasProcess,
  untilExit: Effect.tap(Scope.make(), (scope) => {
    process.once("exit", () => Effect.runFork(Scope.close(scope, Exit.void)))
  }),
  printer: Effect.zipWith(WantsJson, Effect.serviceOption(Terminal), (wantsJson, terminal) =>
    wantsJson ? undefined : Option.getOrUndefined(terminal)?.stdout.write,
  ),
  browser: BROWSERS[process.platform] ?? ["xdg-open"],
}))

export const layer: Layer.Layer<DaemonHost | Shell, never, Core | Commands | Services> = Layer.merge(
  Layer.effect(DaemonHost, daemonHost),
  layerShell,
)
