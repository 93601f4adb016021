import * as Option from "effect/Option"
import * as AST from "effect/SchemaAST"
import type { Operation } from "./operation.ts"
import { personOnlyFields } from "./person.ts"

/** An operation without the means to run it. */
export type Offered = Omit<Operation<never>, "call" | "execute" | "serve">

/** One argument of an operation, as a command line spells it. */
export interface Parameter {
  readonly field: string
  /** Every spelling as a flag, the usual one first; none if it is positional only. */
  readonly flags: ReadonlyArray<string>
  readonly negation: string | undefined
  readonly positional: boolean
  readonly type: "string" | "number" | "boolean"
  readonly choices: ReadonlyArray<string> | undefined
  readonly required: boolean
  readonly repeated: boolean
  readonly description: string
}

/** The plain types that a value may have on the wire, beneath refinements, transformations and unions. */
const alternatives = (ast: AST.AST): ReadonlyArray<AST.AST> => {
  if (AST.isRefinement(ast) || AST.isTransformation(ast)) return alternatives(ast.from)
  if (AST.isUnion(ast)) return ast.types.flatMap(alternatives)
  return AST.isUndefinedKeyword(ast) ? [] : [ast]
}

const shapeOf = (ast: AST.AST): Pick<Parameter, "type" | "choices" | "repeated"> => {
  const types = alternatives(ast)
  const element = types.find(AST.isTupleType)?.rest[0]
  if (element) return { ...shapeOf(element.type), repeated: true }
  const literals = types.filter(AST.isLiteral).map(({ literal }) => literal)
  const isNumber = (type: AST.AST) =>
    AST.isNumberKeyword(type) || (AST.isLiteral(type) && typeof type.literal === "number")
  return {
    type: types.every(AST.isBooleanKeyword) ? "boolean" : types.every(isNumber) ? "number" : "string",
    choices: literals.length === types.length ? literals.map(String) : undefined,
    repeated: false,
  }
}

const sidesOf = (ast: AST.AST): { readonly from: AST.AST; readonly to: AST.AST } => {
  if (AST.isRefinement(ast)) return sidesOf(ast.from)
  return AST.isTransformation(ast) ? ast : { from: ast, to: ast }
}

const kebab = (field: string): string => field.replaceAll("_", "-")

/** Reads an operation's parameters from its argument Schema: positionals first, in order. */
export const parametersOf = ({ args, cli = {} }: Pick<Operation, "args" | "cli">): ReadonlyArray<Parameter> => {
  const { from, to } = sidesOf(args.ast)
  const decoded = AST.getPropertySignatures(to)
  const forPerson = personOnlyFields(args)
  const positionals = cli.positionals ?? []
  const parameters = AST.getPropertySignatures(from).map((property): Parameter => {
    const field = String(property.name)
    const positional = positionals.includes(field)
    const short = cli.short?.[field]
    const longNames = [kebab(field), ...(cli.aliases?.[field] ?? [])].map((name) => `--${name}`)
    const described = decoded.find(({ name }) => name === field) ?? property
    return {
      field,
      flags: positional && !cli.alsoFlags?.includes(field) ? [] : [...longNames, ...(short ? [`-${short}`] : [])],
      negation: cli.negatable?.includes(field) ? `--no-${kebab(field)}` : undefined,
      positional,
      ...shapeOf(property.type),
      required: !property.isOptional,
      description:
        Option.getOrElse(AST.getDescriptionAnnotation(described), () => "") +
        (forPerson.includes(field) ? " (for a person only)" : ""),
    }
  })
  const rank = ({ field, positional }: Parameter) => (positional ? positionals.indexOf(field) : positionals.length)
  return parameters.sort((a, b) => rank(a) - rank(b))
}
