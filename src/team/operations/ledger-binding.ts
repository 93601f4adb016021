import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, NoArguments, NonBlank, operation, optional, required } from "../../contract/mod.ts"
import { Checks } from "../../harness/mod.ts"
import { counted, InvalidFile, labelled, Machine, StringOrNull, type Style, sumOf } from "../../platform/mod.ts"
import { storeUrl } from "../../store/mod.ts"
import { type Binding, loginOf, savedBinding, through } from "../ledger/binding.ts"
import { savedLogin, secretFromStdin, secretOf, serverUrl } from "../login.ts"
import { ledgerErrors } from "./ledger-shared.ts"
import { sourcesList } from "./ledger-sources.ts"

const Health = Schema.Struct({
  available: Schema.Boolean,
  /** With `none`, the ledger is in the store that holds the tasks and memory. */
  binding: Schema.Literal("none", "managed", "self-hosted"),
  detail: Schema.String,
  url: StringOrNull,
  project: StringOrNull,
})
type Health = typeof Health.Type

const healthOf = Effect.fnUntraced(function* (binding: Binding | undefined) {
  const url = binding ? (yield* loginOf(binding)).url : yield* storeUrl
  const { sources, project } = yield* through(binding)(sourcesList.serve({}))
  const events = sumOf(sources, (source) => source.events)
  const detail = `${counted(sources.length, "source")}, ${counted(events, "event")}`
  return { available: true, binding: binding?.kind ?? "none", detail, url, project } satisfies Health
})

const healthLines = ({ available, binding, detail, url, project }: Health, style: Style) => [
  ...labelled(style, [
    ["ledger", binding === "none" ? (url ?? "your own store") : [url, `(${binding})`].filter(Boolean).join(" ")],
    ["project", project],
    available ? ["holds", detail] : ["problem", style.red(detail)],
  ]),
  style.next(available ? command`ledger sources list` : command`ledger use --help`),
]

export const status = operation({
  path: "ledger status",
  description: "show which ledger is in use, and whether it answers",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Health,
  errors: [],
  run: () =>
    Effect.flatMap(savedBinding.read, (binding) =>
      Effect.catchAll(healthOf(binding), ({ message }) =>
        Effect.succeed<Health>({
          available: false,
          binding: binding?.kind ?? "none",
          detail: message,
          url: binding?.kind === "self-hosted" ? binding.url : null,
          project: binding?.org ?? null,
        }),
      ),
    ),
  isPartial: ({ available }) => !available,
  render: healthLines,
})

const KEY_VARIABLE = "ORLOP_LEDGER_API_KEY"

const selfHosted = Effect.fnUntraced(function* (typed: string, org: string | null) {
  const [url, login] = [yield* serverUrl(typed), yield* savedLogin.readIfSound]
  const given = (yield* Machine).env[KEY_VARIABLE]
  const key =
    given === undefined && login?.url === url
      ? login.key
      : yield* secretOf(given ?? (yield* secretFromStdin("server's key", KEY_VARIABLE)))
  return { kind: "self-hosted", org, url, key } satisfies Binding
})

export const use = operation({
  path: "ledger use",
  description: "read the ledger of the server that you are logged in to, or of another",
  effect: "writes",
  localOnly: true,
  grants: true,
  input: Schema.Struct({
    kind: required(Schema.Literal("managed", "self-hosted"), "managed is the server that you are logged in to"),
    url: optional(NonBlank, `a self-hosted server; its key comes from ${KEY_VARIABLE} or standard input`),
    org: optional(NonBlank, "the project on that server (default: found as for any command)"),
  }),
  cli: { positionals: ["kind", "url"] },
  output: Health,
  errors: [...ledgerErrors, BadUsage, InvalidFile],
  run: Effect.fnUntraced(function* ({ kind, url, org = null }) {
    if ((kind === "managed") !== (url === undefined))
      return yield* new BadUsage({ message: "self-hosted needs a URL, and managed takes none" })
    const binding: Binding = url === undefined ? { kind: "managed", org } : yield* selfHosted(url, org)
    return yield* Effect.tap(healthOf(binding), savedBinding.write(binding))
  }),
  render: healthLines,
})

export const disconnect = operation({
  path: "ledger disconnect",
  description: "stop reading another server's ledger, and forget its key; cursors and the inbox stay",
  effect: "writes",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ disconnected: Schema.Boolean }),
  errors: [],
  run: () =>
    Effect.zipWith(savedBinding.readIfSound, savedBinding.remove, (was) => ({ disconnected: was !== undefined })),
  render: ({ disconnected }, style) => [
    `${disconnected ? "Disconnected." : "No ledger was connected."} Ledger commands use your own store.`,
    style.next(command`ledger status`),
  ],
})

/** For `doctor`: whether the ledger answers, if one is connected. */
export const ledgerCheck = Checks.check(
  "ledger",
  Effect.gen(function* () {
    if (!(yield* savedBinding.read)) return []
    const { available, detail } = yield* status.call({})
    return available ? Checks.ok(detail) : Checks.warning(detail, command`ledger status`)
  }),
)
