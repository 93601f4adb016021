import { closeSync, openSync, readSync } from "node:fs"
import { Decompress } from "fzstd"
import { isObject, type JsonObject, parseJson, sha256 } from "../../platform/mod.ts"
import { concatenated, type Line, linesOf } from "../convert/lines.ts"
import { heldIn } from "../convert/records.ts"
import { type FoundFile, isCompressed } from "../corpus/job.ts"
import type { Opening } from "../corpus/transcripts.ts"

const CHUNK_BYTES = 1 << 20
const OPENING_CHUNK_BYTES = 1 << 14
const MOST_OPENING_LINES = 500
const FINGERPRINT_BYTES = 1 << 12
const MOST_DOCUMENT_BYTES = 256_000_000
const SQLITE_HEADER = "SQLite format 3\0"

/** Stops at the size that the file was listed with, so that what is stored matches what is recorded of it. */
function* rawChunks({ path, size }: FoundFile, from: number, chunkBytes: number): Generator<Uint8Array> {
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

function* decompressed(chunks: Iterable<Uint8Array>): Generator<Uint8Array> {
  const ready: Array<Uint8Array> = []
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes)))
  for (const chunk of chunks) {
    stream.push(chunk)
    yield* ready.splice(0)
  }
  stream.push(new Uint8Array(), true)
  yield* ready
}

export const chunksOf = (file: FoundFile, from = 0, chunkBytes = CHUNK_BYTES): Iterable<Uint8Array> =>
  isCompressed(file) ? decompressed(rawChunks(file, 0, OPENING_CHUNK_BYTES)) : rawChunks(file, from, chunkBytes)

const checkDocumentSize = ({ size }: FoundFile): void => {
  if (size > MOST_DOCUMENT_BYTES)
    throw new Error(`it is over the limit of ${MOST_DOCUMENT_BYTES / 1e6} MB for one document`)
}

export const wholeFile = (file: FoundFile): Uint8Array => {
  checkDocumentSize(file)
  return concatenated([...rawChunks(file, 0, CHUNK_BYTES)])
}

export const documentText = (file: FoundFile): string =>
  new TextDecoder("utf-8", { fatal: true }).decode(wholeFile(file))

/** A document as a single line. One that does not parse is an error, so that it replaces nothing. */
export const documentLines = (file: FoundFile): ReadonlyArray<Line> => {
  const text = documentText(file)
  if (text.trim() !== "" && !isObject(parseJson(text))) throw new Error("it is not one whole JSON object")
  return [{ text, start: 0, end: file.size, complete: true }]
}

/** A hash of a file's first bytes and of those just before `offset`: enough to tell growth from a rewrite. */
export const fingerprintOf = (file: FoundFile, offset: number): string => {
  const chunks: Array<Buffer> = []
  for (const from of [0, Math.max(0, offset - FINGERPRINT_BYTES)]) {
    const size = Math.min(offset, from + FINGERPRINT_BYTES)
    for (const chunk of rawChunks({ ...file, size }, from, FINGERPRINT_BYTES)) chunks.push(Buffer.from(chunk))
  }
  return Buffer.from(sha256(Buffer.concat(chunks)), "hex").toString("base64")
}

export const openingOf = (file: FoundFile, enough: (record: JsonObject) => boolean): Opening => {
  const isNamedAsDocument = /\.json$/i.test(file.path)
  if (isNamedAsDocument) checkDocumentSize(file)
  const records: Array<JsonObject> = []
  let lines = 0
  let mayBeDocument = !/\.jsonl/i.test(file.path)
  for (const { text, end } of linesOf(chunksOf(file, 0, OPENING_CHUNK_BYTES), 0)) {
    if (lines === 0 && text.startsWith(SQLITE_HEADER)) return { records, isDocument: false, isDatabase: true }
    // JSON that was printed over many lines opens with a line that is not JSON by itself.
    if (mayBeDocument && text.trimStart().startsWith("{")) {
      mayBeDocument = false
      const record = parseJson(text)
      if (isNamedAsDocument && isObject(record) && end === file.size) return { records: [record], isDocument: true }
      const document = record === undefined && parseJson(documentText(file))
      if (isObject(document)) return { records: [document], isDocument: true }
    }
    for (const held of heldIn(text, () => false)) {
      // An object found within a line of a broken document is only a part of it.
      if (!("record" in held) || (isNamedAsDocument && held.text !== text)) continue
      records.push(held.record)
      if (enough(held.record)) return { records, isDocument: false }
    }
    if (++lines >= MOST_OPENING_LINES) break
  }
  return { records, isDocument: false }
}
