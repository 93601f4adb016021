// The caller's share of a sync: asking GitHub, between the steps that run at the store.
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Struct from "effect/Struct"
import { BadUsage, command, Feedback } from "../../contract/mod.ts"
import { Machine, unique } from "../../platform/mod.ts"
import { callerRepository, isToken, Settings, savedAccount } from "../../project/mod.ts"
import { GitHubDenied } from "../errors.ts"
import { githubApiUrl } from "../settings.ts"
import { GitHub } from "./connection.ts"
import { entryFor, exchange, failingAlone, refOf, type Session } from "./exchange.ts"
import { bindingOf, type Issue, parseBinding } from "./github.ts"
import { type Side, tidied } from "./merge.ts"
import { fitted } from "./reconcile.ts"
import * as Steps from "./steps.ts"

const connect = Effect.gen(function* () {
  const api = yield* (yield* Settings).get(githubApiUrl)
  const given = (yield* Machine).env.GITHUB_TOKEN?.trim()
  const saved = given === undefined ? yield* savedAccount("github").read : undefined
  const token = given ?? (saved?.url === api ? Redacted.value(saved.token) : "")
  if (isToken(token)) return yield* (yield* GitHub).connect(api, token)
  return yield* new GitHubDenied({
    message: `log in to ${api}, or set GITHUB_TOKEN, with a token that may read and write issues`,
    hint: command`github login`,
  })
})

/** The repository named, else this one's remote if that is on GitHub, else the only one that tasks are bound to. */
const repositoryFor = Effect.fnUntraced(function* (named: string | undefined, bound: ReadonlyArray<Steps.Paired>) {
  if (named !== undefined) return named
  const api = new URL(yield* (yield* Settings).get(githubApiUrl)).hostname
  const [host = "", ...path] = (yield* callerRepository)?.remote?.split("/") ?? []
  if (["github.com", api].includes(host) && path.length === 2) return path.join("/")
  const [only, other] = unique(bound.flatMap(({ binding }) => parseBinding(binding ?? "")?.repo.toLowerCase() ?? []))
  if (only !== undefined && other === undefined) return only
  return yield* new BadUsage({ message: "this repository has no GitHub remote; name one with --repo OWNER/NAME" })
})

type Survey = Effect.Effect.Success<ReturnType<typeof Steps.survey.serve>>

const publish = Effect.fnUntraced(function* (
  { issues, request, dryRun }: Session,
  repo: string,
  tasks: Survey["named"],
) {
  const unbound = tasks.filter(({ binding }) => binding === null)
  const existing = unbound.length > 0 && !dryRun ? yield* issues.list(repo, { state: "all" }) : []
  return yield* Effect.forEach(unbound, ({ id, fields: { title, body, labels }, marker }) =>
    failingAlone(
      { id, binding: null },
      Effect.gen(function* () {
        if (dryRun) return entryFor(id, null, "created")
        const found = existing.findLast((issue) => issue.body.includes(marker))
        const marked = `${fitted(body, marker.length + 2)}\n\n${marker}`.trimStart()
        const issue = found ?? (yield* issues.create(repo, { title, labels, body: marked }))
        const synced = found ? null : tidied(issue)
        yield* Steps.record.serve({ id, ref: refOf(issue), synced, is_new: true, ...request })
        return entryFor(id, bindingOf(issue), "created")
      }),
    ),
  )
})

const adopt = Effect.fnUntraced(function* ({ request, dryRun, reached }: Session, listed: ReadonlyArray<Issue>) {
  const labelled = listed
    .filter((issue) => !reached.has(bindingOf(issue).toLowerCase()))
    .toSorted((a, b) => a.number - b.number)
    .map((issue) => ({ ref: refOf(issue), fields: Struct.pick(issue, "title", "body", "labels", "state") }))
  return (yield* Steps.adopt.serve({ issues: labelled, dry_run: dryRun !== undefined, ...request })).adopted
})

const exchangeAll = (session: Session, tasks: ReadonlyArray<Steps.Paired>) =>
  Effect.forEach(tasks, (task) =>
    Effect.zipRight(
      Effect.flatMap(Feedback, ({ progress }) => progress(`${task.id}: ${task.binding}`)),
      failingAlone(task, exchange(session, task)),
    ),
  )

interface SyncRequest {
  readonly pull?: string
  readonly push: ReadonlyArray<string>
  readonly repo?: string
  readonly dry_run: boolean
  readonly as?: string
}

export const syncAll = Effect.fnUntraced(function* ({ pull, push, repo, dry_run, as }: SyncRequest) {
  const before = yield* Steps.survey.serve({ ids: push })
  const isGrowing = pull !== undefined || push.length > 0
  if (before.bound.length === 0 && !isGrowing) return []
  const issues = yield* connect
  const session: Session = { issues, request: { as }, dryRun: dry_run ? [] : undefined, reached: new Set() }
  const target = isGrowing ? yield* repositoryFor(repo, before.bound) : ""
  const listed = pull === undefined ? [] : yield* issues.list(target, { state: "open", labels: pull })
  const created = yield* publish(session, target, before.named)
  const exchanged = yield* exchangeAll(
    session,
    (push.length > 0 ? yield* Steps.survey.serve({ ids: [] }) : before).bound,
  )
  // Last, when each task knows where its issue has moved to.
  const adopted = listed.length > 0 ? yield* adopt(session, listed) : []
  const fresh = [...created, ...adopted.map(({ id, binding }) => entryFor(dry_run ? null : id, binding, "adopted"))]

  const all = [...exchanged, ...(dry_run ? [] : yield* exchangeAll(session, adopted))]
  const entries = new Map(all.map((entry) => [entry.id, entry]))
  const untroubled = fresh.flatMap((entry) => {
    const { outcome, error } = entries.get(entry.id) ?? entry
    if (entries.has(entry.id) && (outcome === "diverged" || outcome === "failed")) return []
    entries.delete(entry.id)
    return [{ ...entry, error }]
  })
  return [...untroubled, ...entries.values()]
})

export const acceptSide = Effect.fnUntraced(function* (id: string, side: Side, request: Session["request"]) {
  const [task = { id, binding: null }] = (yield* Steps.survey.serve({ ids: [id] })).named
  return yield* exchange({ issues: yield* connect, request, dryRun: undefined, reached: new Set() }, task, side)
})
