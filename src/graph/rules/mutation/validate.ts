import * as Either from "effect/Either"
import { grouped, keysOf } from "../../../platform/mod.ts"
import type { Counts, Issue } from "../model.ts"
import { BATCH_LIMITS, CONTRACT_VERSION, mutationOps, RISKS, type Risk, subgraphs, WHOLE_GRAPH } from "../ontology.ts"
import { type Check, oneOf } from "./fields.ts"
import { lowerings } from "./lowering.ts"
import { readHeader, readOp } from "./payload.ts"
import { entityKeysIn, type Step } from "./steps.ts"

/** A batch after the checks that need no stored state. It may be applied only if no issue is an error. */
export interface Batch {
  readonly steps: ReadonlyArray<Step>
  readonly issues: ReadonlyArray<Issue>
  readonly risk: Risk
  readonly expectedVersions: Counts
}

const MOST_OPERATIONS = BATCH_LIMITS.entities + BATCH_LIMITS.claims + BATCH_LIMITS.invalidations

const sizeOf = (steps: ReadonlyArray<Step>): Record<keyof typeof BATCH_LIMITS, number> => ({
  entities: entityKeysIn(steps).size,
  claims: steps.filter(({ _tag }) => _tag === "Assert").length,
  invalidations: steps.filter(({ _tag }) => _tag.startsWith("End")).length,
})

/** Finds every problem of a batch. Operations are numbered from `firstIndex`, for a batch that is part of a file. */
export const validate = (raw: unknown, firstIndex = 0): Batch => {
  const read = readHeader(raw)
  if (Either.isLeft(read)) return { steps: [], issues: read.left, risk: "low", expectedVersions: {} }
  const header = read.right.value
  const issues = [...read.right.ignored]
  const reporter = (op_index: number | null): Pick<Check, "error" | "warn"> => ({
    error: (code, message) => void issues.push({ code, message, severity: "error", op_index }),
    warn: (code, message) => void issues.push({ code, message, severity: "warning", op_index }),
  })

  const whole = reporter(null)
  const tooLarge = (limit: number, noun: string) =>
    whole.error("batch_too_large", `a batch may hold ${grouped(limit)} ${noun}; \`orlop graph bulk apply\` takes more`)
  if ((header.graph_contract_version ?? CONTRACT_VERSION) !== CONTRACT_VERSION) {
    whole.error("unsupported_contract_version", `graph_contract_version must be ${CONTRACT_VERSION}`)
  }
  const expectedVersions = Object.fromEntries(
    Object.entries(header.expected_subgraph_versions ?? {}).map(([name, version]) => [
      name === WHOLE_GRAPH ? name : (oneOf(whole, subgraphs, name, ["unknown_subgraph", "a subgraph"]) ?? name),
      version,
    ]),
  )
  if (header.operations.length > MOST_OPERATIONS) {
    tooLarge(MOST_OPERATIONS, "operations")
    return { steps: [], issues, risk: "low", expectedVersions }
  }

  const risks = new Set<Risk>()
  const steps: Array<Step> = []
  for (const [at, operation] of header.operations.entries()) {
    const index = firstIndex + at
    const op = readOp(operation, index)
    if (Either.isLeft(op)) {
      issues.push(...op.left)
      continue
    }
    const { error, warn } = reporter(index)
    issues.push(...op.right.ignored)
    const check = { op: op.right.value, header, error, warn }
    const name = oneOf(check, mutationOps, check.op.op ?? "", ["unknown_op", "an operation"])
    if (name === undefined) continue
    risks.add(mutationOps[name].risk)
    for (const action of lowerings[name](check) ?? []) {
      if (action._tag === "Assert" && action.claim.truth === "user_decision") risks.add("medium")
      steps.push({ index, ...action })
    }
  }

  const size = sizeOf(steps)
  for (const noun of keysOf(BATCH_LIMITS)) if (size[noun] > BATCH_LIMITS[noun]) tooLarge(BATCH_LIMITS[noun], noun)
  const risk = RISKS.findLast((each) => risks.has(each)) ?? "low"
  if (risk !== "low")
    whole.warn("approval_required", `the batch is of ${risk} risk, so committing it needs --approved-by`)
  return { steps, issues, risk, expectedVersions }
}
