import { isObject, jsonText, parseJson } from "../../platform/mod.ts"
import { loadAgents, NOT_READ } from "../agents/mod.ts"
import { type Agent, named } from "../convert/agent.ts"
import { linesOf } from "../convert/lines.ts"
import { blobPath } from "../convert/media.ts"
import { type Checkpoint, type ConvertedPiece, piecesOf } from "../convert/pieces.ts"
import {
  isCompressed,
  type Job,
  type JobResult,
  pieceId,
  type ReadFile,
  reasonOf,
  type Segment,
  type SourceFile,
  type StoredPiece,
  type Unreadable,
} from "../corpus/job.ts"
import { chunksOf, documentLines, documentText, fingerprintOf, wholeFile } from "./bytes.ts"
import { type Disk, type PieceRows, WriteFailure } from "./disk.ts"
import { threadLines } from "./threads.ts"
import { originOf } from "./working-folder.ts"

/** Source bytes whose rows are held in memory before they are written. */
const SEGMENT_BYTES = 16_000_000

const convertFile = (
  disk: Disk,
  file: SourceFile,
  agents: ReadonlyArray<Agent>,
  blobRoot: string | undefined,
  options: { readonly from?: Checkpoint; readonly pieceBytes?: number } = {},
): Iterable<ConvertedPiece> => {
  const agent = named(agents, file.agent)
  if (!agent) throw new Error(`there is no converter for ${file.agent}`)
  const offset = options.from?.offset ?? 0
  const lines = file.thread
    ? threadLines(disk.databases, file.path, agent.database, file.thread)
    : file.isDocument
      ? documentLines(disk, file)
      : linesOf(chunksOf(disk, file, offset), offset)
  const origin = originOf(disk, file, agent)
  return piecesOf(lines, { agent, origin, keepMedia: disk.mediaKeeper(blobRoot), ...options })
}

export const convertWhole = (
  disk: Disk,
  file: SourceFile,
  agents: ReadonlyArray<Agent>,
  blobRoot: string | undefined,
): ReadonlyArray<ConvertedPiece> => [
  ...convertFile(disk, file, agents, blobRoot, { pieceBytes: Number.POSITIVE_INFINITY }),
]

/** Gathers pieces into segments, and writes each when it is full. */
const segmentWriter = (disk: Disk, { id, corpusRoot }: Job) => {
  const written: Array<Segment> = []
  let held: Array<PieceRows> = []
  let heldBytes = 0
  let count = 0
  const name = () => `${id}-${written.length}`

  const flush = () => {
    if (held.length === 0) return
    const files = disk.writeSegment(corpusRoot, name(), held)
    written.push({ name: name(), ...files, pieces: held.length, source_bytes: heldBytes })
    ;[held, heldBytes] = [[], 0]
  }

  const add = (session: string, piece: ConvertedPiece): StoredPiece => {
    const { checkpoint, bytes, facts, responses } = piece
    const stored = { id: pieceId(id, count++), ordinal: checkpoint.index, segment: name(), bytes, facts, responses }
    held.push({ id: stored.id, session, rows: piece })
    heldBytes += bytes
    if (heldBytes >= SEGMENT_BYTES) flush()
    return piece.outline.length > 0 ? { ...stored, outline: jsonText(piece.outline) } : stored
  }

  return { add, flush, written }
}

const readFile = (
  disk: Disk,
  file: SourceFile,
  agents: ReadonlyArray<Agent>,
  corpusRoot: string,
  writer: ReturnType<typeof segmentWriter>,
): ReadFile => {
  const nothing = { file, pieces: [], blobs: [], resume: null, meta: null }
  if (file.role === "tool-output") {
    return {
      ...nothing,
      blobs: [{ ordinal: 0, path: blobPath(disk.keepBlob(corpusRoot, wholeFile(disk, file), "bin")) }],
    }
  }
  if (file.role === "subagent-meta") {
    const meta = parseJson(documentText(disk, file))
    return { ...nothing, meta: isObject(meta) ? jsonText(meta) : null }
  }

  const { resume } = file
  const mayResume = !isCompressed(file) && !file.thread
  const onlyGrew = resume && mayResume && fingerprintOf(disk, file, resume.checkpoint.offset) === resume.fingerprint
  const pieces: Array<StoredPiece> = []
  const blobs: Array<ReadFile["blobs"][number]> = []
  let last: Checkpoint | undefined
  for (const piece of convertFile(disk, file, agents, corpusRoot, { from: onlyGrew ? resume.checkpoint : undefined })) {
    if (piece.isOtherFormat) throw new Error(`it ${NOT_READ}`)
    last = piece.checkpoint
    if (piece.edges.length + piece.facts.bad_lines > 0) pieces.push(writer.add(file.session, piece))
    for (const media of piece.media) blobs.push({ ordinal: last.index, path: blobPath(media) })
  }
  if (!last || last.offset === 0 || !mayResume) return { ...nothing, pieces, blobs }
  return {
    ...nothing,
    pieces,
    blobs,
    resume: { checkpoint: last, fingerprint: fingerprintOf(disk, file, last.offset) },
  }
}

export const agentsOf = ({ files }: Job): Promise<ReadonlyArray<Agent>> => loadAgents(files.map(({ agent }) => agent))

/** Converts a job's files to Parquet. A file that cannot be read costs only itself. */
export const runJob = (disk: Disk, job: Job, agents: ReadonlyArray<Agent>): JobResult => {
  const started = performance.now()
  const writer = segmentWriter(disk, job)
  const files: Array<ReadFile> = []
  const unreadable: Array<Unreadable> = []
  for (const file of job.files) {
    try {
      files.push(disk.databases.untilUndisturbed(() => readFile(disk, file, agents, job.corpusRoot, writer)))
    } catch (error) {
      if (error instanceof WriteFailure) throw error
      unreadable.push({ path: file.path, reason: reasonOf(error) })
    }
  }
  writer.flush()
  return { id: job.id, segments: writer.written, files, unreadable, seconds: (performance.now() - started) / 1000 }
}
