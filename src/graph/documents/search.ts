// The local step of `search` and `resolve`. Nothing that it reads is stored, or sent to a server.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { isInFolder, isUnder, Machine } from "../../platform/mod.ts"
import { Caller, callerRepository, findProject, linkedProjects, Projects, type Repository } from "../../project/mod.ts"
import { type Scope, sameRepository } from "../retrieval/scope.ts"
import { cleanPath } from "../rules/model.ts"
import { relativeTo } from "../rules/scope-paths.ts"
import { DocumentFiles } from "./files.ts"
import { hitsOf } from "./hits.ts"
import { folderRuledBy, KINDS, type Kind } from "./kinds.ts"
import { rankSections } from "./ranking.ts"

const KINDS_IN: Readonly<Record<string, ReadonlyArray<Kind>>> = {
  coding_preferences: ["instructions"],
  decisions: ["decision"],
  docs: KINDS,
}

/** The kinds of document that `--include` asks for. */
export const kindsIn = (families: ReadonlyArray<string>): ReadonlyArray<Kind> =>
  KINDS.filter(
    (kind) =>
      families.length === 0 ||
      Object.entries(KINDS_IN).some(([family, kinds]) => families.includes(family) && kinds.includes(kind)),
  )

/** Whether the caller named a project that this repository is no part of. A fresh clone takes `ORLOP_PROJECT` as its own. */
const asksOfAnotherProject = Effect.fnUntraced(function* (repository: Repository | undefined) {
  const { project: asked } = yield* Caller
  if (!asked) return false
  if (!repository) return true
  const registry = yield* (yield* Projects).registry
  const own = (["default", "source"] as const).flatMap((kind) => linkedProjects(registry, kind, repository))
  return own.length === 0 ? asked.source !== "ORLOP_PROJECT" : Either.isLeft(findProject(own, asked.ref))
})

interface Ask {
  readonly text: string
  readonly kinds: ReadonlyArray<Kind>
  readonly scope: Scope
  readonly limit: number
}

/** Each section that answers, whole and in brief. Nothing if the question is not about the caller's folder. */
export const searchDocuments = Effect.fnUntraced(function* ({ text, kinds, scope, limit }: Ask) {
  const [{ cwd, userHome }, repository] = [yield* Machine, yield* callerRepository]
  const isElsewhere = repository
    ? scope.repo !== undefined &&
      ![repository.remote, repository.name].some((name) => name && sameRepository(scope.repo ?? "", name))
    : scope.repo !== undefined || isInFolder(userHome, cwd)
  if (kinds.length === 0 || isElsewhere || (yield* asksOfAnotherProject(repository))) return undefined

  const root = repository?.root ?? cwd
  const { files, warnings } = yield* (yield* DocumentFiles).read(root, kinds)
  if (files.length + warnings.length === 0) return undefined
  const place = cleanPath(scope.path ?? relativeTo(root, cwd))
  // A pattern is somewhere under the folders that it begins with.
  const asked = scope.path === undefined ? "" : place.replace(/\/?[^/]*[*{].*/, "")
  const applies = (folder: string) => asked === "" || folder === "" || isUnder(asked, folder) || isUnder(folder, asked)
  const inScope = files.filter(({ kind, path }) => kind !== "instructions" || applies(folderRuledBy(path)))
  return { hits: yield* Effect.forEach(yield* rankSections(inScope, text, { place, limit }), hitsOf), warnings }
})
