import type { JsonObject } from "../../platform/mod.ts"
import type { Agent, Origin } from "./agent.ts"
import { isTooDeep, MOST_DEPTH } from "./depth.ts"
import type { Line } from "./lines.ts"
import type { KeepMedia } from "./media.ts"
import { type Converted, type Handover, Piece } from "./piece.ts"
import { heldIn } from "./records.ts"

/** Where a piece begins, and all that is needed to convert it again without the lines before it. */
export interface Checkpoint {
  readonly index: number
  readonly offset: number
  readonly line: number
  /** How many records before it shared their line with an earlier one. */
  readonly joined?: number
  readonly handover?: Handover
  readonly remembered: JsonObject
}

export const FILE_START: Checkpoint = { index: 0, offset: 0, line: 0, remembered: {} }

export interface ConvertedPiece extends Converted {
  readonly checkpoint: Checkpoint
  readonly bytes: number
  /** It holds a conversation, but no record that this agent writes. */
  readonly isOtherFormat: boolean
}

export const PIECE_BYTES = 4_000_000
/** A piece ends at this size even in the middle of a step. */
const MOST_PIECE_BYTES = 8 * PIECE_BYTES

const isConversation = (record: JsonObject): boolean => "message" in record || "messages" in record || "role" in record

interface Reading {
  readonly agent: Agent
  readonly origin: Origin
  readonly keepMedia: KeepMedia
  readonly from?: Checkpoint
  readonly pieceBytes?: number
}

/**
 * Converts a file's lines, a piece at a time, in bounded memory. The cuts depend on the file's content alone, so a
 * file that grew needs only its last piece converted again, and gives the same rows as if it had been read at once.
 */
export function* piecesOf(
  lines: Iterable<Line>,
  { agent, origin, keepMedia, from = FILE_START, pieceBytes = PIECE_BYTES }: Reading,
): Generator<ConvertedPiece> {
  let checkpoint = from
  let piece = new Piece(keepMedia, from.handover)
  let converter = agent.converter(piece, origin, from.remembered)
  let { line, offset: end, joined = 0 } = from
  let [isOwn, hasConversation] = [from.index > 0, false]

  for (const { text, start, end: next, complete } of lines) {
    const held = heldIn(text, agent.wrote)
    const [first] = held
    const bytes = start - checkpoint.offset
    // An unfinished line may yet change, so no checkpoint may rest on it.
    if (complete && bytes >= pieceBytes && first && "record" in first && converter.mayCutBefore) {
      if (converter.mayCutBefore(first.record) || bytes >= MOST_PIECE_BYTES) {
        const remembered = converter.finish()
        yield { ...piece.finish(), checkpoint, bytes, isOtherFormat: hasConversation && !isOwn }
        const handover = piece.handover()
        checkpoint = { index: checkpoint.index + 1, offset: start, line, joined, handover, remembered }
        piece = new Piece(keepMedia, handover)
        converter = agent.converter(piece, origin, remembered)
      }
    }
    line++
    end = next
    for (const each of held) {
      if (each !== first) joined++
      piece.line = line
      if ("fault" in each) {
        if (complete || each !== held.at(-1)) piece.badLine(each.fault)
      } else if (isTooDeep(each.text, each.record)) piece.badLine(`nested more than ${MOST_DEPTH} deep`)
      else {
        // A record without an id is known by its line, so each is numbered as if it had a line to itself.
        piece.line = line + joined
        isOwn ||= agent.wrote(each.record)
        hasConversation ||= isConversation(each.record)
        converter.read(each.record)
      }
    }
  }
  converter.finish()
  yield { ...piece.finish(), checkpoint, bytes: end - checkpoint.offset, isOtherFormat: hasConversation && !isOwn }
}
