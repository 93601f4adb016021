// What a field holds, said on its Schema. Hosts guard a field by its mark, whatever it is named and however deep it lies.
import * as Predicate from "effect/Predicate"
import type * as AST from "effect/SchemaAST"

export type Mark =
  /** Who acts. A server puts the name beneath its key's own. */
  | "actor"
  /** Who approves, or that the caller does. It is for a person only, and a server puts its key's name in its place. */
  | "approval"
  /** A switch that leaves secrets in the answer. It is for a person only, and no server allows it. */
  | "secrets"
  /** Anything else that is for a person only. */
  | "person"
  /** A file that the local step reads or writes. A tool takes or gives the content instead. */
  | "file"
  /** A folder that the portable part opens. No server, tool or relay takes it. */
  | "folder"
  /** The local step's word for what it saw. No tool takes it, so no agent vouches for a command that never ran. */
  | "report"
  /** A repository that a write may bind. A server refuses one that is bound to a project outside its key's. */
  | "repository"
  /** A time as people type it. A server reads it on its caller's calendar. */
  | "time"
  /** It is not redacted on its way into a write: a command must run as it was typed, and two keys must stay two. */
  | "exact"

const MARK = Symbol.for("orlop/Mark")

/** The Schema annotation that gives a mark. */
export const mark = (what: Mark) => ({ [MARK]: what })

/** Marks a field or a Schema: `marked("file", required(NonBlank, "…"))`. */
export const marked = <Field>(what: Mark, field: { annotations(added: ReturnType<typeof mark>): Field }): Field =>
  field.annotations(mark(what))

/** Any Schema. */
export interface Shaped {
  readonly ast: AST.AST
}

/** The names that lead to a field. A list adds none, and the whole value has none. */
type Path = ReadonlyArray<string>
type Place = readonly [mark: unknown, path: Path]

const markOn = ({ annotations }: AST.Annotated, path: Path): ReadonlyArray<Place> =>
  MARK in annotations ? [[annotations[MARK], path]] : []

const partsOf = (ast: AST.AST): ReadonlyArray<AST.AST> => {
  switch (ast._tag) {
    case "Refinement":
      return [ast.from]
    case "Transformation":
      return [ast.from, ast.to]
    case "Union":
      return ast.types
    case "TupleType":
      return [...ast.elements, ...ast.rest].map(({ type }) => type)
    case "Suspend":
      return [ast.f()]
    default:
      return []
  }
}

/** Marks are not found in a Record's values, or where a type holds itself. A test says so if an input has one there. */
const placesIn = (ast: AST.AST, path: Path, within: ReadonlyArray<AST.AST>): ReadonlyArray<Place> => {
  if (within.includes(ast)) return []
  const trail = [...within, ast]
  const fields = (ast._tag === "TypeLiteral" ? ast.propertySignatures : []).flatMap((field) => {
    const inner = [...path, String(field.name)]
    return [...markOn(field, inner), ...placesIn(field.type, inner, trail)]
  })
  return [...markOn(ast, path), ...fields, ...partsOf(ast).flatMap((part) => placesIn(part, path, trail))]
}

const known = new WeakMap<AST.AST, ReadonlyArray<Place>>()

/** Where a Schema has any of some marks. */
export const pathsMarked = ({ ast }: Shaped, ...marks: ReadonlyArray<Mark>): ReadonlyArray<Path> => {
  const places = known.get(ast) ?? [...new Map(placesIn(ast, [], []).map((place) => [String(place), place])).values()]
  known.set(ast, places)
  return places.filter(([found]) => marks.some((each) => each === found)).map(([, path]) => path)
}

/** A Schema's own fields that have any of some marks. */
export const fieldsMarked = (schema: Shaped, ...marks: ReadonlyArray<Mark>): ReadonlyArray<string> =>
  pathsMarked(schema, ...marks).flatMap((path) => (path.length === 1 ? path : []))

const mapAt = (value: unknown, path: Path, change: (found: unknown) => unknown): unknown => {
  const [name, ...rest] = path
  if (Array.isArray(value)) return value.map((each) => mapAt(each, path, change))
  if (name === undefined) return change(value)
  return Predicate.isRecord(value) && value[name] !== undefined
    ? { ...value, [name]: mapAt(value[name], rest, change) }
    : value
}

/** Changes whatever a value holds under a mark. The value need not fit its Schema. */
export const mapMarked = (schema: Shaped, what: Mark, value: unknown, change: (found: unknown) => unknown): unknown =>
  pathsMarked(schema, what).reduce((changed, path) => mapAt(changed, path, change), value)

/** Whatever a value holds under any of some marks, but for switches that are off. The value need not fit its Schema. */
export const givenMarked = (schema: Shaped, value: unknown, ...marks: ReadonlyArray<Mark>) => {
  const given: Array<{ readonly field: string; readonly value: unknown }> = []
  for (const path of pathsMarked(schema, ...marks))
    mapAt(value, path, (found) => found !== false && given.push({ field: path.join("."), value: found }))
  return given
}
