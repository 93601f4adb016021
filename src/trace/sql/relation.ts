export interface Column {
  readonly name: string
  readonly type: string
}

type Requirement = "core" | "analytics" | "vss"

/** A view or a macro that users may query. Its SQL may name any other, and any relation in `foundations.ts`. */
export interface Definition {
  readonly category: "view" | "table-macro" | "scalar-macro"
  readonly name: string
  readonly description: string
  readonly requires: Requirement
  readonly parameters: ReadonlyArray<string>
  /** A view is cast to these, so that its names, types and order never depend on its SQL. */
  readonly columns: ReadonlyArray<Column>
  readonly sql: string
}

/** Reads `session_id, step_id BIGINT`. A column without a type is VARCHAR. */
export const columnsIn = (list: string): ReadonlyArray<Column> =>
  list.split(",").flatMap((column) => {
    const [name, type = "VARCHAR"] = column.trim().split(/\s+/)
    return name ? [{ name, type }] : []
  })

interface Given {
  readonly description: string
  readonly columns?: string
  readonly sql: string
}

const definer =
  (category: Definition["category"], requires: Requirement) =>
  (signature: string, { description, columns = "", sql }: Given): Definition => {
    const [name = "", ...parameters] = signature.split(/\W+/).filter(Boolean)
    return { category, name, description, requires, parameters, columns: columnsIn(columns), sql }
  }

export const definers = (requires: Requirement) => ({
  view: definer("view", requires),
  tableMacro: definer("table-macro", requires),
  scalarMacro: definer("scalar-macro", requires),
})

export const creationOf = ({ category, name, parameters, columns, sql }: Definition): string => {
  if (category === "scalar-macro") return `create macro ${name}(${parameters.join(", ")}) as (${sql})`
  if (category === "table-macro") return `create macro ${name}(${parameters.join(", ")}) as table (${sql})`
  const cast = columns.map((column) => `"${column.name}"::${column.type} as "${column.name}"`)
  return `create view ${name} as select ${cast.join(", ")} from (${sql})`
}
