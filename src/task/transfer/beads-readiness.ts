// What `bd ready` means by each edge and state, as dependencies and deferrals.
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { groupBy, jsonIn, unique } from "../../platform/mod.ts"
import { foldId, INDEFINITELY, type Link, LinkType } from "../rules/task.ts"
import type { ForeignTask } from "./records.ts"

export interface BeadEdge {
  readonly kind: string
  readonly target: string
  /** An object, or its JSON. */
  readonly metadata: unknown
}

export interface Bead {
  readonly id: string
  readonly status: string
  readonly type: string
  readonly isPinned: boolean
  /** An ephemeral issue or a template is not imported, and still blocks others. */
  readonly isImported: boolean
  readonly defer_until: string | null
  readonly edges: ReadonlyArray<BeadEdge>
}

export const STATUSES = new Map<string, ForeignTask["status"]>([
  ["open", "open"],
  ["in_progress", "in_progress"],
  ["hooked", "in_progress"],
  ["closed", "done"],
])
const HELD_STATUSES = ["blocked", "deferred", "pinned"]

const BLOCKING = ["blocks", "conditional-blocks"]
const KNOWN_KINDS = [
  ...[...BLOCKING, "parent-child", "waits-for", ...LinkType.literals, "relates-to", "replies-to", "tracks", "until"],
  ...["authored-by", "assigned-to", "approved-by", "attests", "caused-by", "validates", "delegated-from"],
]

/** Beads keeps its own machinery as issues of these types, and offers none of them as work. */
const NO_WORK = ["merge-request", "gate", "molecule", "message", "agent", "role", "rig"]

const gateOf = ({ metadata }: BeadEdge): unknown => {
  const value = typeof metadata === "string" ? Either.getOrUndefined(jsonIn(metadata)) : metadata
  return Predicate.isRecord(value) ? value.gate : undefined
}

export type Readiness = Pick<ForeignTask, "parent" | "after" | "links" | "defer_until">

export const readinessAmong = (beads: ReadonlyArray<Bead>, warn: (line: string) => void) => {
  const byId = new Map(beads.map((each) => [foldId(each.id), each]))
  const named = (id: string) => byId.get(foldId(id))
  const targets = ({ edges }: Bead, kinds: ReadonlyArray<string>) =>
    unique(edges.filter(({ kind }) => kinds.includes(kind)).map(({ target }) => target))
  const parentsOf = (bead: Bead) => targets(bead, ["parent-child"]).flatMap((id) => named(id) ?? [])
  const families = groupBy(
    beads.flatMap((child) => parentsOf(child).map((parent) => ({ parent, child }))),
    ({ parent }) => foldId(parent.id),
  )
  const canBlock = (bead: Bead | undefined): bead is Bead =>
    bead !== undefined && !["closed", "pinned"].includes(bead.status)

  /** `waits-for` waits for the children of its target: for all, or with the gate `any-children` for one. */
  const awaited = (edge: BeadEdge): ReadonlyArray<Bead> => {
    const children = (families.get(foldId(edge.target)) ?? []).map(({ child }) => child)
    const isOpened = gateOf(edge) === "any-children" && children.some(({ status }) => status === "closed")
    return isOpened ? [] : children
  }
  const gatesOf = (bead: Bead) => bead.edges.filter(({ kind }) => kind === "waits-for")
  const ownWaits = (bead: Bead): ReadonlyArray<string> =>
    [
      ...targets(bead, BLOCKING),
      ...gatesOf(bead).flatMap((edge) => awaited(edge).flatMap((each) => (each === bead ? [] : each.id))),
    ].filter((id) => named(id)?.status !== "pinned")
  /** What blocks some parents, or their own parents, and so blocks their children. */
  const passedDown = (parents: ReadonlyArray<Bead>): ReadonlyArray<string> => {
    const above = new Set(parents.filter(canBlock))
    for (const each of above) for (const parent of parentsOf(each).filter(canBlock)) above.add(parent)
    return [...above].flatMap(ownWaits)
  }

  return (bead: Bead): Readiness => {
    const { id, status } = bead
    const parents = targets(bead, ["parent-child"])
    const parent = parents.find((each) => named(each)?.isImported) ?? parents[0] ?? null
    // Orlop has one parent, so what the others pass down becomes the task's own.
    const others = parentsOf(bead).filter((each) => !each.isImported || each !== named(parent ?? ""))
    const waits = unique([...ownWaits(bead), ...passedDown(others)])
    const blockers = waits.map(named).filter(canBlock)
    const links = bead.edges.flatMap(({ kind, target }): ReadonlyArray<Link> => {
      if (kind === "parent-child" ? target === parent : BLOCKING.includes(kind) && waits.includes(target)) return []
      return [{ target, type: LinkType.literals.find((each) => each === kind) ?? "related" }]
    })
    for (const { kind, target } of bead.edges.filter(({ kind }) => !KNOWN_KINDS.includes(kind)))
      warn(`${id}: the dependency type ${kind} is not known, so its edge to ${target} is a link, which does not block`)
    if (status === "closed") return { parent, after: waits, links, defer_until: bead.defer_until }

    for (const edge of gatesOf(bead).filter((each) => gateOf(each) === "any-children" && awaited(each).length > 1))
      warn(`${id}: beads waits for any one child of ${edge.target}, and here it waits for them all`)
    const unseen = blockers.filter(({ isImported }) => !isImported).map((each) => each.id)
    if (unseen.length > 0) warn(`${id}: deferred, since it waits for ${unseen.join(", ")}, which is not imported`)
    const isCustom = !STATUSES.has(status) && !HELD_STATUSES.includes(status)
    if (isCustom) warn(`${id}: deferred, since the status ${status} is not known`)
    const isHeld =
      isCustom ||
      unseen.length > 0 ||
      bead.isPinned ||
      status === "pinned" ||
      NO_WORK.includes(bead.type) ||
      // A dependency or a date that explains the status also ends it.
      (status === "blocked" && blockers.length === 0) ||
      (status === "deferred" && bead.defer_until === null)
    const dates = [bead, ...parentsOf(bead)].flatMap(({ defer_until }) => defer_until ?? [])
    return { parent, after: waits, links, defer_until: isHeld ? INDEFINITELY : (dates.sort().at(-1) ?? null) }
  }
}
