import { lazy, Service } from "../contract/mod.ts"

const operations = {
  "daemon logs": lazy(() => import("./operations/daemon.ts"), "logs"),
  "daemon restart": lazy(() => import("./operations/daemon.ts"), "restart"),
  "daemon run": lazy(() => import("./operations/daemon.ts"), "run"),
  "daemon start": lazy(() => import("./operations/daemon.ts"), "start"),
  "daemon status": lazy(() => import("./operations/daemon.ts"), "status"),
  "daemon stop": lazy(() => import("./operations/daemon.ts"), "stop"),
  serve: lazy(() => import("./operations/serve.ts"), "serve"),
  ui: lazy(() => import("./operations/ui.ts"), "ui"),
}

/** The server and the explorer. `orlop daemon start` is `Daemon.start()`. `Daemon.serve()` listens until its layer closes. */
export class Daemon extends Service("Daemon", operations)<Daemon>() {}
