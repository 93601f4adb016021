import * as Struct from "effect/Struct"
import { oneLine, same } from "../../platform/mod.ts"
import type { Disagreement, IssueFields, Task } from "../rules/task.ts"

const FIELDS = ["title", "body", "labels", "state"] as const

const MARKER = /(?<!\s)\s*<!-- orlop:\S+ -->/g

/** Hidden in an issue that Orlop creates, so that a retry finds it. The time keeps a stranger from guessing it. */
export const markerOf = (project: string, { id, created_at }: Task): string =>
  `<!-- orlop:${project}/${id}/${Date.parse(created_at)} -->`

/** The shared fields, without the differences that GitHub makes on its own. */
export const tidied = ({ title, body, labels, state }: IssueFields): IssueFields => ({
  title: oneLine(title),
  body: body.replaceAll("\r\n", "\n").replace(MARKER, "").trimEnd(),
  labels,
  state,
})

export const issueFieldsOf = (task: Task): IssueFields =>
  tidied({ ...task, state: task.status === "done" || task.status === "cancelled" ? task.status : "open" })

/** GitHub ignores the order and the letter case of labels. */
const comparable = (value: string | ReadonlyArray<string> | undefined) =>
  typeof value === "object" ? value.map((label) => label.toLowerCase()).sort() : value

export const sameLabels = (a: ReadonlyArray<string>, b: ReadonlyArray<string> | undefined): boolean =>
  same(comparable(a), comparable(b))

export const labelsLacking = (labels: ReadonlyArray<string>, among: ReadonlyArray<string>): ReadonlyArray<string> =>
  labels.filter((label) => !among.some((other) => other.toLowerCase() === label.toLowerCase()))

export type Side = "local" | "remote"

export const disagreementOn = (field: keyof IssueFields, local: IssueFields, remote: IssueFields): Disagreement => ({
  field,
  local: [local[field]].flat().join(", "),
  remote: [remote[field]].flat().join(", "),
})

/** Before the first sync, whatever either side has written counts as its change. */
const NEVER_SYNCED: Partial<IssueFields> = { body: "", labels: [], state: "open" }

/** Merges each field against the last synced copy. No clock is asked. */
export const mergeIssue = (local: IssueFields, remote: IssueFields, base: IssueFields | null, prefer?: Side) => {
  const agree = (field: keyof IssueFields, a: Partial<IssueFields>, b: Partial<IssueFields>) =>
    same(comparable(a[field]), comparable(b[field]))
  const winnerOf = (field: keyof IssueFields): Side | undefined => {
    if (agree(field, local, base ?? NEVER_SYNCED)) return "remote"
    return agree(field, remote, base ?? NEVER_SYNCED) ? "local" : prefer
  }
  const wonBy = (side: Side | undefined) =>
    FIELDS.filter((field) => !agree(field, local, remote) && winnerOf(field) === side)
  return {
    pull: Struct.pick(remote, ...wonBy("remote")),
    push: Struct.pick(local, ...wonBy("local")),
    disagreements: wonBy(undefined).map((field) => disagreementOn(field, local, remote)),
  }
}
