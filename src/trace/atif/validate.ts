import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import { isNotNullable, isRecord } from "effect/Predicate"
import { type Issue, issueAt, nestsDeeperThan, plainIssues } from "../../contract/mod.ts"
import { jsonIn, objectOf, parseJson } from "../../platform/mod.ts"
import { Trajectory } from "./schema.ts"

/** How deep objects and lists may nest, in embedded trajectories and free-form fields alike. */
export const MAX_NESTING = 128

/** A media file that a trajectory names: `file` is relative to the trajectory's own, `path` is where it is named. */
interface MediaFile {
  readonly path: string
  readonly file: string
}

interface Validation {
  /** Set only when there are no issues. */
  readonly trajectory: Trajectory | undefined
  readonly issues: ReadonlyArray<Issue>
  /** Local files, which the caller checks for. */
  readonly media: ReadonlyArray<MediaFile>
}

/** An object of the document. The rules read these, not decoded values, so a wrong shape hides no other error. */
interface Node {
  readonly fields: Readonly<Record<string, unknown>>
  readonly path: ReadonlyArray<string | number>
  readonly index: number
}

/** The object under a key, or the objects in the list there. */
const under = ({ fields, path }: Node, key: string): ReadonlyArray<Node> => {
  const value = fields[key]
  if (isRecord(value)) return [{ fields: value, path: [...path, key], index: 0 }]
  if (!Array.isArray(value)) return []
  return value.flatMap((item, index) => (isRecord(item) ? [{ fields: item, path: [...path, key, index], index }] : []))
}

const resultsOf = (step: Node) => under(step, "observation").flatMap((observation) => under(observation, "results"))
const has = (node: Node, key: string): boolean => isNotNullable(node.fields[key])
const at = (node: Node, key: string, message: string): Issue => issueAt([...node.path, key], message)

const AGENT_ONLY = ["model_name", "reasoning_effort", "reasoning_content", "tool_calls", "metrics"]

function* stepIssues(step: Node, embeddedIds: ReadonlySet<unknown>): Iterable<Issue> {
  const { step_id, source, llm_call_count } = step.fields
  if (Number.isInteger(step_id) && step_id !== step.index + 1) {
    yield at(step, "step_id", `must be ${step.index + 1}, not ${step_id}: steps count up from 1`)
  }
  if (source === "user" || source === "system") {
    for (const key of AGENT_ONLY) if (has(step, key)) yield at(step, key, `is for agent steps, not ${source} steps`)
  }
  if (source === "agent" && llm_call_count === 0) {
    for (const key of ["metrics", "reasoning_content"]) {
      if (has(step, key)) yield at(step, key, "is not allowed when llm_call_count is 0")
    }
  }
  const callIds = new Set(under(step, "tool_calls").map((call) => call.fields.tool_call_id))
  for (const result of resultsOf(step)) {
    if (typeof result.fields.source_call_id === "string" && !callIds.has(result.fields.source_call_id)) {
      yield at(result, "source_call_id", "names no tool call of this step")
    }
    for (const ref of under(result, "subagent_trajectory_ref")) {
      if (has(ref, "trajectory_path")) continue
      if (!has(ref, "trajectory_id")) yield issueAt(ref.path, "needs a trajectory_id or a trajectory_path")
      else if (!embeddedIds.has(ref.fields.trajectory_id)) {
        yield at(ref, "trajectory_id", "matches nothing in subagent_trajectories, and there is no trajectory_path")
      }
    }
  }
}

function* ruleIssues(trajectory: Node): Iterable<Issue> {
  const embeddedIds = new Set<unknown>()
  for (const embedded of under(trajectory, "subagent_trajectories")) {
    const id = embedded.fields.trajectory_id
    if (!has(embedded, "trajectory_id")) yield at(embedded, "trajectory_id", "is required of an embedded trajectory")
    else if (embeddedIds.has(id)) yield at(embedded, "trajectory_id", "is also the id of an earlier sibling")
    embeddedIds.add(id)
    yield* ruleIssues(embedded)
  }
  for (const step of under(trajectory, "steps")) yield* stepIssues(step, embeddedIds)
}

const localMedia = (trajectory: Node): ReadonlyArray<MediaFile> => [
  ...under(trajectory, "steps")
    .flatMap((step) => [...under(step, "message"), ...resultsOf(step).flatMap((result) => under(result, "content"))])
    .flatMap((part) => under(part, "source"))
    .flatMap((source) => {
      const file = source.fields.path
      return typeof file === "string" && !file.includes("://") ? [{ path: at(source, "path", "").path, file }] : []
    }),
  ...under(trajectory, "subagent_trajectories").flatMap(localMedia),
]

const rejected = (issue: Issue): Validation => ({ trajectory: undefined, issues: [issue], media: [] })

const V2_DRAFT = issueAt(["schema_version"], "ATIF v2.0 (NDJSON) is a draft that Orlop does not read; use v1.0 to v1.8")

const decode = ParseResult.decodeUnknownEither(Trajectory, { errors: "all", onExcessProperty: "error" })

/** Checks a parsed document against ATIF v1.0 to v1.8, and reports every error with its path. */
export const validateTrajectory = (json: unknown): Validation => {
  const root: Node = { fields: objectOf(json), path: [], index: 0 }
  const version = root.fields.schema_version
  if (typeof version === "string" && version.startsWith("ATIF-v2.")) return rejected(V2_DRAFT)
  if (nestsDeeperThan(MAX_NESTING, json)) return rejected(issueAt([], `nests more than ${MAX_NESTING} levels deep`))
  const decoded = decode(json)
  const issues = [...(Either.isLeft(decoded) ? plainIssues(decoded.left) : []), ...ruleIssues(root)]
  const trajectory = issues.length === 0 ? Either.getOrUndefined(decoded) : undefined
  return { trajectory, issues, media: localMedia(root) }
}

/** Like `validateTrajectory`, from a file's text. A v2.0 file has a record on each line, so it is not one JSON value. */
export const validateTrajectoryText = (text: string): Validation => {
  const trimmed = text.trim()
  // ATIF may nest deeper than `jsonIn` allows, so that is asked only what is wrong with a text that does not parse.
  const json = parseJson(trimmed)
  if (json !== undefined) return validateTrajectory(json)
  if (/^\{.*"ATIF-v2\.\d/.test(trimmed)) return rejected(V2_DRAFT)
  return Either.match(jsonIn(trimmed), { onLeft: (why) => rejected(issueAt([], why)), onRight: validateTrajectory })
}
