import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  didYouMean,
  NoArguments,
  NonBlank,
  nearMatches,
  operation,
  optional,
  repeated,
  required,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { columns, DAY_MS, isoTime, parseDuration, unique } from "../../platform/mod.ts"
import { Caller, foldName, NoProject, Projects, projectErrors, type Registry } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { ApiKeyNotFound, KeyExists } from "../errors.ts"
import { Key, readsTranscripts } from "../key.ts"
import * as Keys from "../keys.ts"

const LONGEST_LIFE_MS = 3650 * DAY_MS

/** A key as people see it: its projects by name, and never its secret. */
export const KeyView = Key.omit("active_project")
export type KeyView = typeof KeyView.Type

export const viewOf = ({ active_project: _, ...key }: Key, { projects }: Registry): KeyView => ({
  ...key,
  projects: key.projects?.map((id) => projects.find((project) => project.id === id)?.name ?? id) ?? null,
  transcripts: readsTranscripts({ ...key, active_project: null }),
})

export const reachOf = ({ projects, transcripts, any_actor }: KeyView): string =>
  [projects?.join(", ") ?? "all projects", transcripts && "transcripts", any_actor && "any actor"]
    .filter(Boolean)
    .join("; ")

export const create = operation({
  grants: true,
  path: "key create",
  description: "create an API key for a server, and print it once",
  effect: "writes",
  // A second call is refused for its name, and a receipt would hold the secret.
  idempotent: true,
  unredacted: { key: "it has just been made, and is shown this once" },
  input: Schema.Struct({
    name: required(
      Schema.String.pipe(
        Schema.filter(
          (name) =>
            /^[\p{L}\p{N}][\p{L}\p{M}\p{N} .@_-]{0,59}$/u.test(name.trim()) ||
            "must be at most 60 letters, digits, spaces or . @ _ -",
        ),
      ),
      "who will hold it: the actor and approver of what it does",
    ),
    role: withDefault(Key.fields.role, "write", "what it may do"),
    also: repeated(NonBlank, "a project to allow besides the selected one"),
    all_projects: toggle("allow every project, as an admin key does unless you give --project"),
    transcripts: toggle("let it read the transcripts on the server, which span all projects"),
    any_actor: toggle("let it act and approve under any name, as a gateway must"),
    expires_in: optional(NonBlank, "how long it lasts, such as 90d (default: until it is removed)"),
  }),
  cli: { positionals: ["name"] },
  output: Schema.Struct({ key: Schema.String, ...KeyView.fields }),
  errors: [...projectErrors, NoProject, KeyExists, BadUsage],
  run: Effect.fnUntraced(function* ({ name, also, all_projects, expires_in, ...grant }) {
    const projects = yield* Projects
    const asked = (yield* Caller).project
    const isLimited = also.length > 0 || (asked !== undefined && asked.source !== "ORLOP_PROJECT")
    if (all_projects && isLimited)
      return yield* new BadUsage({ message: "--all-projects goes with neither --project nor --also" })
    const lifeMs = expires_in === undefined ? undefined : yield* parseDuration(expires_in)
    if (lifeMs !== undefined && (lifeMs <= 0 || lifeMs > LONGEST_LIFE_MS))
      return yield* new BadUsage({ message: "expires_in: must be longer than 0, and at most 3650d" })
    const expires_at = lifeMs === undefined ? null : isoTime((yield* Clock.currentTimeMillis) + lifeMs)
    const others = yield* Effect.forEach(also, projects.get)
    const issue = (ids: Key["projects"]) => Keys.issue({ name: name.trim(), ...grant, projects: ids, expires_at })
    const { key, secret } =
      all_projects || (grant.role === "admin" && !isLimited)
        ? yield* (yield* Store).write(issue(null))
        : yield* projects.write((project) => issue(unique([project, ...others].map(({ id }) => id))))
    return { key: secret, ...viewOf(key, yield* projects.registry) }
  }),
  render: (created, style) => [
    `Created the ${created.role} key ${style.bold(created.name)}, for ${reachOf(created)}. It is shown only this once:`,
    "",
    `  ${created.key}`,
    "",
    `Its holder runs ${command`login --url URL`} and pastes it, or sets ORLOP_URL and ORLOP_API_KEY.`,
  ],
})

const views = Effect.gen(function* () {
  const registry = yield* (yield* Projects).registry
  return (yield* (yield* Store).read(Keys.all)).map((key) => viewOf(key, registry))
})

export const list = operation({
  grants: true,
  path: "key list",
  description: "list the API keys and what each allows; no secret is shown",
  effect: "reads",
  input: NoArguments,
  output: Schema.Struct({ keys: Schema.Array(KeyView) }),
  errors: [],
  run: () => Effect.map(views, (keys) => ({ keys })),
  render: ({ keys }, style) =>
    keys.length === 0
      ? ["There are no keys.", style.next(command`key create my-laptop`)]
      : columns(
          style,
          keys.map((key) => [
            key.name,
            key.role,
            reachOf(key),
            key.created_at.slice(0, 10),
            key.expires_at?.slice(0, 10) ?? "never",
          ]),
          { header: ["name", "role", "allows", "created", "expires"] },
        ),
})

export const rm = operation({
  grants: true,
  path: "key rm",
  description: "revoke an API key at once; what it did stays in the logs",
  effect: "writes",
  input: Schema.Struct({ name: required(NonBlank, "the key's name or id") }),
  cli: { positionals: ["name"] },
  output: Schema.Struct({ removed: KeyView }),
  errors: [ApiKeyNotFound],
  run: Effect.fnUntraced(function* (input) {
    const keys = yield* views
    const removed = keys.find(({ id, name }) => id === input.name || foldName(name) === foldName(input.name))
    if (removed) return yield* Effect.as((yield* Store).write(Keys.revoke(removed)), { removed })
    const names = keys.map(({ name }) => name)
    const near = nearMatches(input.name, names)
    return yield* new ApiKeyNotFound({ message: `no key has that name${didYouMean(near)}`, hint: command`key list` })
  }),
  render: ({ removed }, style) => [`Revoked the key ${style.bold(removed.name)}.`, style.next(command`key list`)],
})
