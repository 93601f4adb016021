// What the ref holds: numbered files of records, one JSON object a line. A sync adds a file, and changes none.
import * as Arr from "effect/Array"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { issueLine, nestsDeeperThan, plainIssues } from "../../contract/mod.ts"
import { SharedMemory } from "../../graph/mod.ts"
import { oneLine, parseJson, truncate } from "../../platform/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { MachineRecord, TotalsRecord } from "./facts.ts"
import type { File } from "./mirror.ts"

const FORMAT = 1

/** It tells Orlop's ref from any other, which Orlop must never write to. */
export const MARKER: File = {
  path: "ORLOP.md",
  text: "Orlop keeps a project's tasks and memory here. Use `orlop sync`; do not edit or merge this.\n",
}

const SCHEMAS = {
  event: SharedTasks.EventRecord,
  forgotten_task: SharedTasks.ForgottenTaskRecord,
  entity: SharedMemory.EntityRecord,
  claim: SharedMemory.ClaimRecord,
  forgotten_memory: SharedMemory.ForgottenMemoryRecord,
  machine: MachineRecord,
  task_cost: TotalsRecord,
  day_usage: TotalsRecord,
}
export type SyncRecord = (typeof SCHEMAS)[keyof typeof SCHEMAS]["Type"]

export const ofKind = <Kind extends SyncRecord["kind"]>(
  records: ReadonlyArray<SyncRecord>,
  ...kinds: ReadonlyArray<Kind>
) =>
  records.filter((record): record is SyncRecord & { readonly kind: Kind } => kinds.some((kind) => kind === record.kind))

export const LARGEST_FILE_BYTES = 32_000_000
const FILE_CHARACTERS = 4_000_000
const DEEPEST = 40

export const LAST_FILE = 99_999_999

/** A hundred to a folder, so that git sends only a few small trees with each new file. */
const pathOf = (number: number): string => `records/${String(number).padStart(8, "0").match(/../g)?.join("/")}.jsonl`

export const numberOf = (path: string): number | undefined =>
  /^records(?:\/\d\d){4}\.jsonl$/.test(path) ? Number(path.replace(/\D/g, "")) : undefined

/** Records as files, numbered on from `last`. */
export const filesOf = (records: ReadonlyArray<object>, last: number): ReadonlyArray<File> => {
  const texts: Array<string> = []
  for (const record of records) {
    const line = `${JSON.stringify({ v: FORMAT, ...record })}\n`
    const open = texts.at(-1)
    if (open === undefined || open.length + line.length > FILE_CHARACTERS) texts.push(line)
    else texts[texts.length - 1] = open + line
  }
  return texts.map((text, at) => ({ path: pathOf(last + at + 1), text }))
}

const schemaByKind = new Map<string, Schema.Schema.AnyNoContext>(Object.entries(SCHEMAS))

const NEWER = "it is from a newer Orlop; upgrade, and it will be read"

const recordIn = (value: unknown): Either.Either<SyncRecord, string> => {
  if (!Predicate.isRecord(value) || typeof value.v !== "number" || typeof value.kind !== "string")
    return Either.left("it is not a record")
  if (nestsDeeperThan(DEEPEST, value)) return Either.left(`it nests more than ${DEEPEST} levels deep`)
  const schema = schemaByKind.get(value.kind)
  if (!schema || value.v > FORMAT) return Either.left(NEWER)
  return Either.mapLeft(ParseResult.decodeUnknownEither(schema)(value), (issue) =>
    plainIssues(issue).slice(0, 3).map(issueLine).join("; "),
  )
}

const MOST_NAMED = 10

/** A file's records, and a line about each that cannot be read. */
export const recordsIn = ({ path, text }: File) => {
  const [unread, records] = Arr.separate(
    text
      .replace(/^\ufeff/, "")
      .split("\n")
      .flatMap((line, at) =>
        line.trim() === ""
          ? []
          : [
              Either.mapLeft(
                recordIn(parseJson(line)),
                (why) => `${path}, line ${at + 1}: ${truncate(oneLine(why), 200)}`,
              ),
            ],
      ),
  )
  const more = unread.length > MOST_NAMED ? [`${path}: ${unread.length - MOST_NAMED} more lines`] : []
  return { records, unread: [...unread.slice(0, MOST_NAMED), ...more] }
}
