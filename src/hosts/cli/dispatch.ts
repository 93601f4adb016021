import * as Args from "@effect/cli/Args"
import type { CliApp } from "@effect/cli/CliApp"
import * as CliConfig from "@effect/cli/CliConfig"
import * as Descriptor from "@effect/cli/CommandDescriptor"
import * as CommandDirective from "@effect/cli/CommandDirective"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { BadUsage, type Parameter } from "../../contract/mod.ts"
import { argumentOf, commandTree, type Values } from "./command-tree.ts"
import { helpCommand, nameOf } from "./flags.ts"
import { type Given, valuesOf, type Words } from "./guard.ts"

/** A command or a group, and the words that follow its name. */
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

/** Every flag and then every positional, with the parameter that it is for, and the words left over. */
const placed = ({ parameters, words }: Call) => {
  const left = [...words.positionals]
  const take = (parameter: Parameter) =>
    left.splice(0, parameter.repeated ? left.length : 1).map((text): Given => ({ parameter, text }))
  return { given: [...words.flags, ...parameters.filter(({ positional }) => positional).flatMap(take)], left }
}

/** The library stops early and does not say whose value it refused. An agent needs every mistake at once, by name. */
export const mistakesIn = (call: Call): Effect.Effect<string> =>
  Effect.gen(function* () {
    const { given, left } = placed(call)
    const mistakes: Array<string> = []
    const accepted: Array<Given> = []
    for (const each of given) {
      if ("mistake" in each) {
        mistakes.push(each.mistake)
        continue
      }
      const { parameter, text } = each
      const expected = parameter.choices ? `one of ${parameter.choices.join(", ")}` : "a number"
      if (yield* Effect.isFailure(Args.validate(argumentOf(parameter), valuesOf(parameter, [each]), config)))
        mistakes.push(`${nameOf(parameter)} must be ${expected}, not "${text}"`)
      else if (!parameter.repeated && valuesOf(parameter, [...accepted, each]).length > 1)
        mistakes.push(`${nameOf(parameter)} is given twice, with different values`)
      else accepted.push(each)
    }
    for (const extra of left.slice(0, 1))
      mistakes.push(`unexpected argument "${extra}"${extra.includes(" ") ? "" : "; quote text that has spaces"}`)
    const absent = call.parameters.filter((each) => each.required && !given.some(({ parameter }) => parameter === each))
    if (absent.length > 0) mistakes.push(`missing ${absent.map(nameOf).join(" and ")}`)
    return mistakes.join("; ")
  }).pipe(Effect.provide(environment))

export const badUsage = (path: string, message: string): BadUsage => new BadUsage({ message, hint: helpCommand(path) })

/** A call as the library gets it: the parameters that are given or required, and the words in their one spelling. */
const forLibrary = (call: Call) => {
  const { given, left } = placed(call)
  const parameters: Array<Parameter> = []
  const flags: Array<string> = []
  const positionals: Array<string> = []
  let isStopped = given.some((each) => "mistake" in each)
  for (const parameter of call.parameters) {
    const values = valuesOf(parameter, given)
    // The library has no argument that is also a flag. Once given as a flag, it is one.
    const positional = parameter.positional && !call.words.flags.some((each) => each.parameter === parameter)
    // It gives a name of one letter one dash.
    const flag = parameter.flags[0]?.replace(/^-(?=-.$)/, "") ?? ""
    isStopped ||= values.length > 1 && !parameter.repeated
    if (values.length > 0 || parameter.required) parameters.push({ ...parameter, positional })
    for (const value of values) {
      if (positional) positionals.push(value)
      else if (parameter.type !== "boolean") flags.push(flag, value)
      else flags.push(value === "true" ? flag : (parameter.negation ?? flag))
    }
  }
  const argv = ["orlop", ...call.path.split(" "), ...flags, "--", ...positionals, ...left.map((text) => `"${text}"`)]
  return { parameters, argv, isStopped }
}

/** Has `@effect/cli` parse a call and run its handler. The tree holds only that command, so start-up pays for no other. */
export const dispatch = Effect.fnUntraced(function* <A, E, R>(
  call: Call,
  handle: (values: Values) => Effect.Effect<A, E, R>,
): Effect.fn.Return<A, E | BadUsage, R> {
  const { parameters, argv, isStopped } = forLibrary(call)
  // A handler of the library's gives nothing back.
  const answer = yield* Deferred.make<A>()
  const run = (values: Values) => Effect.flatMap(handle(values), (value) => Deferred.succeed(answer, value))
  const tree = commandTree([call.path], (path) => (path === call.path ? { parameters, run } : {}))
  const parsed = yield* Descriptor.parse(tree.descriptor, argv, config).pipe(
    Effect.filterOrFail(CommandDirective.isUserDefined),
    Effect.filterOrFail(({ leftover }) => leftover.length === 0 && !isStopped),
    Effect.catchAll(() => Effect.flatMap(mistakesIn(call), (mistakes) => badUsage(call.path, mistakes))),
    Effect.provide(environment),
  )
  yield* tree.handler(parsed.value)
  return yield* answer
})
