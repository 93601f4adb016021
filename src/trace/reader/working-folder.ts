import { type JsonObject, objectOf, parseJson, textOf } from "../../platform/mod.ts"
import type { Agent } from "../convert/agent.ts"
import type { FoundFile } from "../corpus/job.ts"
import { openingOf } from "./bytes.ts"
import type { Disk } from "./disk.ts"
import { threadLines } from "./threads.ts"

export const folderAround = ({ textAt }: Disk, { path }: FoundFile, agent: Agent): string | null =>
  agent.folderAround?.(path.replaceAll("\\", "/"), textAt) ?? null

const cwdIn = (record: JsonObject): string | null => textOf(record.cwd) ?? textOf(objectOf(record.payload).cwd)

export const workingFolderOf = (disk: Disk, file: FoundFile, agent: Agent): string | null => {
  const { folderIn = cwdIn, database } = agent
  const { path, thread } = file
  if (!thread) {
    const hasFolder = (record: JsonObject) => folderIn(record) !== null
    return folderAround(disk, file, agent) ?? folderIn(openingOf(disk, file, hasFolder).records.at(-1) ?? {})
  }
  return disk.databases.untilUndisturbed(() => {
    const [first] = threadLines(disk.databases, path, database, thread)
    return folderIn(objectOf(parseJson(first?.text ?? "")))
  })
}
