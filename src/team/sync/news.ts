// Reading the records that the remote has and this clone has not merged.
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { byteSize, mapInTurns, oneLine, sumOf, truncate, version } from "../../platform/mod.ts"
import { RemoteUnusable } from "../../project/mod.ts"
import { type Entry, filesAdded, filesAt, type Place, sizesOf, textsOf } from "./mirror.ts"
import { LARGEST_FILE_BYTES, MARKER, numberOf, recordsIn, type SyncRecord } from "./records.ts"
import { EMPTY, type State } from "./state.ts"

/** The most that is read of a remote at once. Decoded, it takes several times as much memory. */
const MOST_BYTES = 256_000_000

/** What the remote has at a commit. */
export interface News {
  readonly head: string
  /** These are all of its records, and not only those since the last sync. */
  readonly isWhole: boolean
  readonly records: ReadonlyArray<SyncRecord>
  /** A line for each file or record that could not be read. */
  readonly unread: ReadonlyArray<string>
  readonly last_file: number
}

const readFiles = Effect.fnUntraced(function* (place: Place, entries: ReadonlyArray<Entry>) {
  const sizes = entries.length === 0 ? [] : yield* sizesOf(place, entries)
  const judged = entries.map((entry, at) => ({ ...entry, size: sizes[at] ?? Number.POSITIVE_INFINITY }))
  const isReadable = ({ path, size }: (typeof judged)[number]) =>
    numberOf(path) !== undefined && size <= LARGEST_FILE_BYTES
  const readable = judged.filter(isReadable)
  if (sumOf(readable, ({ size }) => size) > MOST_BYTES)
    return yield* new RemoteUnusable({
      message: `${place.ref} holds over ${byteSize(MOST_BYTES)}, which is work for a server`,
    })
  const texts = readable.length === 0 ? [] : yield* textsOf(place, readable)
  const files = yield* mapInTurns(readable.entries(), ([at, { path }]) => recordsIn({ path, text: texts[at] ?? "" }))
  const others = judged.filter((entry) => !isReadable(entry) && entry.path !== MARKER.path)
  return {
    records: files.flatMap(({ records }) => records),
    unread: [
      ...others.map(({ path }) =>
        numberOf(path) === undefined
          ? `${truncate(oneLine(path), 100)}: it is no file of records`
          : `${path}: it is not a file of at most ${byteSize(LARGEST_FILE_BYTES)}`,
      ),
      ...files.flatMap(({ unread }) => unread),
    ],
    last_file: entries.reduce((last, { path }) => Math.max(last, numberOf(path) ?? 0), 0),
  }
})

/** Nothing, if the remote is where this clone left it. */
export const newsAt = Effect.fnUntraced(function* (place: Place, head: string, { head: known, progress }: State) {
  const canGoOn = known !== null && (progress.unread_by ?? version) === version
  if (canGoOn && head === known) return undefined
  const added = canGoOn && known !== EMPTY && head !== EMPTY ? yield* filesAdded(place, known, head) : undefined
  if (added?.every(({ path }) => (numberOf(path) ?? Number.POSITIVE_INFINITY) > progress.last_file))
    return { head, isWhole: false, ...(yield* readFiles(place, added)) } satisfies News
  const all = head === EMPTY ? [] : yield* filesAt(place, head)
  if (head !== EMPTY && !all.some(({ path }) => path === MARKER.path))
    return yield* new RemoteUnusable({
      message: `${place.ref} on ${place.remote.url} is not Orlop's, so it was left alone; name a new branch in sync.branch`,
      hint: command`config set sync.branch orlop-sync`,
    })
  return { head, isWhole: true, ...(yield* readFiles(place, all)) } satisfies News
})
