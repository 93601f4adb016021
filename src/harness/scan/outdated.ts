import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Snapshot, SnapshotOperations, WriteOperations } from "../../graph/mod.ts"
import { exists } from "../../platform/mod.ts"
import type { Repository } from "../../project/mod.ts"

export const SCANNER = { surface: "setup" }

/**
 * The live claims that an earlier scan made and this one does not. A file that is there but is not among those read
 * `whole` proves nothing, and a claim that has other evidence too is left alone.
 */
export const outdatedClaims = ({ root, name, remote }: Repository, whole: ReadonlyArray<string>, batch: unknown) =>
  Effect.gen(function* () {
    const { join } = yield* Path
    const exported = yield* Effect.catchTag(SnapshotOperations.exportGraph.serve({}), "file_exists", Effect.die)
    const { claims } = yield* Effect.orDie(Schema.decodeUnknown(Snapshot)(exported.snapshot))
    const prefix = `${remote ?? name}:`
    const isSettledBy = ({ source_ref }: { readonly source_ref: string }) => {
      const file = source_ref.slice(prefix.length)
      if (!source_ref.startsWith(prefix)) return Effect.succeed(false)
      return whole.includes(file) ? Effect.succeed(true) : Effect.negate(exists(join(root, file)))
    }
    const scanned = yield* Effect.filter(
      claims.filter(
        ({ created_by, invalid_at, evidence }) =>
          created_by?.surface === SCANNER.surface && !invalid_at && evidence?.length,
      ),
      ({ evidence = [] }) => Effect.every(evidence, isSettledBy),
    )
    if (scanned.length === 0) return []
    const { diff } = yield* WriteOperations.mutate.serve({ batch, dry_run: true })
    // A claim that was ended and made again has a suffix to its key.
    const stem = (key = "") => key.replace(/~[^:]*$/, "")
    const current = new Set(diff.claim_keys.map(stem))
    return scanned.filter(({ claim_key }) => !current.has(stem(claim_key)))
  })
