import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed, isUnwritable, type Problem } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { inCorpus, materialize } from "../../trace/mod.ts"

/**
 * Runs `body` on the transcripts that the package ships, in a corpus of their own that is then deleted. Where that
 * cannot be written, it gives nothing.
 */
export const onSample = <A, E extends Problem, R>(body: Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    const { home, packageRoot } = yield* Machine
    const fs = yield* FileSystem
    const sourceRoot = (yield* Path).join(yield* packageRoot, "examples", "transcripts")
    const folder = yield* fs
      .makeDirectory(home, { recursive: true, mode: 0o700 })
      .pipe(
        Effect.zipRight(fs.makeTempDirectoryScoped({ directory: home, prefix: "sample-" })),
        Effect.mapError(ioFailed(`write under ${home}`)),
      )
    // The user's limits on what is kept are about their own transcripts.
    const defaults = Settings.of({ ...(yield* Settings), get: ({ fallback }) => Effect.succeed(fallback) })
    const read = Effect.provideService(materialize({ sourceRoot }), Settings, defaults)
    return yield* inCorpus(folder, "write")(Effect.zipRight(read, body))
  }).pipe(
    Effect.scoped,
    Effect.catchIf(isUnwritable, () => Effect.succeed(undefined)),
  )
