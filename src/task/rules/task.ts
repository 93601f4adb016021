import * as Schema from "effect/Schema"
import { marked } from "../../contract/mod.ts"
import { isoTime, recordOf, redactByOwnRules, StringOrNull, Strings, withoutAccents } from "../../platform/mod.ts"

const Text = Schema.String

export const Status = Schema.Literal("open", "in_progress", "in_review", "done", "cancelled")
export type Status = typeof Status.Type

export const Criterion = Schema.Struct({
  index: Schema.Int,
  text: Text,
  checked: Schema.Boolean,
  verify: marked("exact", StringOrNull),
})
export type Criterion = typeof Criterion.Type

export const NewCriterion = Schema.Struct({ text: Text, verify: StringOrNull })
export type NewCriterion = typeof NewCriterion.Type

export const LinkType = Schema.Literal("related", "discovered-from", "duplicates", "supersedes")
export const Link = Schema.Struct({ target: Text, type: LinkType })
export type Link = typeof Link.Type

/** The first few of some files, and how many there are. */
const Files = Schema.Struct({ files: Strings, total: Schema.Int })

/** What a verify command ran on, where that was no commit. */
export const Tested = Schema.Struct({
  /** The commit that was checked out when it began. */
  base: StringOrNull,
  /** Git's id for the files as they were then, if some were not committed. A commit of just those has this tree. */
  tree: StringOrNull,
  uncommitted: Files,
  changed_meanwhile: Files,
})
export type Tested = typeof Tested.Type

export const Evidence = Schema.Struct({
  kind: Schema.Literal("commit", "file", "url", "session", "verify"),
  ref: Text,
  criterion: Schema.NullOr(Schema.Int),
  sha256: Schema.optional(Text),
  /** Null when the command was stopped before it ended. */
  exit_code: Schema.optional(Schema.NullOr(Schema.Int)),
  /** Only if the command ran on exactly the files of this commit. */
  commit: Schema.optional(StringOrNull),
  tested: Schema.optional(Tested),
  output: Schema.optional(Text),
  /** Of the last commit of a task's branch: the branch that it landed on, and when. */
  landed: Schema.optional(Schema.Struct({ on: Text, at: Text })),
})
export type Evidence = typeof Evidence.Type

/** The fields that a plan manages, with references as ids. */
export const PlanFields = Schema.Struct({
  title: Text,
  body: Text,
  priority: Schema.Int,
  type: Text,
  labels: Strings,
  parent: StringOrNull,
  after: Strings,
  assignee: StringOrNull,
  needs: Strings,
  defer_until: StringOrNull,
  criteria: Schema.Array(NewCriterion),
})
export type PlanFields = typeof PlanFields.Type

/** The fields that a task shares with an issue. */
export const IssueFields = Schema.Struct({
  title: Text,
  body: Text,
  labels: Strings,
  state: Schema.Literal("open", "done", "cancelled"),
})
export type IssueFields = typeof IssueFields.Type

/** An issue as it was last seen. */
export const Synced = Schema.Struct({
  ...IssueFields.fields,
  /** The task's labels, if GitHub would not take them. They are not offered again until they change. */
  labels_here: Schema.optional(Strings),
})

export const Disagreement = Schema.Struct({ field: Text, local: Text, remote: Text })
export type Disagreement = typeof Disagreement.Type

/** What callers see of a task. */
export const taskFields = {
  id: Text,
  title: Text,
  body: Text,
  status: Status,
  priority: Schema.Int.pipe(Schema.between(0, 4)),
  type: Text,
  labels: Strings,
  parent: StringOrNull,
  after: Strings,
  assignee: StringOrNull,
  needs: Strings,
  defer_until: StringOrNull,
  criteria: Schema.Array(Criterion),
  claim: Schema.NullOr(Schema.Struct({ actor: Text, expires_at: Text })),
  review: Schema.NullOr(Schema.Struct({ author: Text, reviewer: StringOrNull })),
  superseded_by: StringOrNull,
  links: Schema.Array(Link),
  evidence: Schema.Array(Evidence),
  branch: StringOrNull,
  workspace: StringOrNull,
  binding: StringOrNull,
  divergence: Schema.Array(Disagreement),
  plan: Schema.NullOr(Schema.Struct({ name: Text, key: Text })),
  /** Some of its text came from an issue, which anyone may have written. */
  untrusted: Schema.Boolean,
  extra: recordOf(Schema.Unknown),
  /** How many events it has. */
  version: Schema.Int,
  created_at: Text,
  updated_at: Text,
  started_at: StringOrNull,
  closed_at: StringOrNull,
}

export const Task = Schema.Struct({
  ...taskFields,
  key: marked("exact", StringOrNull),
  /** Its id in the file that it was imported from. */
  source_id: StringOrNull,
  next_criterion: Schema.Int,
  lease_ms: Schema.Int,
  /** What its plan said at the last apply, with the deferral as it was spelled. */
  planned: Schema.NullOr(Schema.Struct({ fields: PlanFields, defer: StringOrNull })),
  /** What it and its issue agreed on at the last sync. */
  synced: Schema.NullOr(Synced),
})
export type Task = typeof Task.Type

export const DEFAULT_LEASE_MS = 30 * 60_000

/** The deferral of a task that waits until someone lifts it. */
export const INDEFINITELY = "9999-12-31T00:00:00.000Z"

/** A task before its first event. */
export const blankTask = (id: string, at: string): Task => ({
  id,
  title: "",
  body: "",
  status: "open",
  priority: 2,
  type: "task",
  labels: [],
  parent: null,
  after: [],
  assignee: null,
  needs: [],
  defer_until: null,
  criteria: [],
  claim: null,
  review: null,
  superseded_by: null,
  links: [],
  evidence: [],
  branch: null,
  workspace: null,
  binding: null,
  divergence: [],
  plan: null,
  untrusted: false,
  extra: {},
  version: 0,
  created_at: at,
  updated_at: at,
  started_at: null,
  closed_at: null,
  key: null,
  source_id: null,
  next_criterion: 0,
  lease_ms: DEFAULT_LEASE_MS,
  planned: null,
  synced: null,
})

export const isClosed = ({ status }: { readonly status: Status }): boolean =>
  status === "done" || status === "cancelled"

/** It has landed since it was last closed. */
export const hasLanded = ({ evidence, closed_at }: Pick<Task, "evidence" | "closed_at">): boolean =>
  closed_at !== null && evidence.some(({ landed }) => landed !== undefined && landed.at >= closed_at)

export const isDeferred = ({ defer_until }: Pick<Task, "defer_until">, now: number): boolean =>
  defer_until !== null && Date.parse(defer_until) > now

/** How far apart the clocks of two machines that share a store may be. */
const CLOCK_SLACK_MS = 15 * 60_000

type Held = Pick<Task, "claim" | "lease_ms">

/** A task's claim. One that was renewed under a clock set in the future ends now, or it would last until that date. */
export const claimAt = ({ claim, lease_ms }: Held, now: number): Task["claim"] =>
  claim !== null && Date.parse(claim.expires_at) - lease_ms > now + CLOCK_SLACK_MS
    ? { ...claim, expires_at: isoTime(now) }
    : claim

export const isStale = (task: Held, now: number): boolean => {
  const claim = claimAt(task, now)
  return claim !== null && Date.parse(claim.expires_at) <= now
}

export const foldId = (id: string): string => id.trim().toLowerCase()

/** Lower-case ASCII words joined by hyphens, which is safe in an id, a git ref and a file name. */
export const slug = (text: string, length: number): string =>
  withoutAccents(text)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-/, "")
    .slice(0, length)
    .replace(/-$/, "")

export const branchOf = ({ id, title, branch }: Pick<Task, "id" | "title" | "branch">): string =>
  branch ??
  [id.replace(/[^\w.-]|\.(?![a-z0-9])|\.(?=lock$)/gi, "-"), slug(redactByOwnRules(title), 40)]
    .filter(Boolean)
    .join("-")
    .replace(/^-+/, "task-")

/** For a task that came with no uid: every store that is given it works out the same one. */
export const uidOfOrigin = (createdAt: string, firstId: string): string => `${createdAt}/${foldId(firstId)}`

export const isUidOfOrigin = (uid: string): boolean => uid.includes("/")
