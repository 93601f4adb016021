import * as Args from "@effect/cli/Args"
import type { CliApp } from "@effect/cli/CliApp"
import * as CliConfig from "@effect/cli/CliConfig"
import * as Descriptor from "@effect/cli/CommandDescriptor"
import * as CommandDirective from "@effect/cli/CommandDirective"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { BadUsage, type Parameter } from "../../contract/mod.ts"
import { argumentOf, commandTree, type Values } from "./command-tree.ts"
import { formatFlag, helpCommand, nameOf } from "./flags.ts"
import { spelled, type Words } from "./guard.ts"

/** A command, and the words that follow its name. */
export interface Call {
  readonly path: string
  readonly parameters: ReadonlyArray<Parameter>
  readonly words: Words
}

/** With these the library neither writes help nor looks for near misses, which it would do on every run. */
const config = CliConfig.make({ isCaseSensitive: true, showBuiltIns: false, autoCorrectLimit: Infinity })

/** No command prompts or has the library read a file, so of the services that it names it gets only an empty disk. */
const environment = Context.unsafeMake<CliApp.Environment>(
  new Map([[FileSystem.FileSystem.key, FileSystem.makeNoop({})]]),
)

/** The parameters that matter to this line, each with the words that stand in its place, and the words left over. */
const placed = ({ parameters, words }: Call) => {
  const left = [...words.positionals]
  const places = parameters.flatMap((parameter) => {
    const flagged = words.flags.get(parameter)
    if (flagged) return [{ parameter: { ...parameter, positional: false, required: false }, texts: flagged }]
    if (parameter.positional) return [{ parameter, texts: left.splice(0, parameter.repeated ? left.length : 1) }]
    return parameter.required ? [{ parameter, texts: [] }] : []
  })
  return { places, left }
}

const argvOf = (call: Call): ReadonlyArray<string> => {
  const { places, left } = placed(call)
  const wordsOf = (positional: boolean) =>
    places.flatMap(({ parameter, texts }) => {
      if (parameter.positional !== positional) return []
      // The library gives a name of one letter one dash.
      const flag = positional ? [] : [nameOf(parameter).replace(/^-(?=-.$)/, "")]
      return texts.flatMap((text) => {
        if (parameter.type !== "boolean") return [...flag, spelled(parameter, text)]
        return text === "true" ? flag : (parameter.negation ?? [])
      })
    })
  return [
    "orlop",
    ...call.path.split(" "),
    ...wordsOf(false),
    "--",
    ...wordsOf(true),
    ...left.map((text) => `"${text}"`),
  ]
}

/** The library stops early and does not say whose value it refused. An agent needs every mistake at once, by name. */
const mistakesIn = (call: Call) =>
  Effect.gen(function* () {
    const { places, left } = placed(call)
    const mistakes = [...call.words.mistakes]
    for (const { parameter, texts } of places.filter(({ parameter }) => parameter.type !== "boolean")) {
      const expected = parameter.choices ? `one of ${parameter.choices.join(", ")}` : "a number"
      for (const text of texts)
        if (yield* Effect.isFailure(Args.validate(argumentOf(parameter), [spelled(parameter, text)], config)))
          mistakes.push(`${nameOf(parameter)} must be ${expected}, not "${text}"`)
    }
    for (const extra of left.slice(0, 1))
      mistakes.push(`unexpected argument "${extra}"${extra.includes(" ") ? "" : "; quote text that has spaces"}`)
    const absent = places.filter(({ parameter, texts }) => parameter.required && texts.length === 0)
    if (absent.length > 0) mistakes.push(`missing ${absent.map(({ parameter }) => nameOf(parameter)).join(" and ")}`)
    return new BadUsage({ message: mistakes.join("; "), hint: helpCommand(call.path) })
  })

/** Has `@effect/cli` parse a call and run its handler. The tree holds only that command, so start-up pays for no other. */
export const dispatch = <A, E, R>(
  call: Call,
  handle: (values: Values) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | BadUsage, R> =>
  Effect.gen(function* () {
    const answer = yield* Deferred.make<A>()
    const own = (values: Values) => (call.parameters.includes(formatFlag) ? Record.remove(values, "format") : values)
    const run = (values: Values) => Effect.flatMap(handle(own(values)), (value) => Deferred.succeed(answer, value))
    const parameters = placed(call).places.map(({ parameter }) => parameter)
    const tree = commandTree([call.path], (path) => (path === call.path ? { parameters, run } : {}))
    const parsed = yield* Descriptor.parse(tree.descriptor, argvOf(call), config).pipe(
      Effect.filterOrFail(CommandDirective.isUserDefined),
      Effect.filterOrFail(({ leftover }) => leftover.length + call.words.mistakes.length === 0),
      Effect.catchAll(() => Effect.flatMap(mistakesIn(call), Effect.fail)),
      Effect.provide(environment),
    )
    yield* tree.handler(parsed.value)
    return yield* answer
  })
