import { readFileSync } from "node:fs"
import { untilUndisturbed, withDatabaseFiles } from "../../hosts/node/trace/database-file.ts"
import { type JsonObject, objectOf, parseJson, textOf } from "../../platform/mod.ts"
import type { Agent } from "../convert/agent.ts"
import type { FoundFile } from "../corpus/job.ts"
import { openingOf } from "./bytes.ts"
import { threadLines } from "./threads.ts"

const textAt = (path: string): string | null => {
  try {
    return new TextDecoder().decode(readFileSync(path))
  } catch {
    return null
  }
}

export const folderAround = ({ path }: FoundFile, agent: Agent): string | null =>
  agent.folderAround?.(path.replaceAll("\\", "/"), textAt) ?? null

const cwdIn = (record: JsonObject): string | null => textOf(record.cwd) ?? textOf(objectOf(record.payload).cwd)

export const workingFolderOf = (file: FoundFile, agent: Agent): string | null => {
  const { folderIn = cwdIn, database } = agent
  const { path, thread } = file
  if (!thread) {
    return (
      folderAround(file, agent) ?? folderIn(openingOf(file, (record) => folderIn(record) !== null).records.at(-1) ?? {})
    )
  }
  return withDatabaseFiles((files) =>
    untilUndisturbed(() => {
      const [first] = threadLines(files, path, database, thread)
      return folderIn(objectOf(parseJson(first?.text ?? "")))
    }),
  )
}
