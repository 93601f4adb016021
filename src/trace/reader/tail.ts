import type { Agent } from "../convert/agent.ts"
import { type Line, linesOf } from "../convert/lines.ts"
import { piecesOf } from "../convert/pieces.ts"
import { isCompressed, type SourceFile } from "../corpus/job.ts"
import type { Tail } from "../corpus/transcripts.ts"
import { chunksOf, documentLines } from "./bytes.ts"
import type { Disk } from "./disk.ts"
import { threadLines } from "./threads.ts"
import { originOf } from "./working-folder.ts"

function* lastLines(disk: Disk, file: SourceFile, agent: Agent, bytes: number): Generator<Line> {
  if (file.thread) return yield* threadLines(disk.databases, file.path, agent.database, file.thread)
  if (file.isDocument) return yield* documentLines(disk, file)
  const from = isCompressed(file) || agent.replaysEdits ? 0 : Math.max(0, file.size - bytes)
  // The first line was entered in its middle.
  for (const line of linesOf(chunksOf(disk, file, from), from)) if (from === 0 || line.start > from) yield line
}

export const tailOf = (disk: Disk, file: SourceFile, agent: Agent, bytes: number): Tail =>
  disk.databases.untilUndisturbed(() => {
    let turn: Tail["turn"]
    const converter: Agent["converter"] = (...given) => {
      const own = agent.converter(...given)
      return {
        finish: () => own.finish(),
        read: (record) => {
          turn = agent.running?.turnIn?.(record) ?? turn
          own.read(record)
        },
      }
    }
    const reading = { agent: { ...agent, converter }, origin: originOf(disk, file, agent), keepMedia: () => undefined }
    // With no `mayCutBefore`, all of it is one piece.
    const [piece] = piecesOf(lastLines(disk, file, agent, bytes), reading)
    const { steps = [], calls = [], results = [], responses = [] } = piece ?? {}
    return { steps, calls, results, responses, turn }
  })
