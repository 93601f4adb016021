// The caller's share of a sync: asking GitHub, between the steps that run at the store.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Struct from "effect/Struct"
import { BadUsage, command, Feedback, keysOf, unique } from "../../contract/mod.ts"
import { Redactor } from "../../model/mod.ts"
import { Caller, isToken, Machine, Settings, savedAccount } from "../../project/mod.ts"
import { GitHubDenied, HoldsSecret, NotBound } from "../errors.ts"
import { githubApiUrl } from "../settings.ts"
import type { IssueFields } from "../task.ts"
import { bindingOf, GitHub, type Issue, type Issues, parseBinding } from "./github.ts"
import { type Side, tidied } from "./merge.ts"
import type { SyncEntry } from "./report.ts"
import * as Steps from "./steps.ts"

interface Session {
  readonly issues: Issues
  readonly request: { readonly as?: string | undefined; readonly message?: string | undefined }
  /** Present in a dry run, with the tasks that it would have closed so far. */
  readonly rehearsal: Array<string> | undefined
}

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

const entryFor = (id: string | null, issue: string | null, outcome: SyncEntry["outcome"]): SyncEntry => ({
  id,
  issue,
  outcome,
  pulled: [],
  pushed: [],
  divergence: [],
  error: null,
})

/** A task's text is stored as it was typed, but an issue may be public. */
const refuseSecrets = (id: string, { title = "", body = "" }: Partial<IssueFields>) =>
  Effect.gen(function* () {
    const redact = yield* (yield* Redactor).load
    const missing = Object.entries({ title, body }).flatMap(([field, text]) =>
      redact(text) === text ? [] : [`a ${field} without the secret`],
    )
    if (missing.length === 0) return
    return yield* new HoldsSecret({
      message: `${id} seems to hold a secret, so it was not sent to GitHub`,
      missing,
      hint: command`task show ${id}`,
    })
  })

const refOf = (issue: Issue) => Struct.pick(issue, "repo", "number")

/** No transaction is open while GitHub is asked, so the task is read anew, and the copy is updated only after a push. */
const exchange = ({ issues, request, rehearsal }: Session, { id, binding }: Steps.Paired, prefer?: Side) =>
  Effect.gen(function* () {
    const ref = parseBinding(binding ?? "")
    if (!ref)
      return yield* new NotBound({ message: `${id} is bound to no issue`, hint: command`task sync --push ${id}` })
    const issue = yield* issues.get(ref)
    const fetched = { ref, fields: tidied(issue), comments: issue.comments > 0 ? yield* issues.comments(ref) : [] }
    const { pulled, push, divergence, closed } = yield* Steps.settle.serve({
      id,
      ...fetched,
      prefer,
      rehearsal,
      ...request,
    })
    if (closed) rehearsal?.push(id)
    const pushed = keysOf(push)
    yield* refuseSecrets(id, push)
    if (pushed.length > 0 && !rehearsal) {
      const answered = tidied(yield* issues.update(ref, push))
      // Only the pushed fields: a change that someone made to another meanwhile is still to be pulled.
      const synced = { ...fetched.fields, ...Struct.pick(answered, ...pushed) }
      yield* Steps.record.serve({ id, ref, synced, is_new: false, ...request })
    }
    const outcome = divergence.length > 0 ? "diverged" : pulled.length + pushed.length > 0 ? "updated" : "unchanged"
    return { ...entryFor(id, binding, outcome), pulled, pushed, divergence }
  })

/** The repository named, else this one's remote if that is on GitHub, else the only one that tasks are bound to. */
const repositoryFor = (named: string | undefined, bound: ReadonlyArray<Steps.Paired>) =>
  Effect.gen(function* () {
    if (named !== undefined) return named
    const api = new URL(yield* (yield* Settings).get(githubApiUrl)).hostname
    const [host = "", ...path] = Option.getOrUndefined(yield* (yield* Caller).repository)?.remote?.split("/") ?? []
    if (["github.com", api].includes(host) && path.length === 2) return path.join("/")
    const [only, other] = unique(bound.flatMap(({ binding }) => parseBinding(binding ?? "")?.repo.toLowerCase() ?? []))
    if (only !== undefined && other === undefined) return only
    return yield* new BadUsage({ message: "this repository has no GitHub remote; name one with --repo OWNER/NAME" })
  })

type Survey = Effect.Effect.Success<ReturnType<typeof Steps.survey.serve>>

const publish = ({ issues, request, rehearsal }: Session, repo: string, tasks: Survey["named"]) =>
  Effect.gen(function* () {
    const unbound = tasks.filter(({ binding }) => binding === null)
    const existing = unbound.length > 0 && !rehearsal ? yield* issues.list(repo, { state: "all" }) : []
    return yield* Effect.forEach(unbound, ({ id, fields: { title, body, labels }, marker }) =>
      Effect.gen(function* () {
        yield* refuseSecrets(id, { title, body })
        if (rehearsal) return entryFor(id, null, "created")
        const found = existing.findLast((issue) => issue.body.includes(marker))
        const issue = found ?? (yield* issues.create(repo, { title, labels, body: `${body}\n\n${marker}`.trimStart() }))
        const synced = found ? null : tidied(issue)
        yield* Steps.record.serve({ id, ref: refOf(issue), synced, is_new: true, ...request })
        return entryFor(id, bindingOf(issue), "created")
      }),
    )
  })

const adopt = ({ issues, request, rehearsal }: Session, repo: string, label: string) =>
  Effect.gen(function* () {
    const labelled = (yield* issues.list(repo, { state: "open", labels: label }))
      .toSorted((a, b) => a.number - b.number)
      .map((issue) => ({ ref: refOf(issue), fields: Struct.pick(issue, "title", "body", "labels", "state") }))
    const { adopted } = yield* Steps.adopt.serve({ issues: labelled, dry_run: rehearsal !== undefined, ...request })
    return adopted.map(({ id, binding }) => entryFor(rehearsal ? null : id, binding, "adopted"))
  })

interface SyncRequest {
  readonly pull?: string | undefined
  readonly push: ReadonlyArray<string>
  readonly repo?: string | undefined
  readonly dry_run: boolean
  readonly as?: string | undefined
}

export const syncAll = ({ pull, push, repo, dry_run, as }: SyncRequest) =>
  Effect.gen(function* () {
    const before = yield* Steps.survey.serve({ ids: push })
    const isGrowing = pull !== undefined || push.length > 0
    if (before.bound.length === 0 && !isGrowing) return []
    const session = { issues: yield* connect, request: { as }, rehearsal: dry_run ? [] : undefined }
    const target = isGrowing ? yield* repositoryFor(repo, before.bound) : ""
    const fresh = [
      ...(yield* publish(session, target, before.named)),
      ...(pull === undefined ? [] : yield* adopt(session, target, pull)),
    ]

    const entries = new Map<string | null, SyncEntry>()
    for (const task of (isGrowing ? yield* Steps.survey.serve({ ids: [] }) : before).bound) {
      yield* (yield* Feedback).progress(`${task.id}: ${task.binding}`)
      const entry = yield* exchange(session, task).pipe(
        Effect.catchTag("issue_not_found", "github_rejected", "not_bound", "holds_secret", "cycle", ({ message }) =>
          Effect.succeed({ ...entryFor(task.id, task.binding, "failed"), error: message }),
        ),
      )
      entries.set(task.id, entry)
    }
    const isTroubled = (entry: SyncEntry | undefined) => entry?.outcome === "diverged" || entry?.outcome === "failed"
    for (const entry of fresh) if (!isTroubled(entries.get(entry.id))) entries.delete(entry.id)
    return [...fresh.filter(({ id }) => !entries.has(id)), ...entries.values()]
  })

export const acceptSide = (id: string, side: Side, request: Session["request"]) =>
  Effect.gen(function* () {
    const [task = { id, binding: null }] = (yield* Steps.survey.serve({ ids: [id] })).named
    return yield* exchange({ issues: yield* connect, request, rehearsal: undefined }, task, side)
  })
