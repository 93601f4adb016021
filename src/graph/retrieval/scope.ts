import * as Either from "effect/Either"
import { BadUsage, didYouMean, nearMatches } from "../../contract/mod.ts"
import { fitsGlob, grouped, unique } from "../../platform/mod.ts"
import { normaliseRemote } from "../../project/mod.ts"
import { bodyOf } from "../rules/keys.ts"
import { type Claim, cleanPath, pathOf } from "../rules/model.ts"
import { typeOf } from "../rules/ontology.ts"
import { alternativesOf } from "../rules/scope-paths.ts"

const DIMENSIONS = ["repo", "service", "path", "language", "framework", "audience", "environment"] as const
type Dimension = (typeof DIMENSIONS)[number]

/** Where a question is asked, or where a fact applies. */
export type Scope = { readonly [Name in Dimension]?: string }

const SPELLINGS: ReadonlyMap<string, string> = new Map([
  ["file_path", "path"],
  ["file", "path"],
  ["repository", "repo"],
  ["env", "environment"],
])

const LONGEST_SCOPE = 2000

/** Reads `key:value` terms, several to an argument if commas part them. */
export const parseTerms = <Extra extends string = never>(
  given: ReadonlyArray<string>,
  extras: ReadonlyArray<Extra> = [],
): Either.Either<Scope & { readonly [Name in Extra]?: string }, BadUsage> =>
  Either.gen(function* () {
    const known: ReadonlyArray<Dimension | Extra> = [...DIMENSIONS, ...extras]
    const terms: { [Name in Dimension | Extra]?: string } = {}
    const mistake = (why: string) => Either.left(new BadUsage({ message: `--scope ${why}` }))
    if (given.some(({ length }) => length > LONGEST_SCOPE)) {
      return yield* mistake(`must be at most ${grouped(LONGEST_SCOPE)} characters`)
    }
    for (const term of given.flatMap((each) => each.split(/,\s*(?=[\w-]+ *[:=]|$)/)).filter((each) => each.trim())) {
      const [, spelled, written] = /^\s*([\w-]+) *[:=]\s*(\S.*?)\s*$/s.exec(term) ?? []
      if (!spelled || !written) return yield* mistake(`takes key:value, such as service:billing, not "${term}"`)
      const typed = spelled.toLowerCase().replaceAll("-", "_")
      const name = known.find((each) => each === (SPELLINGS.get(typed) ?? typed))
      if (!name) {
        return yield* mistake(
          `has no key ${spelled}${didYouMean(nearMatches(typed, known, 1)) || `; use ${known.join(", ")}`}`,
        )
      }
      const value = name === "repo" && /:\/\/|@.+:/.test(written) ? (normaliseRemote(written) ?? written) : written
      if ((terms[name] ?? value) !== value) return yield* mistake(`gives ${name} twice, with different values`)
      terms[name] = value
    }
    return terms
  })

/** The `key:value` terms that narrow where something applies. Its audience does not. */
export const termsOfScope = (scope: Scope): ReadonlyArray<string> =>
  Object.entries(scope).flatMap(([name, value]) => (name === "audience" ? [] : `${name}:${value}`))

const unprefixed = (prefix: string, value: string): string => (value.startsWith(`${prefix}:`) ? bodyOf(value) : value)

/** A slug that keeps the letters of every script, so that `支付-api` and `订单-api` stay two services. */
export const serviceKey = (service: string): string => {
  const name = unprefixed("service", service)
  const words = name
    .normalize("NFC")
    .toLowerCase()
    .match(/[a-z0-9\u00c0-\uffff]+/g)
  return `service:${words?.join("-") ?? name}`
}

export const repoKey = (repo: string): string => `repo:${unprefixed("repo", repo).toLowerCase()}`

/** The keys that a scope's service and repository may be stored under. */
export const scopeKeys = ({ service, repo }: Scope): ReadonlyArray<string> =>
  unique([
    ...(service === undefined ? [] : [`service:${unprefixed("service", service)}`, serviceKey(service)]),
    ...(repo === undefined ? [] : [`repo:${unprefixed("repo", repo)}`, repoKey(repo)]),
  ])

/** What to look a path up by: itself, every folder above it, and the entry that patterns share. */
export const enclosingPaths = (path: string): ReadonlyArray<string> => [
  ...cleanPath(path)
    .split("/")
    .map((_, at, parts) => parts.slice(0, at + 1).join("/")),
  "*",
]

/** Where a claim applies: what it says itself, and what its ends are. */
export const scopeOf = (claim: Claim): Scope => {
  const { file_path: _, audience, ...stated } = claim.code_scope
  const scope: { [Name in Dimension]?: string } = {}
  for (const key of claim.properties.project_wide ? [] : [claim.object_key, claim.subject_key]) {
    const type = typeOf(key)
    if (type === "Service") scope.service = bodyOf(key)
    else if (type === "Repository") scope.repo = bodyOf(key)
    else if (type === "Environment") scope.environment = bodyOf(key)
  }
  const [path, environment] = [pathOf(claim), claim.environment]
  // What the ends say comes last: it follows a merge.
  return {
    ...stated,
    ...scope,
    ...(audience && { audience }),
    ...(path && { path }),
    ...(environment && { environment }),
  }
}

const within = (inner: string, outer: string): boolean => outer === "" || `${inner}/`.startsWith(`${outer}/`)

/** `shop` is `github.com/acme/shop`. */
export const sameRepository = (one: string, other: string): boolean => {
  const [a, b] = [`/${bodyOf(repoKey(one))}`, `/${bodyOf(repoKey(other))}`]
  return a.endsWith(b) || b.endsWith(a)
}

const agree = (dimension: Dimension, asked: string, own: string): boolean => {
  if (dimension === "path") {
    const path = cleanPath(asked)
    return alternativesOf(own).some((each) =>
      each.includes("*") ? fitsGlob(path, each) : within(path, each) || within(each, path),
    )
  }
  if (dimension === "service") return serviceKey(asked) === serviceKey(own)
  return dimension === "repo" ? sameRepository(asked, own) : asked.toLowerCase() === own.toLowerCase()
}

interface Fit {
  /** The claim belongs somewhere else. */
  readonly contradicts: boolean
  /** The claim names a part of the scope. */
  readonly matches: boolean
  /** The mean over the claim's dimensions: 1 where it matches, 0.5 where nothing was asked. */
  readonly overlap: number
}

export const fitOf = (claim: Claim, asked: Scope): Fit => {
  const own = scopeOf(claim)
  const marks = DIMENSIONS.flatMap((dimension) => {
    const [wanted, value] = [asked[dimension], own[dimension]]
    if (value === undefined) return []
    if (wanted === undefined) return [0.5]
    // A link between two services belongs to both.
    const isOtherEnd = dimension === "service" && scopeKeys({ service: wanted }).includes(claim.object_key)
    return [isOtherEnd || agree(dimension, wanted, value) ? 1 : 0]
  })
  return {
    contradicts: marks.includes(0),
    matches: marks.includes(1),
    overlap: marks.length === 0 ? 0.5 : marks.reduce((sum: number, mark) => sum + mark, 0) / marks.length,
  }
}
