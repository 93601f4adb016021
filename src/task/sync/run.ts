import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Struct from "effect/Struct"
import { BadUsage, command, Feedback, isoTime, keysOf, unique } from "../../contract/mod.ts"
import { Redactor } from "../../model/mod.ts"
import { Caller, isToken, Machine, Settings, savedAccount } from "../../project/mod.ts"
import { GitHubDenied, HoldsSecret, NotBound } from "../errors.ts"
import { withCriteria } from "../rules/criteria.ts"
import { type Graph, waitsOn } from "../rules/graph.ts"
import { definitionOfDone, githubApiUrl, requireReview } from "../settings.ts"
import { query, type Request, reading, rehearsing, writing } from "../storage/desk.ts"
import { upstreamOf } from "../storage/graph.ts"
import { amend, commit, loadEvents } from "../storage/journal.ts"
import { allocateIds, byId, getTask, tasksWith } from "../storage/tasks.ts"
import { obstaclesOf } from "../storage/views.ts"
import { blankTask, type IssueFields, isClosed, type Task } from "../task.ts"
import { bindingOf, type Comment, GitHub, type Issue, type Issues, parseBinding } from "./github.ts"
import { issueFieldsOf, markerOf, type Side, tidied } from "./merge.ts"
import { reconcile } from "./reconcile.ts"
import type { SyncEntry } from "./report.ts"

interface Session {
  readonly issues: Issues
  readonly request: Request
  readonly dryRun: boolean
  /** The tasks that this sync has closed, which in a dry run the store does not know. */
  readonly closed: Set<string>
}

const connect = Effect.gen(function* () {
  const api = yield* (yield* Settings).get(githubApiUrl)
  const saved = yield* savedAccount("github").read
  const token = (yield* Machine).env.GITHUB_TOKEN?.trim() ?? (saved?.url === api ? Redacted.value(saved.token) : "")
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

const fetchIssue = ({ issues }: Session, { id, binding }: Task) =>
  Effect.gen(function* () {
    const ref = parseBinding(binding ?? "")
    if (!ref)
      return yield* new NotBound({ message: `${id} is bound to no issue`, hint: command`task sync --push ${id}` })
    const issue = yield* issues.get(ref)
    return { issue, comments: issue.comments > 0 ? yield* issues.comments(ref) : [] }
  })

/** No transaction is open while GitHub is asked, so the task is read anew, and the copy is updated only after a push. */
const settle = (
  { issues, request, dryRun, closed }: Session,
  id: string,
  fetched: { readonly issue: Issue; readonly comments: ReadonlyArray<Comment> },
  prefer?: Side,
) =>
  Effect.gen(function* () {
    const { issue } = fetched
    const binding = bindingOf(issue)
    const needsReview = yield* (yield* Settings).get(requireReview)
    const { pulled, push, divergence } = yield* rehearsing(dryRun, request, (by) =>
      Effect.gen(function* () {
        const task = yield* getTask(id)
        if (task.binding !== binding) return { pulled: [], push: {}, divergence: [] }
        const noted = new Set((yield* loadEvents({ tasks: [id], type: "noted" })).map(({ data }) => data.comment))
        const comments = fetched.comments.filter((comment) => !noted.has(comment.id))
        const obstacles = Record.map(yield* obstaclesOf(task), (all) => all.filter((each) => !closed.has(each.id)))
        const outcome = reconcile({ task, obstacles, remote: tidied(issue), comments, needsReview, prefer }, by)
        if (isClosed((yield* commit(task, outcome.changes)).task)) closed.add(id)
        return outcome
      }),
    )
    const pushed = Object.keys(push)
    yield* refuseSecrets(id, push)
    if (pushed.length > 0 && !dryRun) {
      const answered = tidied(yield* issues.update(issue, push))
      // Only the pushed fields: a change that someone made to another meanwhile is still to be pulled.
      const synced = { ...tidied(issue), ...Struct.pick(answered, ...keysOf<Partial<IssueFields>>(push)) }
      yield* writing(request, () =>
        Effect.flatMap(getTask(id), (task) =>
          amend(task, task.binding === binding ? [{ type: "edited", set: { synced } }] : []),
        ),
      )
    }
    const outcome = divergence.length > 0 ? "diverged" : pulled.length + pushed.length > 0 ? "updated" : "unchanged"
    return { ...entryFor(id, binding, outcome), pulled, pushed, divergence }
  })

/** The repository named, else this one's remote if that is on GitHub, else the only one that tasks are bound to. */
const repositoryFor = (named: string | undefined, bound: ReadonlyArray<Task>) =>
  Effect.gen(function* () {
    if (named !== undefined) return named
    const api = new URL(yield* (yield* Settings).get(githubApiUrl)).hostname
    const [host = "", ...path] = Option.getOrUndefined(yield* (yield* Caller).repository)?.remote?.split("/") ?? []
    if (["github.com", api].includes(host) && path.length === 2) return path.join("/")
    const [only, other] = unique(bound.flatMap(({ binding }) => parseBinding(binding ?? "")?.repo.toLowerCase() ?? []))
    if (only !== undefined && other === undefined) return only
    return yield* new BadUsage({ message: "this repository has no GitHub remote; name one with --repo OWNER/NAME" })
  })

const publish = ({ issues, request, dryRun }: Session, repo: string, ids: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const unbound = yield* reading(request, () =>
      query(({ project }) =>
        Effect.map(Effect.forEach(ids, getTask), (tasks) =>
          [...byId(tasks).values()]
            .filter(({ binding }) => binding === null)
            .map((task) => ({ task, marker: markerOf(project.id, task) })),
        ),
      ),
    )
    const existing = unbound.length > 0 && !dryRun ? yield* issues.list(repo, { state: "all" }) : []
    return yield* Effect.forEach(unbound, ({ task, marker }) =>
      Effect.gen(function* () {
        const { title, body, labels } = issueFieldsOf(task)
        yield* refuseSecrets(task.id, { title, body })
        if (dryRun) return entryFor(task.id, null, "created")
        const found = existing.findLast((issue) => issue.body.includes(marker))
        const issue = found ?? (yield* issues.create(repo, { title, labels, body: `${body}\n\n${marker}`.trimStart() }))
        const set = { binding: bindingOf(issue), synced: found ? null : tidied(issue) }
        yield* writing(request, () =>
          Effect.flatMap(getTask(task.id), (latest) =>
            amend(latest, latest.binding === null ? [{ type: "attached", set }] : []),
          ),
        )
        return entryFor(task.id, set.binding, "created")
      }),
    )
  })

const adopt = ({ issues, request, dryRun }: Session, repo: string, label: string) =>
  Effect.gen(function* () {
    const standing = (yield* (yield* Settings).get(definitionOfDone)).map((text) => ({ text, verify: null }))
    const labelled = (yield* issues.list(repo, { state: "open", labels: label })).toSorted(
      (a, b) => a.number - b.number,
    )
    return yield* rehearsing(dryRun, request, (by) =>
      query(({ project }) =>
        Effect.gen(function* () {
          const entries: Array<SyncEntry> = []
          for (const issue of labelled) {
            const binding = bindingOf(issue)
            const isOurs = issue.body.includes(`<!-- orlop:${project.id}/`)
            if (isOurs || (yield* tasksWith("binding", [binding.toLowerCase()])).length > 0) continue
            const [id = ""] = yield* allocateIds(1)
            const blank = blankTask(id, isoTime(by.now))
            const synced = tidied(issue)
            const { title, body, labels } = synced
            yield* amend(blank, [
              {
                type: "created",
                set: { title, body, labels, binding, synced, untrusted: true, ...withCriteria(blank, standing) },
              },
            ])
            entries.push(entryFor(dryRun ? null : id, binding, "adopted"))
          }
          return entries
        }),
      ),
    )
  })

/** Blockers and children first, so that issues closed together close their tasks together. */
const inClosingOrder = (graph: Graph, ids: ReadonlyArray<string>): ReadonlyArray<string> => {
  const ordered = new Set<string>()
  for (const pending = ids.toReversed(); pending.length > 0; ) {
    const waiting = waitsOn(graph, pending.at(-1) ?? "").filter((id) => !ordered.has(id))
    if (waiting.length > 0) pending.push(...waiting)
    else ordered.add(pending.pop() ?? "")
  }
  return [...ordered]
}

export interface SyncRequest {
  readonly pull?: string | undefined
  readonly push: ReadonlyArray<string>
  readonly repo?: string | undefined
  readonly dry_run: boolean
  readonly as?: string | undefined
}

export const syncAll = ({ pull, push, repo, dry_run, as }: SyncRequest) =>
  Effect.gen(function* () {
    const request = { as, source: "sync" }
    const boundTasks = reading(request, () => tasksWith("binding"))
    const before = yield* boundTasks
    const isGrowing = pull !== undefined || push.length > 0
    if (before.length === 0 && !isGrowing) return []
    const session = { issues: yield* connect, request, dryRun: dry_run, closed: new Set<string>() }
    const target = isGrowing ? yield* repositoryFor(repo, before) : ""
    const fresh = [
      ...(yield* publish(session, target, push)),
      ...(pull === undefined ? [] : yield* adopt(session, target, pull)),
    ]

    const bound = byId(yield* boundTasks)
    const graph = yield* reading(request, () => upstreamOf(bound.keys()))
    const entries = new Map<string | null, SyncEntry>()
    for (const task of inClosingOrder(graph, [...bound.keys()]).flatMap((id) => bound.get(id) ?? [])) {
      yield* (yield* Feedback).progress(`${task.id}: ${task.binding}`)
      const entry = yield* Effect.flatMap(fetchIssue(session, task), (fetched) =>
        settle(session, task.id, fetched),
      ).pipe(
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

export const acceptSide = (id: string, side: Side, given: Request) =>
  Effect.gen(function* () {
    const request = { ...given, source: "sync" }
    const task = yield* reading(request, () => getTask(id))
    const session = { issues: yield* connect, request, dryRun: false, closed: new Set<string>() }
    return yield* settle(session, task.id, yield* fetchIssue(session, task), side)
  })
