import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  marked,
  NonBlank,
  operationWithLocalStep,
  optional,
  required,
  timeField,
  withDefault,
} from "../../contract/mod.ts"
import {
  askGit,
  commitOf,
  counted,
  GitRefused,
  grouped,
  isoTime,
  loadRedact,
  ProgramMissing,
  parseTime,
  resolvePath,
} from "../../platform/mod.ts"
import { findRepository, NotARepository, Projects } from "../../project/mod.ts"
import { atLedger } from "../ledger/binding.ts"
import { fitToKeep, LedgerSource, NewEvent } from "../ledger/event.ts"
import { commitsIn } from "../ledger/git-history.ts"
import * as Ledger from "../ledger/storage.ts"
import { ledgerErrors, SourceName, withoutHost } from "./ledger-shared.ts"

const BATCH = 250
const Commit = Schema.String.pipe(Schema.pattern(/^[\da-f]{40,64}$/))

export const ingest = operationWithLocalStep({
  path: "ledger ingest",
  description: "add a repository's commits to the ledger; later runs add only what is new",
  effect: "writes",
  access: { reach: "project" },
  bulk: true,
  input: marked(
    "exact",
    Schema.Struct({
      name: required(SourceName, "the repository"),
      events: required(Schema.Array(NewEvent).pipe(Schema.maxItems(BATCH)), "its commits, oldest first"),
      head: optional(Commit, "a commit whose whole history has now been sent"),
    }),
  ),
  cli: { positionals: ["repo"], alsoFlags: ["repo"] },
  output: Schema.Struct({ source: LedgerSource, added: Schema.Int, head: Schema.NullOr(Commit) }),
  errors: [...ledgerErrors, NotARepository, GitRefused, ProgramMissing, BadUsage],
  local: {
    args: Schema.Struct({
      repo: withDefault(NonBlank, ".", "a folder in the repository"),
      ref: withDefault(NonBlank, "HEAD", "the branch or commit whose history is read"),
      since: timeField("only commits from this date on, or of this long: 90d", NonBlank),
    }),
    run: Effect.fnUntraced(function* ({ repo, ref, since }, send) {
      const repository = Option.getOrUndefined(yield* findRepository(yield* resolvePath(repo)))
      if (!repository) return yield* new NotARepository({ message: `${repo} is not in a git repository` })
      const { root, remote } = repository
      const tip = yield* commitOf(root, ref)
      if (tip === null) return yield* new GitRefused({ message: `${ref} names no commit in ${root}` })
      const start = since && (yield* parseTime(since, { now: yield* Clock.currentTimeMillis })).start
      const name = remote ?? repository.name
      let last = yield* send({ name, events: [] })
      const known = last.head === null ? null : yield* commitOf(root, last.head)
      const range = typeof start === "number" ? [`--since=${isoTime(start)}`, tip] : known ? [tip, `^${known}`] : [tip]
      const branch = yield* askGit(root, "rev-parse", "--verify", "--quiet", "--abbrev-ref", "--end-of-options", ref)
      const place = { repo: withoutHost(remote) ?? name, branch: branch && branch !== "HEAD" ? branch : null }
      const redact = yield* loadRedact
      let added = 0
      for (const batch of Arr.chunksOf(yield* commitsIn(root, range, place), BATCH)) {
        last = yield* send({ name, events: batch.map(fitToKeep(redact)) })
        added += last.added
        yield* (yield* Feedback).progress(`added ${counted(added, "commit")}`)
      }
      const isShallow = (yield* askGit(root, "rev-parse", "--is-shallow-repository")) === "true"
      return { ...(since || isShallow ? last : yield* send({ name, events: [], head: tip })), added }
    }, atLedger),
  },
  run: Effect.fnUntraced(function* ({ name, events, head }) {
    const redact = yield* loadRedact
    const safe = events.map(fitToKeep(redact))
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
