// Which documents a question is about, and what they answer. Nothing here is stored, or sent to a server.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { isInFolder, isUnder, Machine } from "../../platform/mod.ts"
import { Caller, callerRepository, findProject, linkedProjects, Projects, type Repository } from "../../project/mod.ts"
import { type Scope, sameRepository } from "../retrieval/scope.ts"
import { cleanPath } from "../rules/model.ts"
import { relativeTo } from "../rules/scope-paths.ts"
import type { DocumentFile } from "./files.ts"
import { hitsOf } from "./hits.ts"
import { folderRuledBy, KINDS, type Kind } from "./kinds.ts"
import { rankSections } from "./ranking.ts"
import { plainText } from "./sections.ts"

const FAMILIES_OF = { instructions: ["docs", "coding_preferences"], decision: ["docs", "decisions"], doc: ["docs"] }

/** The kinds of document that `--include` asks for. */
export const kindsIn = (families: ReadonlyArray<string>): ReadonlyArray<Kind> =>
  KINDS.filter((kind) => families.length === 0 || FAMILIES_OF[kind].some((family) => families.includes(family)))

/** Whether the caller named a project that this repository is no part of. A fresh clone takes `ORLOP_PROJECT` as its own. */
const asksOfAnotherProject = Effect.fnUntraced(function* (repository: Repository | undefined) {
  const { project: asked } = yield* Caller
  if (!asked) return false
  if (!repository) return true
  const registry = yield* (yield* Projects).registry
  const own = (["default", "source"] as const).flatMap((kind) => linkedProjects(registry, kind, repository))
  return own.length === 0 ? asked.source !== "ORLOP_PROJECT" : Either.isLeft(findProject(own, asked.ref))
})

/** The top of the caller's worktree, unless the question is about somewhere else. A home folder is no project's. */
export const folderAskedOf = Effect.fnUntraced(function* ({ repo }: Scope) {
  const [{ cwd, userHome }, repository] = [yield* Machine, yield* callerRepository]
  if (repo !== undefined && !(repository && sameRepository(repo, repository.remote ?? repository.name)))
    return undefined
  if (yield* asksOfAnotherProject(repository)) return undefined
  return repository?.root ?? (isInFolder(userHome, cwd) ? undefined : cwd)
})

interface Ask {
  readonly text: string
  readonly root: string
  readonly scope: Scope
  readonly limit: number
}

/** Each section that answers, whole and in brief. A path's scope leaves out the instructions of other folders. */
export const searchDocuments = Effect.fnUntraced(function* (
  files: ReadonlyArray<DocumentFile>,
  { text, root, scope, limit }: Ask,
) {
  const place = cleanPath(scope.path ?? relativeTo(root, (yield* Machine).cwd))
  // A pattern is somewhere under the folders that it begins with.
  const asked = scope.path === undefined ? "" : place.replace(/\/?[^/]*[*{].*/, "")
  const applies = (folder: string) => asked === "" || folder === "" || isUnder(asked, folder) || isUnder(folder, asked)
  // A copy, as CLAUDE.md often is of AGENTS.md, would make each of its words seem commoner.
  const seen = new Set<string>()
  const isFirst = (text: string) => !seen.has(text) && Boolean(seen.add(text))
  const inScope = files.filter(
    (file) => file.kind !== "instructions" || (applies(folderRuledBy(file.path)) && isFirst(plainText(file.text))),
  )
  return yield* Effect.forEach(yield* rankSections(inScope, text, { place, limit }), hitsOf)
})
