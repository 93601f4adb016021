import * as Either from "effect/Either"
import satisfies from "semver/functions/satisfies.js"
import validVersion from "semver/functions/valid.js"
import { groupBy } from "../../platform/mod.ts"
import { InvalidManifest } from "../errors.ts"
import { decodeJson } from "../rules/decoding.ts"
import { RiskClass, reasons } from "../rules/fields.ts"
import { ENGINE_API, type Manifest, ManifestFile, mutates } from "./manifest.ts"

const MOST_FAULTS = 20
/** A longer manifest could hold a million faults of shape, and finding them all would take minutes. */
const LONGEST_FULLY_REPORTED = 20_000
const MUTATING_ROLES = ["providers", "controllers", "executors", "oracles"] as const

const repeats = (what: string, ids: ReadonlyArray<string>): ReadonlyArray<string> =>
  [...groupBy(ids, String)].flatMap(([id, { length }]) => reasons(length > 1 && `${what} ${id} is listed twice`))

const undeclared = (owner: string, used: ReadonlyArray<string>, known: ReadonlyArray<string>): ReadonlyArray<string> =>
  used.filter((id) => !known.includes(id)).map((id) => `${owner} names ${id}, which is not declared`)

const idsOf = (items: ReadonlyArray<{ readonly id: string }>): ReadonlyArray<string> => items.map(({ id }) => id)

/** What is wrong with a manifest beyond its shape. */
const inconsistencies = (manifest: Manifest): ReadonlyArray<string> => {
  const { id, declarations, capabilities, preferences, goal_templates, routines, strategies } = manifest
  const families = capabilities.map(({ family }) => family)
  const rank = (risk: RiskClass) => RiskClass.literals.indexOf(risk)
  return [
    ...reasons(
      validVersion(manifest.version) === null && "version must look like 1.2.3",
      !satisfies(ENGINE_API, manifest.engine_api) &&
        `engine_api ${manifest.engine_api} does not take in this engine's ${ENGINE_API}`,
      /^[\\/]|^\w:|(^|[\\/])\.\.([\\/]|$)/.test(manifest.entry) && "entry must be a file inside the plugin's folder",
      goal_templates.length > 0 && declarations.goal_compilers.length === 0 && "goal_templates need a goal compiler",
      routines.length > 0 && declarations.routine_compilers.length === 0 && "routines need a routine compiler",
    ),
    ...repeats("family", families),
    ...Object.entries(declarations).flatMap(([kind, ids]) => repeats(kind, ids)),
    ...Object.entries({ capabilities, preferences, goal_templates, routines, strategies }).flatMap(([kind, items]) =>
      repeats(kind, idsOf(items)),
    ),
    ...capabilities.flatMap((each) => [
      ...undeclared(each.id, each.effect_measurements, declarations.observation_types),
      ...reasons(
        mutates(each) && !each.conflict_domain && `${each.family} changes things, so it needs a conflict_domain`,
        mutates(each) && each.control_layer === "query" && `${each.family} is a query, so it must be read_only`,
        ...MUTATING_ROLES.map(
          (kind) => mutates(each) && declarations[kind].length === 0 && `${each.family} needs declarations.${kind}`,
        ),
        ...Object.entries(each.limits).map(
          ([name, { min, max }]) => min !== undefined && max !== undefined && min > max && `limit ${name} is empty`,
        ),
      ),
    ]),
    ...preferences.flatMap((each) => [
      ...reasons(!each.id.startsWith(`${id}.preference.`) && `${each.id} must begin with ${id}.preference.`),
      ...undeclared(each.id, [each.family], families),
    ]),
    ...goal_templates.flatMap((each) => [
      ...undeclared(each.id, each.families, families),
      ...capabilities
        .filter(({ family, risk_class }) => each.families.includes(family) && rank(risk_class) > rank(each.risk_class))
        .map(({ family }) => `${each.id} understates the risk of ${family}`),
    ]),
    ...routines.flatMap((each) => undeclared(each.id, [each.family], families)),
    ...undeclared("strategies", idsOf(strategies), declarations.strategies),
    ...undeclared("declarations.strategies", declarations.strategies, idsOf(strategies)),
    ...strategies.flatMap((each) => [
      ...undeclared(each.id, each.families, families),
      ...undeclared(each.id, each.templates, idsOf(goal_templates)),
      ...reasons(each.cognition_route === "specialist" && !each.specialist && `${each.id} must name its specialist`),
    ]),
    ...undeclared(
      "observation_privacy",
      manifest.observation_privacy.map(({ property }) => property),
      declarations.observation_types,
    ),
  ]
}

export const parseManifest = (source: string, text: string): Either.Either<Manifest, InvalidManifest> =>
  decodeJson(ManifestFile, text, {
    errors: text.length > LONGEST_FULLY_REPORTED ? "first" : "all",
    onExcessProperty: "error",
  }).pipe(
    Either.flatMap((manifest) => {
      const faults = inconsistencies(manifest)
      return faults.length === 0 ? Either.right(manifest) : Either.left(faults.slice(0, MOST_FAULTS))
    }),
    Either.mapLeft((missing) => new InvalidManifest({ message: `${source} is not a valid manifest`, missing })),
  )
