// A cache of what was worked out from sessions, kept until they change.
// Losing a finding only costs time, so erasing drops them all.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isUnwritable, StoreBusy, type StoreError } from "../../contract/mod.ts"
import { version } from "../../platform/mod.ts"
import { findAll, insertAll, jsonList, LockPatience, query, replacing, Text } from "../../store/mod.ts"
import { type Corpus, readCatalog, writeCatalog } from "../corpus/corpus.ts"

export interface Subject {
  readonly name: string
  readonly sessions: ReadonlyArray<{ readonly id: string }>
  /** Whatever else the finding depends on. */
  readonly given?: string
}

/** Each changes when its session grows, moves, is analysed or loses a part. */
const stampsOf = (subjects: ReadonlyArray<Subject>) =>
  query(
    (sql) => findAll({ id: Text, stamp: Text })`
      select id, json_array(length(coalesce(git_dir, presumed_root)),
        (select max(pieces.id) || ' ' || sum(bytes) from sources join pieces on source_id = sources.id where session_id = sessions.id),
        (select sum(length(found)) from labels where session_id = sessions.id)) as stamp
      from sessions where id in ${jsonList(
        sql,
        subjects.flatMap(({ sessions }) => sessions.map(({ id }) => id)),
      )}`,
  ).pipe(
    Effect.map((rows) => {
      const stamps = new Map(rows.map(({ id, stamp }) => [id, stamp]))
      const stampOf = ({ sessions, given }: Subject) =>
        [version, given, ...sessions.map(({ id }) => stamps.get(id))].join()
      return new Map(subjects.map((subject) => [subject.name, stampOf(subject)]))
    }),
  )

const PATIENCE_MS = 500

interface Finding<S extends Subject, A, I, E, R> {
  readonly schema: Schema.Schema<A, I>
  readonly subjects: ReadonlyArray<S>
  /** Gives one for each, in their order. */
  readonly find: (subjects: ReadonlyArray<S>) => Effect.Effect<ReadonlyArray<A>, E, R>
  /** Whether one that was kept still holds, though its sessions are as they were. Default: it does. */
  readonly holds?: (finding: A, subject: S) => boolean
}

/** A finding for each subject, in their order. With nothing new it writes nothing. */
export const keptFindings = Effect.fnUntraced(function* <S extends Subject, A, I, E, R>({
  schema,
  subjects,
  find,
  holds = () => true,
}: Finding<S, A, I, E, R>): Effect.fn.Return<ReadonlyArray<A>, E | StoreError, R | Corpus> {
  const stored = Schema.parseJson(schema)
  const names = subjects.map(({ name }) => name)
  const [stamps, rows] = yield* readCatalog((sql) =>
    Effect.all([
      stampsOf(subjects),
      findAll({ name: Text, stamp: Text, finding: Text })`select * from findings where name in ${jsonList(sql, names)}`,
    ]),
  )
  const known = new Map<string, A>(
    rows
      .filter(({ name, stamp }) => stamps.get(name) === stamp)
      .flatMap(({ name, finding }) =>
        Option.toArray(Schema.decodeOption(stored)(finding)).map((each) => [name, each] as const),
      ),
  )
  const stale = subjects.filter((subject) => {
    const finding = known.get(subject.name)
    return finding === undefined || !holds(finding, subject)
  })
  if (stale.length > 0) {
    const found = yield* find(stale)
    const fresh = stale.flatMap(({ name }, at) => found.slice(at, at + 1).map((finding) => ({ name, finding })))
    for (const { name, finding } of fresh) known.set(name, finding)
    // A session may have been erased meanwhile, and must not come back by way of its finding.
    const keep = Effect.flatMap(stampsOf(stale), (now) =>
      insertAll(
        "findings",
        fresh
          .filter(({ name }) => now.get(name) === stamps.get(name))
          .map(({ name, finding }) => ({
            name,
            stamp: now.get(name) ?? "",
            finding: Schema.encodeSync(stored)(finding),
          })),
        replacing("name", ["stamp", "finding"]),
      ),
    )
    yield* writeCatalog(keep).pipe(
      Effect.provideService(LockPatience, PATIENCE_MS),
      Effect.catchIf(
        (error) => error._tag === StoreBusy.code || isUnwritable(error),
        () => Effect.void,
      ),
    )
  }
  return Arr.filterMap(subjects, ({ name }) => Option.fromNullable(known.get(name)))
})
