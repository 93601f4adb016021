import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, optional, wholeNumber } from "../../contract/mod.ts"
import { isoTime, Machine, Shell, version } from "../../platform/mod.ts"
import { currentProject, projectErrors } from "../../project/mod.ts"
import { isOnServer, onOwnStore } from "../../store/mod.ts"
import { issueTicket, TICKET_MINUTES } from "../../team/mod.ts"
import * as Control from "../control.ts"
import { DaemonFailed, DaemonRunning, DaemonStuck } from "../errors.ts"
import { inControl } from "../home.ts"
import { DaemonHost } from "../host.ts"

/** Says whether there was a program to hand the link to. */
const openInBrowser = (url: string) =>
  Effect.flatMap(Effect.all([Shell, DaemonHost, Machine]), ([{ detach }, { browser }, { cwd, env }]) =>
    Effect.isSuccess(detach({ command: [...browser, url], cwd, env })),
  )

/** A daemon of another version would serve that version's page, or none. */
const runningDaemon = Effect.fnUntraced(function* (port: number | undefined) {
  const running = yield* Control.current
  if (running && port && port !== running.port)
    return yield* new DaemonRunning({
      message: `the daemon is already running on ${running.url}`,
      hint: command`daemon restart --port ${port}`,
    })
  if (running?.version === version) return { daemon: running, started: false }
  if (running) yield* Control.stop
  return { daemon: yield* Control.start({ host: running?.host, port: running?.port ?? port }), started: true }
}, inControl)

export const ui = operation({
  path: "ui",
  description:
    "open the explorer, a live, read-only page of what is running, spend, sessions, tasks, memory and the engine",
  effect: "writes",
  localOnly: true,
  unredacted: { url: "its ticket has just been made, and works once" },
  input: Schema.Struct({
    open: optional(Schema.Boolean, "open the link in your browser (default: when run from a terminal)"),
    port: optional(
      wholeNumber(0, 65_535),
      "the port to start the daemon on (default: 7433, or a free one if that is taken)",
    ),
  }),
  cli: { negatable: ["open"] },
  output: Schema.Struct({
    /** It works once. */
    url: Schema.String,
    expires_at: Schema.String,
    opened: Schema.Boolean,
    daemon_started: Schema.Boolean,
  }),
  errors: [DaemonFailed, DaemonRunning, DaemonStuck, ...projectErrors],
  run: Effect.fnUntraced(function* ({ open, port }) {
    const { warn } = yield* Feedback
    const project = yield* onOwnStore(currentProject)
    if (yield* isOnServer)
      yield* warn("the explorer shows this machine's own store, not the server that you are logged in to")
    const { daemon, started } = yield* runningDaemon(port)
    const { ticket, expiresAt } = yield* issueTicket

    const link = new URL("/ui/", daemon.url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:"))
    if (project) link.searchParams.set("project", project.name)
    // A browser sends the fragment to nobody, so the ticket stays out of logs and Referer headers.
    link.hash = `ticket=${ticket}`

    const isWanted = open ?? (yield* Machine).interactive
    const opened = isWanted && (yield* openInBrowser(link.href))
    if (isWanted && !opened) yield* warn("found no program to open a browser with")
    return { url: link.href, expires_at: isoTime(expiresAt), opened, daemon_started: started }
  }),
  render: ({ url, opened, daemon_started }, style) => [
    opened ? "Opening the explorer. If nothing appears, use this link:" : "Open the explorer with this link:",
    "",
    `  ${style.cyan(url)}`,
    "",
    style.dim(`It works once, within ${TICKET_MINUTES} minutes.`),
    daemon_started && style.dim(`The daemon that serves it runs until \`${command`daemon stop`}\`.`),
  ],
})
