import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { columns, command, minuteIn, NonBlank, required, type Style } from "../../contract/mod.ts"
import { Caller, requireOwner } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { InvalidParameters } from "../errors.ts"
import { issuesOf } from "../rules/json-schema.ts"
import type { Mode } from "../rules/records.ts"
import type { Sql } from "../storage/table.ts"

export const reading = <A, E>(body: Sql<A, E>) => Effect.flatMap(Store, (store) => store.read(body))

/** A write on behalf of the caller, whose name goes into the audit trail. */
export const writing = <A, E>(body: (by: string) => Sql<A, E>) =>
  Effect.flatMap(Effect.all([Store, Caller]), ([store, { actor }]) => store.write(body(actor.name)))

/** The local step of an operation that grants authority. */
export const asOwner = <A, I>(args: Schema.Schema<A, I>) => ({
  args,
  run: <Output, E>(input: A, send: (input: A) => Effect.Effect<Output, E>) =>
    Effect.zipRight(requireOwner, send(input)),
})

export const idArgument = (what: string) => Schema.Struct({ id: required(NonBlank, `the ${what}'s id`) })

export const jsonFlag = <A, I>(
  flag: string,
  schema: Schema.Schema<A, I>,
  text: string,
): Effect.Effect<A, InvalidParameters> =>
  Effect.mapError(
    Schema.decode(Schema.parseJson(schema), { onExcessProperty: "error" })(text),
    (error) => new InvalidParameters({ message: `${flag} is not valid: ${issuesOf(error).join("; ")}` }),
  )

export const when = (time: string): string => minuteIn(Date.parse(time), undefined)

export type Lines = ReadonlyArray<string>

export const tableOr = (style: Style, none: string, header: Lines, rows: ReadonlyArray<Lines>): Lines =>
  rows.length === 0 ? [none] : columns(style, rows, { header })

export const section = (style: Style, title: string, lines: Lines): Lines =>
  lines.length === 0 ? [] : ["", style.bold(title), ...lines]

export const indented = (style: Style, rows: ReadonlyArray<Lines>): Lines => columns(style, rows, { indent: 2 })

export const MODE_MEANS: Readonly<Record<Mode, string>> = {
  observe: "nothing is dispatched; it only records what it would do",
  supervised: "every action waits for your approval",
  delegated: "low-risk actions run by themselves; the rest wait for your approval",
  paused: "nothing new is planned or dispatched",
}

export const approval = (id: string): string => command`engine autonomy proposals approve ${id}`

/** In a mode that dispatches nothing, says so and how to change that. */
export const idleNotice = (style: Style, mode: Mode): Lines =>
  mode === "observe" || mode === "paused"
    ? [
        `The mode is ${style.bold(mode)}, so nothing is dispatched. To let the engine act:`,
        ...indented({ ...style, width: Number.POSITIVE_INFINITY }, [
          [style.cyan(command`engine autonomy mode supervised`), "you approve each action"],
          [style.cyan(command`engine autonomy mode delegated`), "low-risk actions run by themselves"],
        ]),
      ]
    : []
