import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  isUnwritable,
  NoArguments,
  NonBlank,
  operation,
  optional,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { exists, labelled, Strings, type Style, version, withoutSecrets } from "../../platform/mod.ts"
import * as Control from "../control.ts"
import { CannotListen, DaemonFailed, DaemonRunning, DaemonStuck } from "../errors.ts"
import { daemonFiles, inControl, readState, State } from "../home.ts"
import { DaemonHost } from "../host.ts"
import { followFrom, linesFrom } from "../logs.ts"

const Address = Schema.Struct({
  host: optional(NonBlank, "the address to listen on (default: 127.0.0.1)"),
  port: optional(wholeNumber(0, 65_535), "the port (default: 7433, or a free one if that is taken)"),
})

const Status = Schema.Struct({
  running: Schema.Boolean,
  pid: Schema.optional(Schema.Int),
  url: Schema.optional(Schema.String),
  host: Schema.optional(Schema.String),
  port: Schema.optional(Schema.Int),
  version: Schema.optional(Schema.String),
  started_at: Schema.optional(Schema.String),
  log: Schema.String,
})

const statusOf = (state: State | undefined) =>
  Effect.map(daemonFiles, ({ log }) => ({ running: state !== undefined, ...state, log }))

const statusLines = (status: typeof Status.Type, style: Style) =>
  status.running
    ? [
        ...labelled(style, [
          ["running", `pid ${status.pid}, since ${status.started_at}`],
          ["url", status.url],
          ["log", status.log],
        ]),
        status.version !== version && `It is Orlop ${status.version}, and this is ${version}.`,
        style.next(status.version === version ? command`daemon logs` : command`daemon restart`),
      ]
    : ["The daemon is not running.", style.next(command`daemon start`)]

const managing = { effect: "writes", localOnly: true } as const

export const start = operation({
  ...managing,
  path: "daemon start",
  description: "run the server and the transcript watcher in the background, unless this home has them running",
  input: Address,
  output: Schema.Struct({ ...Status.fields, started: Schema.Boolean }),
  errors: [DaemonFailed, DaemonRunning],
  run: Effect.fnUntraced(function* (wanted) {
    const running = yield* Control.current
    if (!running) return { ...(yield* statusOf(yield* Control.start(wanted))), started: true }
    const { host = running.host, port } = wanted
    if (host === running.host && (port || running.port) === running.port)
      return { ...(yield* statusOf(running)), started: false }
    return yield* new DaemonRunning({
      message: `the daemon is already running on ${running.url}`,
      hint: command`daemon restart --host ${host} --port ${port ?? running.port}`,
    })
  }, inControl),
  render: (status, style) => [!status.started && "It was already running.", ...statusLines(status, style)],
})

export const status = operation({
  ...managing,
  path: "daemon status",
  description: "say whether this home's daemon is running, and where",
  effect: "reads",
  input: NoArguments,
  output: Status,
  errors: [],
  run: () =>
    inControl(Control.current).pipe(
      // Looking would make the daemon's folder, and a read makes nothing.
      Effect.whenEffect(Effect.flatMap(daemonFiles, ({ folder }) => exists(folder))),
      Effect.map(Option.getOrUndefined),
      // Locks cannot be tried where nothing can be written, but with no state file there is no daemon.
      Effect.catchIf(isUnwritable, (problem) =>
        Effect.filterOrFail(
          readState,
          (state) => !state,
          () => problem,
        ),
      ),
      Effect.flatMap(statusOf),
    ),
  render: statusLines,
})

export const stop = operation({
  ...managing,
  path: "daemon stop",
  description: "stop this home's daemon, after giving the requests under way two seconds",
  input: NoArguments,
  output: Schema.Struct({ running: Schema.Boolean, stopped: Schema.Boolean }),
  errors: [DaemonStuck],
  run: () => Effect.map(inControl(Control.stop), ({ stopped }) => ({ running: false, stopped })),
  render: ({ stopped }) => (stopped ? "Stopped the daemon." : "The daemon was not running."),
})

export const restart = operation({
  ...managing,
  path: "daemon restart",
  description: "stop the daemon and start it again, on the same address unless you give another",
  input: Address,
  output: Status,
  errors: [DaemonFailed, DaemonStuck],
  run: ({ host, port }) =>
    Control.stop.pipe(
      Effect.flatMap(({ was }) => Control.start({ host: host ?? was?.host, port: port ?? was?.port })),
      Effect.flatMap(statusOf),
      inControl,
    ),
  render: statusLines,
})

export const run = operation({
  ...managing,
  path: "daemon run",
  description: "run the daemon in the foreground, for a service manager",
  input: Address,
  output: State,
  errors: [DaemonRunning, CannotListen],
  run: (wanted) =>
    Effect.flatMap(
      Effect.promise(() => import("../run.ts")),
      ({ runDaemon }) => runDaemon(wanted),
    ),
  render: () => "",
})

export const logs = operation({
  ...managing,
  path: "daemon logs",
  description: "print the end of the daemon's log",
  effect: "reads",
  input: Schema.Struct({
    limit: withDefault(wholeNumber(1), 100, "the most lines to show"),
    follow: toggle("keep printing lines as they are written"),
  }),
  cli: { short: { follow: "f" } },
  output: Schema.Struct({ log: Schema.String, lines: Strings }),
  errors: [BadUsage],
  run: Effect.fnUntraced(function* ({ limit, follow }) {
    const { lines, next } = yield* linesFrom(0)
    if (!follow) return { log: (yield* daemonFiles).log, lines: lines.slice(-limit) }
    const write = yield* (yield* DaemonHost).printer
    if (!write) return yield* new BadUsage({ message: "--follow never ends, so it has no JSON value" })
    const print = (some: ReadonlyArray<string>) =>
      Effect.flatMap(withoutSecrets(some.map((line) => `${line}\n`).join("")), write)
    yield* print(lines.slice(-limit))
    return yield* followFrom(next, print)
  }),
  render: ({ lines }) => (lines.length === 0 ? "The daemon has logged nothing." : lines),
})
