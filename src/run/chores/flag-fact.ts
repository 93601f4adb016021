import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import {
  type Claim,
  claimPages,
  DOUBT,
  doubtReference,
  factOf,
  Inbox,
  loadHead,
  presentIn,
  staleness,
} from "../../graph/mod.ts"
import { askGit, DAY_MS, HOUR_MS, isoTime, loadRedact, mayExist, oneLine } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { ACTOR } from "../as-engine.ts"
import { CHORES } from "./catalog.ts"
import type { Served } from "./memory.ts"
import { acrossProjects, atHome, type Chore, type Item, memo, type Scene } from "./queue.ts"

/** A fact that is observed anew, and goes stale again, is flagged again. */
const referenceTo = ({ id, version }: Item): string => doubtReference(id, version)

const filesCitedBy = ({ code_scope, evidence }: Claim): ReadonlyArray<string> =>
  [code_scope.file_path, ...evidence.map(({ source_ref }) => /^file:([^#:]+)/.exec(source_ref)?.[1])].flatMap((path) =>
    path && !/[*?]|^\/|\.\./.test(path) ? [path] : [],
  )

/** Gone from the checkout although its history has it. A file that only another branch has is not deleted. */
const isDeleted = Effect.fnUntraced(function* (root: string, path: string) {
  const exists = yield* mayExist((yield* Path).join(root, path))
  return !exists && Boolean(yield* askGit(root, "log", "-1", "--format=%h", "HEAD", "--", `:(literal)${path}`))
})

const doubtfulFacts = Effect.fnUntraced(function* ({ project, root }: Served, asOf: string) {
  const suspects: Array<{ item: Item; why: string | undefined; files: ReadonlyArray<string> }> = []
  const scan = Effect.flatMap(presentIn(project), (moment) =>
    claimPages(moment, (page) => {
      for (const { value: claim } of page) {
        const [why, files] = [staleness(claim, asOf), claim.truth === "timeline_event" ? [] : filesCitedBy(claim)]
        if (!why && files.length === 0) continue
        const summary = oneLine(factOf(claim)).slice(0, 160)
        suspects.push({ item: { id: claim.claim_key, version: claim.observed_at, summary, project }, why, files })
      }
    }),
  )
  yield* (yield* Store).read(scan)
  const cited = new Set(suspects.flatMap(({ files }) => files))
  const deleted = new Set(root === null ? [] : yield* Effect.filter(cited, (path) => isDeleted(root, path)))
  return suspects
    .flatMap(({ item, why, files }) => {
      const gone = files.find((path) => deleted.has(path))
      const reason = gone ? `${gone} was deleted` : why
      return reason ? [{ item, reason }] : []
    })
    .sort((a, b) => (a.item.version < b.item.version ? -1 : 1))
})

const flagsIn = Effect.fnUntraced(function* (project: string) {
  const items = yield* (yield* Store).read(Inbox.list(project, { kind: DOUBT }))
  return new Set(items.flatMap((each) => each.source_refs))
})

export const makeFlagFact = (): Chore => {
  const remembered = memo<Effect.Effect.Success<ReturnType<typeof doubtfulFacts>>>()

  /** All of memory is read again only after a write to it, a commit, or an hour. */
  const unflagged = Effect.fnUntraced(function* (place: Served, { now, threshold }: Scene) {
    const asOf = now - threshold("grace-days") * DAY_MS
    const { last_id } = yield* (yield* Store).read(loadHead(place.project))
    if (last_id === 0) return []
    const stamp = [last_id, Math.floor(asOf / HOUR_MS), place.root && (yield* askGit(place.root, "rev-parse", "HEAD"))]
    const doubtful = yield* remembered(place.project, stamp, doubtfulFacts(place, isoTime(asOf)))
    const flagged = yield* flagsIn(place.project)
    return doubtful.filter(({ item }) => !flagged.has(referenceTo(item)))
  })

  return {
    spec: CHORES.flagFact,
    backlog: (scene) =>
      acrossProjects(scene.served, (place) =>
        Effect.map(unflagged(place, scene), (found) =>
          found.map(({ item }) => ({ ...item, summary: `flag a fact: ${item.summary}` })),
        ),
      ),
    act: (wanted, scene) =>
      atHome(wanted, scene, (place) =>
        Effect.gen(function* () {
          const reference = referenceTo(wanted)
          const found = (yield* unflagged(place, scene)).find(({ item }) => referenceTo(item) === reference)
          if (!found) return undefined
          const draft = {
            kind: DOUBT,
            summary: `Is this still true? ${found.item.summary}`,
            details: `${found.reason} (claim ${wanted.id}). Reject this item to end the fact, or close it to keep the fact.`,
            source_refs: [reference],
            dedupe_key: reference,
            created_by: ACTOR,
          }
          const { item } = yield* (yield* Store).write(Inbox.add(place.project, draft, yield* loadRedact))
          return `added ${item.id}`
        }),
      ),
    isDone: (item) => Effect.map(flagsIn(item.project ?? ""), (flagged) => flagged.has(referenceTo(item))),
  }
}
