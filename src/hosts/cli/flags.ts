import { command, type Operation, type Parameter, parametersOf } from "../../contract/mod.ts"

const hostFlag = (field: string, description: string, rest: Partial<Parameter> = {}): Parameter => ({
  field,
  flags: [`--${field}`],
  negation: undefined,
  positional: false,
  type: "boolean",
  choices: undefined,
  required: false,
  repeated: false,
  description,
  ...rest,
})

/** Accepted by every command, before or after its name. */
export const globalFlags: ReadonlyArray<Parameter> = [
  hostFlag("json", "print one JSON value, and any error as JSON on stderr"),
  hostFlag("project", "the project to use, by name or id", { type: "string" }),
  hostFlag("verbose", "log what is being done on stderr", { flags: ["--verbose", "-v"] }),
  hostFlag("help", "show how to use a command", { flags: ["--help", "-h"] }),
]

export const versionFlag: Parameter = hostFlag("version", "print the version")

export const formatFlag: Parameter = hostFlag("format", "auto is a table on a terminal, else JSON (default: auto)", {
  type: "string",
  choices: ["auto", "table", "json", "csv"],
})

/** A command's own parameters, without the global flags. */
export const commandParameters = (operation: Pick<Operation, "args" | "cli" | "table">): ReadonlyArray<Parameter> => [
  ...parametersOf(operation),
  ...(operation.table ? [formatFlag] : []),
]

export const spellingsOf = ({ flags, negation }: Parameter): ReadonlyArray<string> => [
  ...flags,
  ...(negation ? [negation] : []),
]

/** How help and errors name a parameter. */
export const nameOf = (parameter: Parameter): string =>
  parameter.positional ? parameter.field.toUpperCase() : (parameter.flags[0] ?? parameter.field)

export const helpCommand = (path: string): string => command`${path === "" ? [] : path.split(" ")} --help`
