import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  activeRemote,
  BadUsage,
  columns,
  command,
  counted,
  Feedback,
  grouped,
  isoTime,
  labelled,
  NoArguments,
  NonBlank,
  operationWithLocalStep,
  optional,
  parseTime,
  required,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { Redactor } from "../../model/mod.ts"
import { findRepository, NotARepository, normaliseRemote, Projects, resolvePath } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { askGit, commitOf, GitRefused } from "../../task/mod.ts"
import { LedgerSourceExists, LedgerSourceNotFound, WriteRequired } from "../errors.ts"
import { newSecret } from "../keys.ts"
import { atLedger } from "../ledger/binding.ts"
import { fitToKeep, LedgerSource, NewEvent } from "../ledger/event.ts"
import { commitsIn } from "../ledger/git-history.ts"
import * as Ledger from "../ledger/storage.ts"
import { WEBHOOK_PATH } from "../ledger/webhook.ts"
import { ledgerErrors, projectToRead } from "./ledger-shared.ts"

const SourceName = Schema.String.pipe(
  Schema.filter((name) => /^\S\P{Cc}{0,199}$/u.test(name) || "must be a line of at most 200 characters"),
)

export const sourcesList = operationWithLocalStep({
  path: "ledger sources list",
  description: "list where the ledger's events come from",
  effect: "reads",
  input: NoArguments,
  output: Schema.Struct({ project: Schema.NullOr(Schema.String), sources: Schema.Array(LedgerSource) }),
  errors: ledgerErrors,
  local: { args: NoArguments, run: (args, send) => atLedger(send(args)) },
  run: () =>
    Effect.gen(function* () {
      const { id, name } = yield* projectToRead
      return { project: name, sources: yield* (yield* Store).read(Ledger.listSources(id)) }
    }),
  render: ({ sources }, style) =>
    sources[0] === undefined
      ? ["The ledger has no source. A repository's history is one.", style.next(command`ledger ingest`)]
      : [
          ...columns(
            style,
            sources.map((each) => [
              ...[each.source_id, each.provider, each.display_name, grouped(each.events)],
              each.heard_at?.slice(0, 10) ?? "never",
            ]),
            { header: ["source", "provider", "name", "events", "last heard"], right: [3] },
          ),
          style.next(command`ledger query --source ${sources[0].source_id}`),
        ],
})

const webhookFields = Schema.Struct({
  name: required(SourceName, "the GitHub repository, as OWNER/NAME, or an organisation"),
  rotate: toggle("replace the secret of a source that exists"),
})

export const sourcesAdd = operationWithLocalStep({
  path: "ledger sources add",
  description: "make an address and a secret for a GitHub webhook, and print the secret once",
  effect: "writes",
  grants: true,
  // A receipt would hold the secret.
  idempotent: true,
  input: webhookFields,
  cli: { positionals: ["name"] },
  output: Schema.Struct({ source: LedgerSource, webhook_url: Schema.String, secret: Schema.String }),
  errors: [...ledgerErrors, LedgerSourceExists],
  local: {
    args: webhookFields,
    run: (args, send) =>
      atLedger(
        Effect.zipWith(send(args), activeRemote, (added, remote) => ({
          ...added,
          webhook_url: (Option.getOrUndefined(remote)?.url ?? "") + added.webhook_url,
        })),
      ),
  },
  run: ({ name, rotate }) =>
    Effect.flatMap(Projects, (projects) =>
      projects.write(({ id }) =>
        Effect.gen(function* () {
          const source = yield* Ledger.ensureSource(
            id,
            "github",
            normaliseRemote(name)?.replace(/^[^/]*\//, "") ?? name,
          )
          if (source.secret !== null && !rotate) {
            return yield* new LedgerSourceExists({
              message: `${source.display_name} already has a webhook, and a new secret would stop the old one`,
              hint: command`ledger sources add ${source.display_name} --rotate`,
            })
          }
          const secret = (yield* newSecret).replace("orlop_", "whsec_")
          yield* Ledger.updateSource(source, { secret })
          return { source: yield* Ledger.viewOf(source), webhook_url: WEBHOOK_PATH + source.source_id, secret }
        }),
      ),
    ),
  render: ({ source, webhook_url, secret }, style) => [
    `On GitHub, add a webhook to ${style.bold(source.display_name)} under Settings. The secret is shown only this once.`,
    ...labelled(
      { ...style, width: Number.POSITIVE_INFINITY },
      [
        ["Payload URL", webhook_url.replace(/^\//, "https://YOUR-SERVER/")],
        ["Secret", secret],
      ],
      2,
    ),
    style.next(command`ledger sources list`),
  ],
})

const removalFields = Schema.Struct({
  source: required(NonBlank, "its id or name"),
  write: toggle("delete it; without this, only say what would go"),
})

export const sourcesRm = operationWithLocalStep({
  path: "ledger sources rm",
  description: "delete a source and its events for good; what was pulled stays in the inbox",
  effect: "destroys",
  input: removalFields,
  cli: { positionals: ["source"] },
  output: Schema.Struct({ removed: LedgerSource }),
  errors: [...ledgerErrors, LedgerSourceNotFound, WriteRequired],
  local: { args: removalFields, run: (args, send) => atLedger(send(args)) },
  run: (input) =>
    Effect.gen(function* () {
      const removed = yield* (yield* Projects).write(({ id }) =>
        Effect.gen(function* () {
          const source = yield* Effect.flatMap(Ledger.findSource(id, input.source), Ledger.viewOf)
          if (input.write) return yield* Effect.as(Ledger.removeSource(source), source)
          return yield* new WriteRequired({
            message: `this would delete ${source.display_name} and its ${counted(source.events, "event")} for good`,
            missing: ["--write"],
            hint: command`ledger sources rm ${source.source_id} --write`,
          })
        }),
      )
      yield* (yield* Store).scrub
      return { removed }
    }),
  render: ({ removed }, style) => [
    `Deleted ${removed.display_name} and its ${counted(removed.events, "event")}.`,
    style.next(command`ledger sources list`),
  ],
})

const BATCH = 250
const Commit = Schema.String.pipe(Schema.pattern(/^[\da-f]{40,64}$/))

export const ingest = operationWithLocalStep({
  path: "ledger ingest",
  description: "add a repository's commits to the ledger; later runs add only what is new",
  effect: "writes",
  bulk: true,
  input: Schema.Struct({
    name: required(SourceName, "the repository"),
    events: required(Schema.Array(NewEvent).pipe(Schema.maxItems(BATCH)), "its commits, oldest first"),
    head: optional(Commit, "a commit whose whole history has now been sent"),
  }),
  cli: { positionals: ["repo"], alsoFlags: ["repo"] },
  output: Schema.Struct({ source: LedgerSource, added: Schema.Int, head: Schema.NullOr(Commit) }),
  errors: [...ledgerErrors, NotARepository, GitRefused, BadUsage],
  local: {
    args: Schema.Struct({
      repo: withDefault(NonBlank, ".", "a folder in the repository"),
      ref: withDefault(NonBlank, "HEAD", "the branch or commit whose history is read"),
      since: optional(NonBlank, "only commits from this date on, or of this long: 90d"),
    }),
    run: ({ repo, ref, since }, send) =>
      Effect.gen(function* () {
        const repository = Option.getOrUndefined(yield* findRepository(yield* resolvePath(repo)))
        if (!repository) return yield* new NotARepository({ message: `${repo} is not in a git repository` })
        const { root, remote } = repository
        const tip = yield* commitOf(root, ref)
        if (tip === null) return yield* new GitRefused({ message: `${ref} names no commit in ${root}` })
        const start = since && (yield* parseTime(since, { now: yield* Clock.currentTimeMillis })).start
        const name = remote ?? repository.name
        let last = yield* send({ name, events: [] })
        const known = last.head === null ? null : yield* commitOf(root, last.head)
        const range =
          typeof start === "number" ? [`--since=${isoTime(start)}`, tip] : known ? [tip, `^${known}`] : [tip]
        const branch = yield* askGit(root, "rev-parse", "--verify", "--quiet", "--abbrev-ref", "--end-of-options", ref)
        const place = {
          repo: remote?.replace(/^[^/]*\//, "") ?? name,
          branch: branch && branch !== "HEAD" ? branch : null,
        }
        const redact = yield* (yield* Redactor).load
        let added = 0
        for (const batch of Arr.chunksOf(yield* commitsIn(root, range, place), BATCH)) {
          last = yield* send({
            name,
            events: batch.map((each) => ({ ...each, payload: fitToKeep(each.payload, redact) })),
          })
          added += last.added
          yield* (yield* Feedback).progress(`added ${counted(added, "commit")}`)
        }
        const isShallow = (yield* askGit(root, "rev-parse", "--is-shallow-repository")) === "true"
        return { ...(since || isShallow ? last : yield* send({ name, events: [], head: tip })), added }
      }).pipe(atLedger),
  },
  run: ({ name, events, head }) =>
    Effect.gen(function* () {
      const redact = yield* (yield* Redactor).load
      const safe = events.map((event) => ({ ...event, payload: fitToKeep(event.payload, redact) }))
      return yield* (yield* Projects).write(({ id }) =>
        Effect.gen(function* () {
          const source = yield* Ledger.ensureSource(id, "git", name)
          const added = yield* Ledger.append(source, safe)
          if (head) yield* Ledger.updateSource(source, { head })
          const stored = (yield* Ledger.sourceWithId(source.source_id)) ?? source
          return { source: yield* Ledger.viewOf(stored), added, head: stored.head }
        }),
      )
    }),
  render: ({ source, added }, style) => [
    `Added ${counted(added, "commit")} of ${style.bold(source.display_name)}; the ledger has ${grouped(source.events)}.`,
    style.next(command`ledger query --source ${source.source_id} --since 30d`),
  ],
})
