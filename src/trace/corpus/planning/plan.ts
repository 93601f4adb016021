import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { groupBy, isInFolder, type Machine, sumOf } from "../../../platform/mod.ts"
import type { Projects, Settings } from "../../../project/mod.ts"
import type { Store } from "../../../store/mod.ts"
import type { CorpusFault } from "../../errors.ts"
import { hasChanged, type Known, loadForgotten, loadKnown, withResumePoints } from "../../storage/known.ts"
import { loadNotes, type PlanNotes } from "../../storage/plan-notes.ts"
import { type Corpus, readCatalog } from "../corpus.ts"
import { excludedFolders, keptSince } from "../forgetting/exclusion.ts"
import type { FoundFile, SourceFile, Unreadable } from "../job.ts"
import type { Transcripts } from "../transcripts.ts"
import { inUnknownFormat, strayCandidate, underTopSession } from "./candidates.ts"
import { type Discovery, discover, isWithin, type Where } from "./discovery.ts"
import { examine } from "./examine.ts"
import { leftOutBefore, leftOutNote } from "./left-out.ts"
import { outdatedElsewhere } from "./reader-edition.ts"

export interface PlanOptions extends Where {
  /** Read files again although they have not changed. */
  readonly force?: boolean
  /** Leave a session alone until its files have been quiet this long. */
  readonly quiesceSeconds?: number
  /** Only these. With `force`, they are read even if they were forgotten. */
  readonly sessions?: ReadonlyArray<string>
}

export interface Plan {
  readonly folders: Discovery["folders"]
  /** The files to read, by session. */
  readonly pending: ReadonlyArray<ReadonlyArray<SourceFile>>
  readonly unreadable: ReadonlyArray<Unreadable>
  /** Keys of the stored files that have vanished since the last pass, and of those that came back. */
  readonly vanished: ReadonlyArray<string>
  readonly returned: ReadonlyArray<string>
  /** Sessions that ended before this are not kept. */
  readonly keepSince: number
  readonly skipped: { excluded: number; forgotten: number; waiting: number }
  /** The notes that changed, to be saved for the next pass. */
  readonly notes: PlanNotes
}

export const bySession = <A extends { readonly session: string }>(
  files: ReadonlyArray<A>,
): ReadonlyMap<string, ReadonlyArray<A>> => groupBy(files, ({ session }) => session)

const MOST_STRAYS_NAMED = 20

const presenceIn = ({ candidates, strays }: Discovery): ((key: string) => boolean) => {
  const strayPaths = new Set(strays.map(({ path }) => path))
  return (key) => candidates.has(key) || strayPaths.has(key)
}

const comingsAndGoings = (
  known: ReadonlyMap<string, Known>,
  discovery: Discovery,
): Pick<Plan, "vanished" | "returned"> => {
  const isPresent = presenceIn(discovery)
  const wasSearched = (path: string) =>
    discovery.searched.some((folder) => isWithin(path, folder)) &&
    !discovery.unreadable.some((each) => isWithin(path, each.path))
  const vanished: Array<string> = []
  const returned: Array<string> = []
  for (const { key, path, isGone } of known.values()) {
    if (isGone && isPresent(key)) returned.push(key)
    else if (!isGone && !isPresent(key) && wasSearched(path)) vanished.push(key)
  }
  return { vanished, returned }
}

/** Works out what a pass would read. It writes nothing. */
export const planPass = Effect.fnUntraced(function* (
  options: PlanOptions,
): Effect.fn.Return<
  Plan,
  CorpusFault,
  Corpus | Transcripts | FileSystem | Machine | Path | Settings | Projects | Store
> {
  const now = yield* Clock.currentTimeMillis
  const excluded = yield* excludedFolders
  const keepSince = yield* keptSince
  const isExcluded = (path: string) => excluded.some((folder) => isInFolder(path, folder))

  const notes: PlanNotes = options.force ? new Map() : yield* readCatalog(loadNotes)
  const discovery = yield* discover(options, notes)
  const { folders, candidates, strays } = discovery
  const [known, forgotten] = yield* readCatalog(Effect.all([loadKnown(options.ofSession), loadForgotten]))

  const isDue = (key: string, file: FoundFile) => {
    const stored = known.get(key)
    const isChanged = options.force || hasChanged(file, stored) || (stored?.expiredAt ?? -1) >= keepSince
    return isChanged && !isExcluded(file.path)
  }
  const dueStrays = strays.filter((file) => isDue(file.path, file))
  const [refused, documents] = yield* Effect.partition(dueStrays, strayCandidate)
  const changed = [...candidates.values()]
    .filter((candidate) => isDue(candidate.key, candidate))
    .concat(documents.flatMap((candidate) => candidate ?? []))
  const { files, barred, verdicts, ...examined } = yield* examine(changed, {
    where: options,
    candidates,
    forgotten,
    excluded,
    lastVerdicts: leftOutBefore(notes, excluded),
  })
  const unreadable = [
    ...discovery.unreadable.filter(({ path }) => !isExcluded(path)),
    ...refused,
    ...examined.unreadable,
  ]
  // A named folder with no transcript at all was named for the files that it does have.
  if (candidates.size + changed.length + unreadable.length === 0 && !strays.some(({ path }) => known.has(path))) {
    unreadable.push(...strays.slice(0, MOST_STRAYS_NAMED).map(({ path }) => inUnknownFormat(path)))
  }

  const due = [...files]
  const isWholeLook = options.agent === undefined && options.sourceRoot === undefined
  for (const file of isWholeLook ? yield* outdatedElsewhere(presenceIn(discovery)) : []) {
    if (!isExcluded(file.path)) due.push(yield* underTopSession(file, candidates))
  }

  const skipped = { excluded: 0, forgotten: 0, waiting: 0 }
  const wanted = options.sessions && new Set(options.sessions)
  // A file dated well ahead was written before the clock was set back, and so is quiet too.
  const isLive = (mtime: number) => Math.abs(now - mtime) < (options.quiesceSeconds ?? 0) * 1000
  const chosen = [...bySession(due)].flatMap(([session, own]) => {
    if (wanted && !wanted.has(session)) return []
    if (barred.has(session)) skipped.excluded++
    else if (forgotten.has(session) && !(wanted && options.force)) skipped.forgotten++
    else if (own.some(({ mtime }) => isLive(mtime))) skipped.waiting++
    else return own
    return []
  })

  return {
    folders,
    pending: [
      ...bySession(
        options.force || chosen.length === 0 ? chosen : yield* readCatalog(withResumePoints(chosen)),
      ).values(),
    ],
    unreadable,
    ...(options.ofSession === undefined ? comingsAndGoings(known, discovery) : { vanished: [], returned: [] }),
    keepSince,
    skipped,
    notes: new Map([...discovery.notes, ...(isWholeLook ? leftOutNote(notes, excluded, verdicts) : [])]),
  } satisfies Plan
})

/** The bytes that reading these files takes. */
export const workIn = (files: ReadonlyArray<SourceFile>): number =>
  sumOf(files, ({ size, resume }) => size - (resume?.checkpoint.offset ?? 0))

/** Large enough for Parquet to pay, small enough to share out and to keep a worker's memory low. */
export const JOB_BYTES = 12_000_000
/** A file's entries in the catalog take as much memory as reading this much more would. */
export const FILE_BYTES = 16_000
