import { hexToBytes } from "@noble/hashes/utils.js"
import { isObject, type JsonObject, objectOf, parseJson, sha256 } from "../../platform/mod.ts"
import { concatenated, type Line, linesOf } from "../convert/lines.ts"
import { heldIn } from "../convert/records.ts"
import { type FoundFile, isCompressed } from "../corpus/job.ts"
import type { Opening } from "../corpus/transcripts.ts"
import type { Disk } from "./disk.ts"

const CHUNK_BYTES = 1 << 20
const OPENING_CHUNK_BYTES = 1 << 14
const MOST_OPENING_LINES = 500
const FINGERPRINT_BYTES = 1 << 12
const MOST_DOCUMENT_BYTES = 256_000_000
const SQLITE_HEADER = "SQLite format 3\0"

export const chunksOf = (disk: Disk, file: FoundFile, from = 0, chunkBytes = CHUNK_BYTES): Iterable<Uint8Array> =>
  isCompressed(file)
    ? disk.decompressed(disk.chunks(file, 0, OPENING_CHUNK_BYTES))
    : disk.chunks(file, from, chunkBytes)

const checkDocumentSize = ({ size }: FoundFile): void => {
  if (size > MOST_DOCUMENT_BYTES)
    throw new Error(`it is over the limit of ${MOST_DOCUMENT_BYTES / 1e6} MB for one document`)
}

export const wholeFile = (disk: Disk, file: FoundFile): Uint8Array => {
  checkDocumentSize(file)
  return concatenated([...disk.chunks(file, 0, CHUNK_BYTES)])
}

export const documentText = (disk: Disk, file: FoundFile): string =>
  new TextDecoder("utf-8", { fatal: true }).decode(wholeFile(disk, file))

/** A list of messages is read as an object that holds it, since every record is an object. */
const asObject = (text: string): string => (/^\s*\[/.test(text) ? `{"conversation":${text}}` : text)

const isListOfMessages = (value: unknown): boolean => Array.isArray(value) && "role" in objectOf(value[0])

/** A document as a single line. One that does not parse is an error, so that it replaces nothing. */
export const documentLines = (disk: Disk, file: FoundFile): ReadonlyArray<Line> => {
  const text = documentText(disk, file)
  const value = text.trim() === "" ? {} : parseJson(text)
  if (!isObject(value) && !isListOfMessages(value) && text.trim() !== "[]")
    throw new Error("it is not one whole JSON object")
  return [{ text: asObject(text), start: 0, end: file.size, complete: true }]
}

/** A hash of a file's first bytes and of those just before `offset`: enough to tell growth from a rewrite. */
export const fingerprintOf = (disk: Disk, file: FoundFile, offset: number): string => {
  const ends = [0, Math.max(0, offset - FINGERPRINT_BYTES)].flatMap((from) => [
    ...disk.chunks({ ...file, size: Math.min(offset, from + FINGERPRINT_BYTES) }, from, FINGERPRINT_BYTES),
  ])
  return btoa(String.fromCharCode(...hexToBytes(sha256(concatenated(ends)))))
}

export const openingOf = (disk: Disk, file: FoundFile, enough: (record: JsonObject) => boolean): Opening => {
  const isNamedAsDocument = /\.json$/i.test(file.path)
  if (isNamedAsDocument) checkDocumentSize(file)
  const records: Array<JsonObject> = []
  let lines = 0
  let mayBeDocument = !/\.jsonl/i.test(file.path)
  for (const { text, end } of linesOf(chunksOf(disk, file, 0, OPENING_CHUNK_BYTES), 0)) {
    if (lines === 0 && text.startsWith(SQLITE_HEADER)) return { records, isDocument: false, isDatabase: true }
    if (lines === 0 && isNamedAsDocument && text.trimStart().startsWith("[")) {
      const conversation = parseJson(documentText(disk, file))
      if (isListOfMessages(conversation)) return { records: [{ conversation }], isDocument: true }
    }
    // JSON that was printed over many lines opens with a line that is not JSON by itself.
    if (mayBeDocument && text.trimStart().startsWith("{")) {
      mayBeDocument = false
      const record = parseJson(text)
      if (isNamedAsDocument && isObject(record) && end === file.size) return { records: [record], isDocument: true }
      const document = record === undefined && parseJson(documentText(disk, file))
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
