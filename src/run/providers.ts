import * as Effect from "effect/Effect"
import type { PluginApi } from "../engine/mod.ts"
import { askGit, commitOf, currentBranch } from "../platform/mod.ts"
import type { Served } from "./memory.ts"
import type { Item, Work } from "./queue.ts"

export type Sight = Required<Pick<PluginApi.Report, "entities" | "observations">>

export const merged = (sights: ReadonlyArray<Sight>): Sight => ({
  entities: sights.flatMap(({ entities }) => entities),
  observations: sights.flatMap(({ observations }) => observations),
})

const sightOf = (id: string, type: string, grade: "OBSERVED" | "DERIVED", values: PluginApi.Values): Sight => ({
  entities: [{ id, type }],
  observations: Object.entries(values).map(([property, value]) => ({ entity_id: id, property, value, grade })),
})

export const queueSight = (entity: string, items: ReadonlyArray<Item>): Sight =>
  sightOf(entity, "queue", "DERIVED", { backlog: items.length, next: items[0] ?? null })

export const repositorySights = (served: ReadonlyArray<Served>): Work<ReadonlyArray<Sight>> =>
  Effect.forEach(
    new Map(served.flatMap(({ project, root }) => (root === null ? [] : [[project, root]]))),
    ([project, root]) =>
      Effect.gen(function* () {
        // Without optional locks, so that looking never gets in the way of the user's own git.
        // Not inside submodules: a sandboxed agent can rewrite their settings, which name programs for git to run.
        const changes = yield* askGit(root, "--no-optional-locks", "status", "--porcelain", "--ignore-submodules=dirty")
        const worktrees = yield* askGit(root, "worktree", "list", "--porcelain")
        return sightOf(`workspace:repository:${project}`, "repository", "OBSERVED", {
          head: yield* commitOf(root, "HEAD"),
          branch: yield* currentBranch(root),
          dirty: changes === null ? null : changes !== "",
          worktrees: worktrees?.match(/^worktree /gm)?.length ?? null,
        })
      }),
  )
