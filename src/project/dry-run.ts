import type { SqlError } from "@effect/sql/SqlError"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Problem } from "../contract/mod.ts"
import { Projects } from "./projects.ts"
import type { Project } from "./resolution.ts"

const ROLL_BACK = "roll back" as const

/** As `Projects.write`. A dry run does all the same work and then rolls it back, so its preview cannot differ. */
export const writeOrPreview = <A, E extends Problem | SqlError, R>(
  dryRun: boolean,
  body: (project: Project) => Effect.Effect<A, E, R>,
) =>
  Effect.gen(function* () {
    const projects = yield* Projects
    if (!dryRun) return yield* projects.write(body)
    const preview = yield* Deferred.make<A>()
    const undone = (project: Project) =>
      Effect.flatMap(body(project), (result) =>
        Effect.zipRight(Deferred.succeed(preview, result), Effect.fail(ROLL_BACK)),
      )
    return yield* Effect.catchAll(projects.write(undone), (error) =>
      typeof error === "string" ? Deferred.await(preview) : Effect.fail(error),
    )
  })
