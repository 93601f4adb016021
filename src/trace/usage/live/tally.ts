// What one transcript has told of spending so far, kept up as it grows.

import type { Agent, Origin } from "../../convert/agent.ts"
import type { CostState } from "../../convert/facts.ts"
import { type Line, linesOf } from "../../convert/lines.ts"
import type { Converted } from "../../convert/piece.ts"
import { type Checkpoint, FILE_START, piecesOf } from "../../convert/pieces.ts"
import type { ResponseRow } from "../../convert/rows.ts"
import { type FoundFile, isCompressed, type Resume, type SourceFile } from "../../corpus/job.ts"
import { chunksOf, documentLines, fingerprintOf } from "../../reader/bytes.ts"
import type { Disk } from "../../reader/disk.ts"

/** The last piece is converted again at each growth, so pieces are small. */
const PIECE_BYTES = 16_000

interface Part {
  readonly responses: ReadonlyArray<ResponseRow>
  readonly states: ReadonlyArray<CostState>
}

export class Tally {
  /** By piece, or by message where a message is written again as it changes. */
  readonly parts = new Map<number | string, Part>()
  began: number | undefined
  forkedFrom: string | undefined
  grewAt = 0
  /** Rises whenever the rest may have changed. */
  version = 0
  readonly agent: Agent
  readonly origin: Origin
  private resume: Resume | undefined

  constructor(agent: Agent, origin: Origin) {
    this.agent = agent
    this.origin = origin
  }

  /** Takes in whole messages, each in place of its earlier form. */
  readMessages(lines: Iterable<Line>): void {
    for (const piece of this.piecesIn(lines, undefined)) {
      const ids = new Map(piece.steps.map(({ seq, uuid }) => [seq, uuid]))
      for (const each of piece.responses)
        this.parts.set(ids.get(each.seq) ?? each.key, { responses: [each], states: [] })
      this.note(piece)
    }
  }

  readFile(disk: Disk, file: FoundFile & Pick<SourceFile, "isDocument">): void {
    if (file.isDocument) this.readMessages(documentLines(disk, file))
    else this.readLines(disk, file)
  }

  /** Takes in what a file has gained, or all of it if it was written anew. */
  private readLines(disk: Disk, file: FoundFile): void {
    const { resume } = this
    const onlyGrew = resume && fingerprintOf(disk, file, resume.checkpoint.offset) === resume.fingerprint
    let checkpoint = onlyGrew ? resume.checkpoint : FILE_START
    const lines = linesOf(chunksOf(disk, file, checkpoint.offset), checkpoint.offset)
    if (this.agent.repeatsMessages) {
      const gained = [...lines]
      this.readMessages(gained)
      checkpoint = { ...checkpoint, offset: gained.findLast(({ complete }) => complete)?.end ?? checkpoint.offset }
    } else {
      if (!onlyGrew) this.parts.clear()
      for (const piece of this.piecesIn(lines, checkpoint)) {
        checkpoint = piece.checkpoint
        this.parts.set(checkpoint.index, { responses: piece.responses, states: piece.facts.cost_states ?? [] })
        this.note(piece)
      }
    }
    if (!isCompressed(file)) this.resume = { checkpoint, fingerprint: fingerprintOf(disk, file, checkpoint.offset) }
  }

  private piecesIn(lines: Iterable<Line>, from: Checkpoint | undefined) {
    const { agent, origin } = this
    return piecesOf(lines, { agent, origin, keepMedia: () => undefined, from, pieceBytes: PIECE_BYTES })
  }

  private note({ facts }: Converted): void {
    this.began ??= facts.first_ts
    this.forkedFrom ??= facts.forked_from
    this.version++
  }
}
