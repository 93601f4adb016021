// Lists and reads the threads in an agent's database, by the queries that the agent declares.

import { NOT_READ } from "../agents/mod.ts"
import type { DatabaseFormat, DatabaseSchema, Select, Thread } from "../convert/agent.ts"
import type { Line } from "../convert/lines.ts"
import type { ListedThread, ThreadPlace } from "../corpus/job.ts"
import type { Databases } from "./disk.ts"

/**
 * Measuring a thread loads its rows, so one with the same outline as before is not measured again. Rows change in
 * place only while their thread is worked on, so the latest few always are.
 */
const ALWAYS_MEASURED = 50

export const schemasIn = (select: Select, { schemas }: DatabaseFormat): ReadonlyArray<DatabaseSchema> => {
  const tables = [...select("select name from sqlite_schema where type = 'table'")].map(({ name }) => name)
  const held = schemas.filter((schema) => schema.tables.every((table) => tables.includes(table)))
  // An agent makes the file a moment before its tables.
  if (held.length === 0 && tables.length > 0) throw new Error(`it ${NOT_READ}`)
  return held
}

function* measured(
  select: Select,
  format: DatabaseFormat,
  before: ReadonlyArray<ListedThread>,
): Generator<ListedThread> {
  const threads = new Map<string, Thread & { readonly schema: DatabaseSchema }>()
  for (const schema of schemasIn(select, format)) {
    for (const thread of schema.threads(select))
      if (!threads.has(thread.id)) threads.set(thread.id, { ...thread, schema })
  }
  const known = new Map(before.map((thread) => [thread.id, thread]))
  const latestFirst = [...threads.values()].sort((a, b) => b.recency - a.recency)
  for (const [rank, { id, parent, outline, schema }] of latestFirst.entries()) {
    const last = known.get(id)
    const { size, mtime } = last?.outline === outline && rank >= ALWAYS_MEASURED ? last : schema.measure(select, id)
    yield { id, schema: format.schemas.indexOf(schema), parent, outline, size, mtime }
  }
}

export const listThreads = (
  files: Databases,
  path: string,
  format: DatabaseFormat,
  before: ReadonlyArray<ListedThread>,
): ReadonlyArray<ListedThread> => {
  try {
    return files.untilUndisturbed(() => [...files.read(path, (select) => measured(select, format, before))])
  } catch (error) {
    const lack = error instanceof Error && /^no such column: \S+/.exec(error.message)?.[0]
    throw lack ? new Error(`its tables are of a version that Orlop does not read (${lack})`) : error
  }
}

export function* threadLines(
  files: Databases,
  path: string,
  format: DatabaseFormat | undefined,
  { id, schema }: ThreadPlace,
): Generator<Line> {
  let end = 0
  for (const text of files.read(path, (select) => format?.schemas[schema]?.lines(select, id) ?? [])) {
    const start = end
    end += text.length
    yield { text, start, end, complete: true }
  }
}
