import * as Arr from "effect/Array"
import * as Option from "effect/Option"
import type { ParseIssue } from "effect/ParseResult"
import * as AST from "effect/SchemaAST"

/** One thing wrong in a document. The path reads `steps[2].source`, and is `$` for the document itself. */
export interface Issue {
  readonly path: string
  readonly message: string
}

export const issueAt = (path: ReadonlyArray<PropertyKey>, message: string): Issue => {
  const steps = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
  return { path: steps.join("").replace(/^\./, "") || "$", message }
}

/** An issue as a sentence: `steps[2].source is required`. */
export const issueLine = ({ path, message }: Issue): string => `${path === "$" ? "it" : path} ${message}`

const expectations = (ast: AST.AST): ReadonlyArray<string> => {
  switch (ast._tag) {
    case "Union":
      return ast.types.flatMap(expectations)
    case "Refinement":
    case "Transformation":
      return expectations(ast.from)
    case "Suspend":
      return expectations(ast.f())
    case "Literal":
      return ast.literal === null ? [] : [JSON.stringify(ast.literal)]
    case "UndefinedKeyword":
      return []
    case "StringKeyword":
      return ["a string"]
    case "NumberKeyword":
      return ["a number"]
    case "BooleanKeyword":
      return ["true", "false"]
    case "TupleType":
      return ["a list"]
    case "TypeLiteral":
      return ["an object"]
    default:
      return [String(ast)]
  }
}

const brief = (value: unknown): string => {
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list"
  if (typeof value === "object" && value !== null) return "an object"
  return typeof value === "string" ? JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value) : `${value}`
}

const mismatch = (expected: ReadonlyArray<string>, actual: unknown): string =>
  expected.length === 0 ? "is not allowed here" : `must be ${Arr.dedupe(expected).join(" or ")}, not ${brief(actual)}`

/** Whether the value is of another kind altogether, rather than of the right kind and wrong inside. */
const isOtherKind = (issue: ParseIssue): boolean => {
  if (issue._tag === "Refinement") return issue.kind === "From" && isOtherKind(issue.issue)
  if (issue._tag === "Transformation") return issue.kind === "Encoded" && isOtherKind(issue.issue)
  if (issue._tag === "Composite") return AST.isUnion(issue.ast) && Arr.ensure(issue.issues).every(isOtherKind)
  return issue._tag === "Type"
}

/**
 * A Schema failure in plain words, one issue for each fault. Effect's own formatters print whole types and values,
 * and one complaint for every member of a union.
 */
export const plainIssues = (issue: ParseIssue, path: ReadonlyArray<PropertyKey> = []): ReadonlyArray<Issue> => {
  switch (issue._tag) {
    case "Pointer":
      return plainIssues(issue.issue, [...path, ...Arr.ensure(issue.path)])
    case "Missing":
      return [issueAt(path, "is required")]
    case "Unexpected":
      return [issueAt(path, "is not a known field")]
    case "Type":
    case "Forbidden":
      return [issueAt(path, issue.message ?? mismatch(expectations(issue.ast), issue.actual))]
    case "Transformation":
      return plainIssues(issue.issue, path)
    case "Refinement": {
      const description = AST.getDescriptionAnnotation(issue.ast)
      const hasOwnMessage = issue.issue._tag === "Type" && issue.issue.message !== undefined
      return issue.kind === "Predicate" && !hasOwnMessage && Option.isSome(description)
        ? [issueAt(path, mismatch([description.value], issue.actual))]
        : plainIssues(issue.issue, path)
    }
    case "Composite": {
      if (isOtherKind(issue)) return [issueAt(path, mismatch(expectations(issue.ast), issue.actual))]
      return Arr.ensure(issue.issues)
        .filter((member) => !(AST.isUnion(issue.ast) && isOtherKind(member)))
        .flatMap((member) => plainIssues(member, path))
    }
  }
}
