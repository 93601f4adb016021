// A catalog that knows less than its segments must not be used: a pass would take them for leftovers, and a report
// or a publish would leave their sessions out. The names in `segments/` tell, without a file being opened.

import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, type Problem, StoreDamaged } from "../../contract/mod.ts"
import { namesInFolder, statOf } from "../../platform/mod.ts"
import { type Database, findOne, Num, type RowOf, Text } from "../../store/mod.ts"
import { CatalogLost } from "../errors.ts"
import { SEGMENTS_FOLDER, segmentOfFile } from "./job.ts"

export const CATALOG_FILE = "catalog.db"
export const REBUILDING = "rebuild it from the segments beside it, which keeps every session"

/** Which corpus a catalog is of, and how far it has come. */
export const CatalogVersion = { corpus_id: Text, saves: Num, last_job: Num }
export type CatalogVersion = RowOf<typeof CatalogVersion>

export const versionIn = findOne(CatalogVersion)`select corpus_id, saves, last_job from state`

/** The name of an empty file in `segments/` that each save leaves. A catalog with fewer saves is an outdated copy. */
export const markName = ({ corpus_id, saves }: CatalogVersion): string => `saved-${corpus_id}-${saves}`

export interface SegmentFolder {
  readonly files: ReadonlyArray<string>
  readonly marks: ReadonlyArray<Omit<CatalogVersion, "last_job"> & { readonly name: string }>
  /** The highest job that wrote a segment, or 0. */
  readonly lastJob: number
}

export const segmentFolder = Effect.fnUntraced(function* (
  root: string,
): Effect.fn.Return<SegmentFolder, never, FileSystem | Path> {
  const folder = (yield* Path).join(root, SEGMENTS_FOLDER)
  const files = yield* namesInFolder(folder)
  const marks = files.flatMap((name) => {
    const [, corpus_id, saves] = /^saved-(\w+)-(\d+)$/.exec(name) ?? []
    return corpus_id === undefined ? [] : [{ name, corpus_id, saves: Number(saves) }]
  })
  const lastJob = files.reduce((most, file) => Math.max(most, Number.parseInt(segmentOfFile(file) ?? "0", 10)), 0)
  return { files, marks, lastJob }
})

export const catalogLost = (file: string, how: string): CatalogLost =>
  new CatalogLost({ message: `${file} ${how}; ${REBUILDING}`, hint: command`trace materialize` })

export const IS_OLDER = "is older than the corpus's other files, or is of another corpus"

export const isBehind = (version: CatalogVersion, { marks, lastJob }: SegmentFolder): boolean =>
  version.last_job < lastJob ||
  marks.some(({ corpus_id, saves }) => corpus_id !== version.corpus_id || saves > version.saves)

/**
 * Gives the check that `catalog` is the one of the segments under `root`. A catalog takes its number before a file
 * is named by it, and the files are listed first here, so a pass that is under way cannot fail the check.
 */
export const catalogCheck = (root: string, catalog: Database) => {
  let opened: number | undefined
  return Effect.gen(function* () {
    const folder = yield* segmentFolder(root)
    if (folder.lastJob === 0 && folder.marks.length === 0) return
    const file = (yield* Path).join(root, CATALOG_FILE)
    const found = yield* statOf(file)
    if (!found || Number(found.size) === 0) return yield* catalogLost(file, found ? "is empty" : "is missing")
    const inode = Option.getOrUndefined(found.ino)
    opened ??= inode
    if (opened !== inode) return yield* new CatalogLost({ message: `${file} has just been replaced; try again` })
    const version = yield* catalog.read(versionIn)
    if (!version || isBehind(version, folder)) return yield* catalogLost(file, IS_OLDER)
  })
}

/** Adds to the error of a damaged catalog the command that rebuilds it. */
export const hintingAtRebuild = <E>(error: E): E =>
  error instanceof StoreDamaged && needsRebuild(error)
    ? Object.assign(error, { hint: command`trace materialize` })
    : error

export const needsRebuild = ({ message }: Problem): boolean => message.endsWith(REBUILDING)
