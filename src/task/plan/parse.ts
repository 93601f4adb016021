import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { InvalidPlan } from "../errors.ts"
import { Plan, PlanEntry, type PlanPath } from "./format.ts"
import { readYaml } from "./yaml.ts"

const LISTS = ["labels", "criteria", "verify", "after", "needs"]
const FLAG_NAMES = new Map([
  ["label", "labels"],
  ["criterion", "criteria"],
  ["defer_until", "defer"],
])
const MISTAKES_LISTED = 20

/** Takes `add`'s flag names, one item for a list of one, and a priority as text. */
const tidyEntry = (entry: unknown): unknown =>
  Predicate.isRecord(entry)
    ? Object.fromEntries(
        Object.entries(entry).map(([given, value]) => {
          const proper = FLAG_NAMES.get(given)
          const field = proper === undefined || proper in entry ? given : proper
          if (field === "priority" && typeof value === "string" && /^p?\d+$/i.test(value))
            return [field, Number(value.replace(/p/i, ""))]
          return [field, LISTS.includes(field) && value !== null && !Array.isArray(value) ? [value] : value]
        }),
      )
    : entry

const describeIssue = ({ _tag, path, message }: ParseResult.ArrayFormatterIssue): string => {
  const field = String(path.findLast((step) => typeof step === "string") ?? "the plan")
  if (_tag === "Missing") return `${field} is missing`
  if (_tag === "Unexpected") {
    if (path[2] === "criteria" && path.length > 3)
      return `a criterion has no field ${field}; quote text that holds a colon`
    const known = Object.keys(path.length === 1 ? Plan.fields : PlanEntry.fields)
    return `unknown field ${field}${didYouMean(nearMatches(field, known, 1))}`
  }
  if (_tag !== "Type") return `${field} ${message}`
  if (message === "Expected string, actual null") return `${field} is empty`
  if (message.startsWith("Expected string")) return `${field} must be text; quote it if it holds a colon`
  if (message.startsWith("Expected number")) return `${field} must be a whole number`
  if (message.startsWith("Expected ReadonlyArray")) return `${field} must be a list`
  return path.length === 0 ? "a plan is a map with plan and tasks" : `each of ${field} must be a map of fields`
}

export const parsePlan = (name: string, text: string) =>
  Either.gen(function* () {
    const invalid = (mistakes: ReadonlyArray<string>) =>
      new InvalidPlan({
        message: `${mistakes[0]}`,
        missing: mistakes.length > 1 ? mistakes.slice(0, MISTAKES_LISTED) : undefined,
        hint: command`task define plan`,
      })
    const { value: raw, lineOf } = yield* Either.mapLeft(readYaml(text), ({ line, why }) =>
      invalid([`${name}, line ${line}: ${why}`]),
    )
    /** "plan.yaml, line 7" */
    const placeOf = (path: PlanPath): string => `${name}, line ${lineOf(path)}`
    const tidy = Predicate.isRecord(raw) && Array.isArray(raw.tasks) ? { ...raw, tasks: raw.tasks.map(tidyEntry) } : raw
    const plan = yield* Either.mapLeft(
      Schema.decodeUnknownEither(Plan, { errors: "all", onExcessProperty: "error" })(tidy),
      (error) => {
        // A union reports once for each of its members: the deepest, and there the first, is the telling one.
        const issues = ParseResult.ArrayFormatter.formatErrorSync(error).filter(
          ({ message }) => !/^Expected (undefined|null)/.test(message),
        )
        const mistakes = new Map<string, string>()
        for (const issue of issues) {
          const path = issue.path.filter((step) => typeof step !== "symbol")
          mistakes.delete(path.slice(0, -1).join())
          if (mistakes.size > MISTAKES_LISTED) break
          if (!mistakes.has(path.join())) mistakes.set(path.join(), `${placeOf(path)}: ${describeIssue(issue)}`)
        }
        return invalid([...mistakes.values()])
      },
    )
    return { plan, placeOf }
  })
