// The one way in which anything is erased from the store, and so from every other place under the home that has it.

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Fault } from "../contract/mod.ts"
import { Strings } from "../platform/mod.ts"
import { blankReceipts, isOnServer, isSandboxed, type Query, Store } from "../store/mod.ts"
import { clearEngineRecords, clearLedger, withoutQuotations } from "./quotations.ts"
import { loadRegistry } from "./registry.ts"
import { foldName, type Project } from "./resolution.ts"
import { startSharingAfresh } from "./sharing.ts"

export const ErasedTexts = Schema.Struct({ projects: Strings, texts: Strings })
export type ErasedTexts = typeof ErasedTexts.Type

/** What a home holds besides its store. A host that has no home provides none. */
export class Leftovers extends Context.Tag("orlop/Leftovers")<
  Leftovers,
  {
    /** Runs a change in each copy of the store that a restore set aside, and keeps it where it gives anything. */
    readonly inCopies: <A, R>(change: Query<ReadonlyArray<A>, never, R>) => Effect.Effect<ReadonlyArray<A>, Fault, R>
    /** Takes erased texts out of logs, briefings and notes. */
    readonly clearFiles: (texts: ReadonlyArray<string>, projects: ReadonlyArray<string>) => Effect.Effect<void, Fault>
  }
>() {}

/** What one project holds of the thing to erase. */
interface Doomed<A, R> {
  /** As they may have been quoted elsewhere. */
  readonly texts: ReadonlyArray<string>
  readonly erase: Query<A, never, R>
}

interface Erasure<A, R> {
  readonly projects: ReadonlyArray<Project>
  /** Nothing, if the project does not hold it. It is asked of every copy of the store too. */
  readonly find: (project: Project) => Query<Doomed<A, R> | undefined, never, R>
  /** The ledger is where the texts came from, and is to stay whole. */
  readonly sparesLedger?: boolean
}

/** Gives what `erase` gave wherever something was found. The store itself comes last, so a killed run can be run again. */
export const eraseForGood = Effect.fnUntraced(function* <A, R>({
  projects,
  find,
  sparesLedger = false,
}: Erasure<A, R>) {
  const store = yield* Store
  const leftovers = Option.getOrUndefined(yield* Effect.serviceOption(Leftovers))
  // In a copy from before another home's backup was restored, the same project has another id.
  const isMeant = ({ id, name }: Project) =>
    projects.some((project) => project.id === id || foldName(project.name) === foldName(name))
  const findAll = Effect.gen(function* () {
    const found: Array<Doomed<A, R> & { readonly project: string }> = []
    for (const project of (yield* loadRegistry).projects.filter(isMeant)) {
      const doomed = yield* find(project)
      if (doomed) found.push({ ...doomed, project: project.id })
    }
    return found
  })
  const eraseAll = Effect.gen(function* () {
    const erased: Array<{ readonly result: A; readonly texts: ReadonlyArray<string> }> = []
    for (const { project, texts, erase } of yield* findAll) {
      erased.push({ result: yield* erase, texts })
      yield* startSharingAfresh(project)
      if (!sparesLedger) yield* clearLedger(project, withoutQuotations(texts))
    }
    if (erased.length === 0) return erased
    yield* clearEngineRecords(withoutQuotations(erased.flatMap(({ texts }) => texts)))
    yield* blankReceipts
    return erased
  })

  const ids = projects.map(({ id }) => id)
  const inCopies = leftovers ? yield* leftovers.inCopies(eraseAll) : []
  if (leftovers) {
    const texts = [...inCopies, ...(yield* store.read(findAll))].flatMap(({ texts }) => texts)
    yield* leftovers.clearFiles(texts, ids)
  }
  const here = yield* store.write(eraseAll)
  yield* store.scrub
  return {
    here: here.map(({ result }) => result),
    inCopies: inCopies.map(({ result }) => result),
    erased_texts: { projects: ids, texts: here.flatMap(({ texts }) => texts) },
  }
})

/** What no forget can reach, for its answer to say. */
export const OUT_OF_REACH =
  "It stays in your exports and backups, on other machines unless `orlop sync` reaches them, and in sessions that saw it, until `orlop trace forget`."

// A server erases from its own home. Its client has logs and trust records too, and must be told what to look for.
export const erasedTextsField = { erased_texts: Schema.optional(ErasedTexts) }

/** The local step of an operation that erases. */
export const clearingOwnHome = Effect.fnUntraced(function* <
  Args,
  Output extends { readonly erased_texts?: ErasedTexts | undefined },
  E,
>(args: Args, send: (input: Args & { readonly with_texts?: boolean }) => Effect.Effect<Output, E>) {
  const leftovers = Option.getOrUndefined(yield* Effect.serviceOption(Leftovers))
  const isClient = (yield* isOnServer) && !(yield* isSandboxed)
  const { erased_texts, ...answer } = yield* send({ ...args, ...(leftovers && isClient && { with_texts: true }) })
  if (leftovers && erased_texts) yield* leftovers.clearFiles(erased_texts.texts, erased_texts.projects)
  return answer
})

/** What every operation that erases has in common, given its arguments. */
export const erasing = <Fields extends Schema.Struct.Fields>(fields: Fields) =>
  ({
    effect: "destroys",
    access: { reach: "project" },
    unredacted: { erased_texts: "a client finds its own copies by their exact text" },
    // Only a client's local step gives `with_texts`, and it shows them to nobody.
    input: Schema.Struct({ ...fields, with_texts: Schema.optional(Schema.Boolean) }),
    local: { args: Schema.Struct(fields), run: clearingOwnHome },
  }) as const
