// The transcript reader, on Node's files.
import { closeSync, fsyncSync, openSync, readdirSync, readFileSync, readSync } from "node:fs"
import { join } from "node:path"
import { Decompress } from "fzstd"
import { sha256 } from "../../../platform/mod.ts"
import { type TableName, tableNames } from "../../../trace/convert/rows.ts"
import { type FoundFile, segmentPath } from "../../../trace/corpus/job.ts"
import type { Disk } from "../../../trace/reader/disk.ts"
import { keepBlob, mediaKeeper, writeDurably } from "./blobs.ts"
import { withDatabaseFiles } from "./database-file.ts"
import { parquetOf } from "./parquet.ts"

export { openingOf } from "../../../trace/reader/bytes.ts"
export { convertWhole } from "../../../trace/reader/run-job.ts"
export { tailOf } from "../../../trace/reader/tail.ts"
export { listThreads } from "../../../trace/reader/threads.ts"
export { workingFolderOf } from "../../../trace/reader/working-folder.ts"

function* chunks({ path, size }: FoundFile, from: number, chunkBytes: number): Generator<Uint8Array> {
  const descriptor = openSync(path, "r")
  try {
    for (let at = from; at < size; ) {
      const buffer = Buffer.allocUnsafe(Math.min(chunkBytes, size - at))
      const read = readSync(descriptor, buffer, 0, buffer.length, at)
      if (read === 0) return
      at += read
      yield buffer.subarray(0, read)
    }
  } finally {
    closeSync(descriptor)
  }
}

function* decompressed(zstd: Iterable<Uint8Array>): Generator<Uint8Array> {
  const ready: Array<Uint8Array> = []
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes)))
  for (const chunk of zstd) {
    stream.push(chunk)
    yield* ready.splice(0)
  }
  stream.push(new Uint8Array(), true)
  yield* ready
}

const textAt = (path: string): string | null => {
  try {
    return new TextDecoder().decode(readFileSync(path))
  } catch {
    return null
  }
}

const namesIn = (folder: string): ReadonlyArray<string> => {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}

const writeSegment: Disk["writeSegment"] = (root, name, pieces) => {
  let bytes = 0
  const checksums: Partial<Record<TableName, string>> = {}
  const tables = tableNames.filter((table) => {
    const parquet = parquetOf(table, pieces)
    if (!parquet) return false
    writeDurably(join(root, segmentPath(name, table)), parquet)
    checksums[table] = sha256(parquet)
    bytes += parquet.length
    return true
  })
  // Windows cannot flush a folder.
  if (tables.length > 0 && process.platform !== "win32") {
    const folder = openSync(join(root, "segments"), "r")
    fsyncSync(folder)
    closeSync(folder)
  }
  return { tables, checksums, bytes }
}

export const checksumOf = (path: string): string => sha256(readFileSync(path))

/** Databases that `use` opens are closed when it returns. */
export const withDisk = <A>(use: (disk: Disk) => A): A =>
  withDatabaseFiles((databases) =>
    use({ databases, chunks, decompressed, textAt, namesIn, keepBlob, mediaKeeper, writeSegment }),
  )
