// Reading one named view: which filters it takes, and how its claims are found.

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { MissingScope, UnknownView, UnsupportedFilter } from "../errors.ts"
import { type Claim, survivorOf } from "../rules/model.ts"
import { fullName, type View, views } from "../rules/views.ts"
import { entitiesByKey, findClaims, findEntities, type Moment, type Vantage, valuesOf } from "../storage/revisions.ts"
import { type Ask, recall, selectionOf, survivingScope, unranked } from "./recall.ts"
import { enclosingPaths, fitOf, type Scope, sameRepository, scopeKeys } from "./scope.ts"
import { topicsOf } from "./topics.ts"
import { type Route, walk } from "./walk.ts"

/** By its name, with or without its subgraph. */
export const findView = (subgraph: string | undefined, name: string): Either.Either<View, UnknownView> => {
  const wanted = (subgraph === undefined || name.includes(".") ? name : `${subgraph}.${name}`).toLowerCase()
  const all = Object.values(views)
  const view = all.find((each) => [fullName(each), each.name, each.include].includes(wanted))
  if (view && (subgraph?.toLowerCase() ?? view.subgraph) === view.subgraph) return Either.right(view)
  const did_you_mean = all.flatMap((each) =>
    nearMatches(name.replace(/.*\./, ""), [each.name, each.include]).length > 0 ? fullName(each) : [],
  )
  return Either.left(
    new UnknownView({
      message: `there is no view ${wanted}${didYouMean(did_you_mean)}`,
      hint: command`graph catalog --profile read`,
      detail: { did_you_mean },
    }),
  )
}

const SCOPE_ONLY = [
  "service",
  "path",
  "language",
  "framework",
  "audience",
  "anchor_entity_key",
  "include_unqualified_environment",
]
const PLACES = ["repo", "service", "path", "language", "framework", "audience", "environment"]

/** How a filter is given on a command line. */
export const filterFlag = (name: string): string =>
  SCOPE_ONLY.includes(name) ? `--scope ${name}:…` : `--${name.replaceAll("_", "-")}`

/** A view refuses a filter that it would ignore, and a read that names nothing to start from. */
export const checkFilters = (
  view: View,
  terms: Readonly<Record<string, string | undefined>>,
  flags: Readonly<Record<string, unknown>>,
): Either.Either<void, UnsupportedFilter | MissingScope> => {
  const given = Object.entries({ ...terms, ...flags }).flatMap(([name, value]) => (value === undefined ? [] : name))
  const expand = (names: ReadonlyArray<string>) => names.flatMap((name) => (name === "scope" ? PLACES : name))
  const hint = command`graph describe ${view.subgraph} --view ${view.name} --examples`
  const unsupported = given.filter((name) => !expand([...view.needs, ...view.accepts]).includes(name))
  if (unsupported.length > 0) {
    const message = `${fullName(view)} does not take ${unsupported.map(filterFlag).join(" or ")}`
    return Either.left(new UnsupportedFilter({ message, hint, detail: { unsupported } }))
  }
  if (view.needs.length === 0 || expand(view.needs).some((name) => given.includes(name))) return Either.void
  const missing = [`one of ${view.needs.map(filterFlag).join(", ")}`]
  return Either.left(new MissingScope({ message: `${fullName(view)} needs something to start from`, missing, hint }))
}

interface ViewAsk extends Omit<Ask, "views"> {
  readonly anchor: string | undefined
  readonly depth: number | undefined
  readonly direction: Route["direction"] | undefined
  /** With an environment, also keep claims that name none. */
  readonly withUnqualified: boolean
}

const WIDEST_WALK = 2000

/** The services and repositories that claims tie a path to. */
const holdersOf = (vantage: Vantage, path: string) =>
  Effect.map(findClaims(vantage, { paths: enclosingPaths(path) }, { order: "latest", limit: 200 }), (placed) =>
    valuesOf(placed)
      .filter((claim) => fitOf(claim, { path }).matches)
      .flatMap(({ object_key, code_scope }) => {
        const holder = object_key.startsWith("code:") ? object_key.split(":")[1] : undefined
        return [object_key, ...scopeKeys({ service: code_scope.service ?? holder, repo: code_scope.repo ?? holder })]
      }),
  )

/** The entities that a scope and an anchor name. */
const startsOf = Effect.fnUntraced(function* (vantage: Vantage, scope: Scope, anchor: string | undefined) {
  const { repo, path } = scope
  const repositories = repo === undefined ? [] : valuesOf(yield* findEntities(vantage, { type: "Repository" }))
  const keys = [
    ...(anchor === undefined ? [] : [anchor]),
    ...scopeKeys(scope),
    ...repositories.flatMap(({ key }) => (sameRepository(key, repo ?? "") ? key : [])),
    ...(path === undefined ? [] : yield* holdersOf(vantage, path)),
  ]
  const entities = yield* entitiesByKey(vantage, keys)
  return keys.map((key) => survivorOf(entities, key))
})

export const readView = Effect.fnUntraced(function* (moment: Moment, view: View, asked: ViewAsk) {
  const { anchor, depth = 2, direction = "both", withUnqualified } = asked
  const isWalk = view === views.infra_topology || view === views.owners || anchor !== undefined
  if (!isWalk) return yield* recall(moment, { ...asked, views: [view] })

  const scope = yield* survivingScope(moment, asked.scope)
  const environment = scope.environment?.toLowerCase()
  const inEnvironment = (claim: Claim) => {
    const named =
      claim.environment ?? (claim.predicate === "DEPLOYED_TO" ? claim.object_key.replace("environment:", "") : null)
    return (
      environment === undefined ||
      named === environment ||
      (named === null && (withUnqualified || view !== views.infra_topology))
    )
  }
  const ask = { ...asked, views: [view], scope: {}, accept: inEnvironment }
  const selection = { ...selectionOf(ask), pool: WIDEST_WALK }
  const from = yield* startsOf(moment, scope, anchor)
  const near = yield* walk(moment, { from, depth: view === views.infra_topology ? depth : 1, direction }, selection)
  const teams = view === views.owners ? near.map(({ value }) => value.object_key) : []
  const members = yield* findClaims(moment, { objects: teams, predicates: ["MEMBER_OF"] })
  const reached = [...near, ...members.filter(({ value }) => selection.accept(value))]
  if (ask.query !== undefined) return yield* recall(moment, { ...ask, filter: { ids: reached.map(({ id }) => id) } })
  const topics = yield* topicsOf(moment, unranked(valuesOf(reached)), { ...ask, keepOrder: true })
  return { topics, candidates: reached.length }
})
