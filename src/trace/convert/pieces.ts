import type { Agent, Origin } from "./agent.ts"
import { isTooDeep, MOST_DEPTH } from "./depth.ts"
import { isObject, type JsonObject, parseJson } from "./json.ts"
import type { Line } from "./lines.ts"
import type { KeepMedia } from "./media.ts"
import { type Converted, type Handover, Piece } from "./piece.ts"

/** Where a piece begins, and all that is needed to convert it again without the lines before it. */
export interface Checkpoint {
  readonly index: number
  readonly offset: number
  readonly line: number
  readonly handover?: Handover
  readonly remembered: JsonObject
}

const START: Checkpoint = { index: 0, offset: 0, line: 0, remembered: {} }

export interface ConvertedPiece extends Converted {
  readonly checkpoint: Checkpoint
  readonly bytes: number
}

export const PIECE_BYTES = 4_000_000
/** A piece ends at this multiple of its size even in the middle of a step. */
const LONGEST_PIECE = 8

export interface Reading {
  readonly agent: Agent
  readonly origin: Origin
  readonly keepMedia: KeepMedia
  readonly from?: Checkpoint | undefined
  readonly pieceBytes?: number | undefined
}

/**
 * Converts a file's lines, a piece at a time, in bounded memory. The cuts depend on the file's content alone, so a
 * file that grew needs only its last piece converted again, and gives the same rows as if it had been read at once.
 */
export function* piecesOf(
  lines: Iterable<Line>,
  { agent, origin, keepMedia, from = START, pieceBytes = PIECE_BYTES }: Reading,
): Generator<ConvertedPiece> {
  let checkpoint = from
  let piece = new Piece(keepMedia, from.handover)
  let converter = agent.converter(piece, origin, from.remembered)
  let { line, offset: end } = from

  for (const { text, start, end: next, complete } of lines) {
    const record = parseJson(text)
    const bytes = start - checkpoint.offset
    // An unfinished line may yet change, so no checkpoint may rest on it.
    if (complete && bytes >= pieceBytes && isObject(record) && converter.mayCutBefore) {
      if (converter.mayCutBefore(record) || bytes >= LONGEST_PIECE * pieceBytes) {
        const remembered = converter.finish()
        yield { ...piece.finish(), checkpoint, bytes }
        checkpoint = { index: checkpoint.index + 1, offset: start, line, handover: piece.handover(), remembered }
        piece = new Piece(keepMedia, checkpoint.handover)
        converter = agent.converter(piece, origin, remembered)
      }
    }
    piece.line = ++line
    end = next
    if (!isObject(record)) {
      if (complete && text.trim() !== "") piece.badLine(record === undefined ? "not JSON" : "not a JSON object")
    } else if (isTooDeep(text, record)) piece.badLine(`nested more than ${MOST_DEPTH} deep`)
    else converter.read(record)
  }
  converter.finish()
  yield { ...piece.finish(), checkpoint, bytes: end - checkpoint.offset }
}
