// What a git directory's own files say of its history. Git is not started: that would double a command's time.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Encoding from "effect/Encoding"
import * as Option from "effect/Option"
import { namesInFolder, textOfFile, unique } from "../platform/mod.ts"

export const reflogIn = (text: string) =>
  Array.from(text.matchAll(/^[0-9a-f]+ ([0-9a-f]+) .*?> (\d+) \S+\t?(.*)$/gm), ([, hash = "", seconds, what = ""]) => ({
    hash,
    at: Number(seconds) * 1000,
    what,
  }))

/** Of the oldest and of the latest. Any one of them may since have been amended away. */
const COMMITS_KEPT = 4

const fewOf = (hashes: ReadonlyArray<string>): ReadonlyArray<string> =>
  unique([...hashes.slice(0, COMMITS_KEPT), ...hashes.slice(-COMMITS_KEPT)])

export const readHistory = Effect.fnUntraced(function* (gitDir: string, madeAt = 0) {
  const { join } = yield* Path
  const textOf = (name: string) => textOfFile(join(gitDir, name))
  const log = reflogIn(yield* textOf("logs/HEAD")).filter(({ hash }) => /[^0]/.test(hash))
  const logged = unique(log.map(({ hash }) => hash))
  const branch = /^ref: (refs\/heads\/\S+)/.exec(yield* textOf("HEAD"))?.[1]
  const refs = logged.length > 0 ? "" : (branch && (yield* textOf(branch))) || (yield* textOf("packed-refs"))
  const known = [...logged, ...(refs.match(/^[0-9a-f]{40,64}\b/gm) ?? [])]
  // The log counts whole seconds.
  const given = new Set(
    log.flatMap(({ hash, at, what }) => (what.startsWith("clone") || at + 999 < madeAt ? hash : [])),
  )
  return {
    first: log[0],
    /** A few of its commits, by which a clone or a copy of it is known. */
    commits: fewOf(known),
    /** A few of those that it gained after it was cloned or copied. Another start from the same template has none of them. */
    gained: fewOf(logged.filter((hash) => !given.has(hash))),
  }
})

/** Hashes by their first byte, which is how git files them too. */
export type CommitIndex = Map<string, Set<string>>

export const addCommits = (index: CommitIndex, hashes: ReadonlyArray<string>): void => {
  for (const hash of hashes) index.set(hash.slice(0, 2), (index.get(hash.slice(0, 2)) ?? new Set<string>()).add(hash))
}

/** A pack's index begins with a header, then how many of its sorted hashes start with each byte or a lower one. */
const FANOUT_START = 8
const HASHES_START = FANOUT_START + 256 * 4

const heldInPack = (index: string, wanted: CommitIndex) =>
  Effect.gen(function* () {
    const file = yield* (yield* FileSystem).open(index)
    // The name holds a hash, so it tells how long the repository's are.
    const width = /[0-9a-f]{64}\.idx$/.test(index) ? 32 : 20
    const bytesAt = (start: number, length: number) =>
      Effect.map(
        Effect.zipRight(file.seek(start, "start"), file.readAlloc(length)),
        Option.getOrElse(() => new Uint8Array()),
      )
    const fanout = yield* bytesAt(FANOUT_START, 256 * 4)
    if (fanout.length < 256 * 4) return []
    const upTo = (byte: number) => (byte < 0 ? 0 : new DataView(fanout.buffer, fanout.byteOffset).getUint32(byte * 4))
    const size = Number((yield* file.stat).size)
    const held: Array<string> = []
    for (const [start, hashes] of wanted) {
      const byte = Number.parseInt(start, 16)
      const length = Math.min((upTo(byte) - upTo(byte - 1)) * width, size)
      if (length <= 0) continue
      const packed = Encoding.encodeHex(yield* bytesAt(HASHES_START + upTo(byte - 1) * width, length))
      for (let at = 0; at < packed.length; at += 2 * width) {
        const hash = packed.slice(at, at + 2 * width)
        if (hashes.has(hash)) held.push(hash)
      }
    }
    return held
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed((): ReadonlyArray<string> => []),
  )

/** Those of the commits that a git directory has. However many are wanted, it reads no more than its own lists. */
export const commitsHeld = Effect.fnUntraced(function* (
  gitDir: string,
  wanted: CommitIndex,
): Effect.fn.Return<ReadonlyArray<string>, never, FileSystem | Path> {
  if (wanted.size === 0) return []
  const { join } = yield* Path
  const objects = join(gitDir, "objects")
  const starts = (yield* namesInFolder(objects)).filter((start) => wanted.has(start))
  const loose = yield* Effect.forEach(starts, (start) =>
    Effect.map(namesInFolder(join(objects, start)), (names) =>
      names.map((name) => start + name).filter((hash) => wanted.get(start)?.has(hash)),
    ),
  )
  const packs = (yield* namesInFolder(join(objects, "pack"))).filter((name) => name.endsWith(".idx"))
  const packed = yield* Effect.forEach(packs, (name) => heldInPack(join(objects, "pack", name), wanted))
  return [...loose, ...packed].flat()
})
