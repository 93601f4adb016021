import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, command, NoArguments, operation, required } from "../../contract/mod.ts"
import { columns, counted, labelled, Strings } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { BackendName, backendSetting, backends, chosenBackend } from "../backend.ts"
import { InvalidSetting, SettingNotFound } from "../errors.ts"
import { Projects } from "../projects.ts"
import { chooseHosted } from "../saving.ts"
import { set } from "./config.ts"

const Choice = Schema.Struct({ backend: BackendName, source: Schema.String, durable: Schema.Boolean })

const chosen = Effect.map(chosenBackend, ({ value, source }) => ({
  backend: value,
  source,
  durable: backends[value].durable,
}))

const NOT_DURABLE = "Nothing is kept: every command starts with an empty store. The sqlite file is left as it is."

export const list = operation({
  path: "backend list",
  description: "list the places that the store can live in",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    backends: Schema.Array(
      Schema.Struct({ name: Schema.String, summary: Schema.String, durable: Schema.Boolean, active: Schema.Boolean }),
    ),
  }),
  errors: [],
  run: () =>
    Effect.map(chosen, ({ backend }) => ({
      backends: Object.entries(backends).map(([name, about]) => ({ name, ...about, active: name === backend })),
    })),
  render: (output, style) => [
    ...columns(
      style,
      output.backends.map(({ name, summary, active }) => [name, active ? "active" : "", summary]),
    ),
    style.next(command`backend status`),
  ],
})

export const status = operation({
  path: "backend status",
  description: "show which backend is in use, why, and where; `backend doctor` tests it",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ ...Choice.fields, location: Schema.String, pending_migrations: Strings }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    const { location, pending, server } = yield* Store
    if (server) {
      const elsewhere = server.url || server.isRelay ? location : "not logged in"
      return { ...(yield* chosen), location: elsewhere, pending_migrations: [] }
    }
    return { ...(yield* chosen), location, pending_migrations: yield* pending }
  }),
  render: ({ backend, source, durable, location, pending_migrations: pending }, style) => [
    ...labelled(style, [
      ["backend", `${backend} ${style.dim(`(${source})`)}`],
      ["location", durable && location],
      [
        "schema",
        durable &&
          backend !== "hosted" &&
          (pending.length === 0 ? "up to date" : `${counted(pending.length, "migration")} will run on first use`),
      ],
    ]),
    !durable && NOT_DURABLE,
    style.next(command`backend doctor`),
  ],
})

export const use = operation({
  path: "backend use",
  description: "save your choice of backend; no data moves, which `backup` and `restore` are for",
  effect: "writes",
  grants: true,
  localOnly: true,
  input: Schema.Struct({ profile: required(BackendName, "the backend") }),
  cli: { positionals: ["profile"] },
  output: Choice,
  errors: [BadUsage, SettingNotFound, InvalidSetting],
  run: Effect.fnUntraced(function* ({ profile }) {
    yield* chooseHosted(profile === "hosted")
    yield* set.call({ key: backendSetting.key, value: profile })
    return yield* chosen
  }),
  render: ({ backend, source, durable }, style, { profile }) => [
    backend === profile ? `The backend is ${style.bold(backend)}.` : `Saved, but ${source} still chooses ${backend}.`,
    !durable && NOT_DURABLE,
    style.next(durable ? command`backend doctor` : command`backend use sqlite`),
  ],
})

const Check = Schema.Struct({ name: Schema.String, ok: Schema.Boolean, detail: Schema.String })

/** SQLite's own checks cover every index, the full-text one too, and references between rows. Other databases look after themselves. */
const damage = Effect.gen(function* () {
  const sql = yield* SqlClient
  if (sql.onDialectOrElse({ sqlite: () => false, orElse: () => true })) return []
  const rows = yield* sql`
    select * from (select * from pragma_integrity_check limit 5) union all
    select distinct 'a row of ' || "table" || ' refers to one that ' || parent || ' lacks' from pragma_foreign_key_check`
    .values
  return rows.flat().flatMap((line) => (line === "ok" ? [] : String(line)))
})

export const doctor = operation({
  path: "backend doctor",
  description: "test that the store opens, is sound and can be written",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ ...Choice.fields, ready: Schema.Boolean, checks: Schema.Array(Check) }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    const store = yield* Store
    const check = (name: string, problems: Effect.Effect<ReadonlyArray<string>, { readonly message: string }>) =>
      Effect.map(Effect.either(problems), (outcome) => {
        const found = Either.getOrElse(outcome, ({ message }) => [message])
        return { name, ok: found.length === 0, detail: found.join("; ") }
      })
    const answers = store.server?.isRelay ? "answers through the relay" : "answers, and takes your key"
    const checks = store.server
      ? [yield* check(answers, Effect.as((yield* Projects).registry, []))]
      : [
          yield* check("opens", store.read(Effect.succeed([]))),
          yield* check("is sound", store.read(damage)),
          yield* check("takes writes", store.write(Effect.succeed([]))),
        ]
    // A store that does not open fails the other checks for the same reason.
    return {
      ...(yield* chosen),
      ready: checks.every(({ ok }) => ok),
      checks: checks[0]?.ok ? checks : checks.slice(0, 1),
    }
  }),
  isPartial: ({ ready }) => !ready,
  render: ({ backend, ready, checks }, style) => [
    ...checks.map(
      ({ name, ok, detail }) =>
        `${ok ? style.green("ok    ") : style.red("failed")} ${backend} ${name}${detail && `: ${detail}`}`,
    ),
    ready && style.next(command`graph quality summary`),
  ],
})
