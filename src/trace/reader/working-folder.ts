import { type JsonObject, objectOf, parseJson, textOf } from "../../platform/mod.ts"
import type { Agent, Origin } from "../convert/agent.ts"
import type { FoundFile, SourceFile } from "../corpus/job.ts"
import { openingOf } from "./bytes.ts"
import type { Disk } from "./disk.ts"
import { threadLines } from "./threads.ts"

const folderAround = (disk: Disk, { path, thread, alsoAt }: FoundFile, agent: Agent): string | null => {
  const place = thread ? alsoAt : path
  return place === undefined ? null : (agent.folderAround?.(place.replaceAll("\\", "/"), disk) ?? null)
}

export const originOf = (disk: Disk, file: SourceFile, agent: Agent): Origin => ({
  ...file,
  path: file.path.replaceAll("\\", "/"),
  folder: folderAround(disk, file, agent),
  around: disk,
})

const cwdIn = (record: JsonObject): string | null => textOf(record.cwd) ?? textOf(objectOf(record.payload).cwd)

export const workingFolderOf = (disk: Disk, file: FoundFile, agent: Agent): string | null => {
  const { folderIn = cwdIn, database } = agent
  const { path, thread } = file
  const around = folderAround(disk, file, agent)
  if (around !== null) return around
  if (!thread) {
    const hasFolder = (record: JsonObject) => folderIn(record) !== null
    return folderIn(openingOf(disk, file, hasFolder).records.at(-1) ?? {})
  }
  return disk.databases.untilUndisturbed(() => {
    const [first] = threadLines(disk.databases, path, database, thread)
    return folderIn(objectOf(parseJson(first?.text ?? "")))
  })
}
