import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { StoreError } from "../store/mod.ts"
import type { Project } from "./resolution.ts"

/** How much of each thing a project holds, which only the systems know. The host provides it. */
export class ProjectCounts extends Context.Tag("orlop/ProjectCounts")<
  ProjectCounts,
  { readonly count: (project: Project) => Effect.Effect<Readonly<Record<string, number>>, StoreError> }
>() {}
