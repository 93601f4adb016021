// From a list of operations to a service whose methods are spelled like the commands.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Operation } from "./operation.ts"

/** An operation whose code loads when it is first needed. */
export interface Lazy<Module extends Record<Name, Operation<never>>, Name extends string> {
  readonly load: () => Promise<Module[Name]>
}

/** The export `name` of a module, which must be an operation. */
export const lazy = <Module extends Record<Name, Operation<never>>, Name extends string>(
  module: () => Promise<Module>,
  name: Name,
): Lazy<Module, Name> => ({ load: async () => (await module())[name] })

/** Operations by their paths. */
export type Listing<Each = Operation<never>> = Readonly<Record<string, { readonly load: () => Promise<Each> }>>

/** The operation at a path of a listing, or any of its operations. */
export type Listed<List extends Listing, Path extends keyof List = keyof List> = Awaited<ReturnType<List[Path]["load"]>>

export const loadAll = <List extends Listing>(listing: List): Effect.Effect<ReadonlyArray<Listed<List>>> =>
  Effect.promise(() => Promise.all(Object.values(listing).map(({ load }) => load() as Promise<Listed<List>>)))

type CamelCase<Words extends string> = Words extends `${infer First} ${infer Rest}`
  ? `${CamelCase<First>}${Capitalize<CamelCase<Rest>>}`
  : Words extends `${infer First}-${infer Rest}`
    ? `${First}${Capitalize<CamelCase<Rest>>}`
    : Words

type MethodName<Service extends string, Path> = Path extends `${Lowercase<Service>} ${infer Rest}`
  ? CamelCase<Rest>
  : CamelCase<Path & string>

/** `graph inbox list` is `Graph.inboxList`, and `search` is `Graph.search`. */
export const methodName = (service: string, path: string): string =>
  path.replace(`${service.toLowerCase()} `, "").replace(/[ -](.)/g, (_, letter: string) => letter.toUpperCase())

/** The arguments may be left out where none is required. */
type Method<Each, R> = Each extends { call(args: infer Args): Effect.Effect<infer Output, infer E, unknown> }
  ? Record<never, never> extends Args
    ? (args?: Args) => Effect.Effect<Output, E, R>
    : (args: Args) => Effect.Effect<Output, E, R>
  : never

export type Methods<Name extends string, List extends Listing, R = never> = {
  readonly [Path in keyof List as MethodName<Name, Path>]: Method<Listed<List, Path>, R>
}

type AnyMethod = (args: never) => Effect.Effect<unknown, unknown, unknown>

/** What a method takes: `ArgsOf<typeof Task.add>`. */
export type ArgsOf<Each extends AnyMethod> = NonNullable<Parameters<Each>[0]>

/** What a method succeeds with: `AnswerOf<typeof Task.add>`. */
export type AnswerOf<Each extends AnyMethod> = Effect.Effect.Success<ReturnType<Each>>

/** The union of the errors that a method can fail with: `FailureOf<typeof Task.claim>`. */
export type FailureOf<Each extends AnyMethod> = Effect.Effect.Error<ReturnType<Each>>

/** Runs the operation at a path. */
export type Call = (path: string, args: unknown) => Effect.Effect<unknown, unknown>

type Untyped = Readonly<Record<string, (args?: unknown) => Effect.Effect<unknown, unknown, unknown>>>

/** What hosts need of a service. */
export interface Derived<List extends Listing> {
  readonly operations: List
  /** The service's methods, each handed to `call`. */
  readonly implement: (call: Call) => Untyped
}

export type ServiceClass<Self, Name extends string, List extends Listing> = Methods<Name, List, Self> &
  Context.TagClass<Self, `orlop/${Name}`, Methods<Name, List>> & { readonly derived: Derived<List> }

/**
 * A service with a method for each operation, and a static function of the same name that calls it. `Effect.Tag` would
 * do, but it cannot name a method `apply`, `bind` or `use`.
 */
export const Service =
  <const Name extends string, List extends Listing>(name: Name, operations: List) =>
  <Self>(): ServiceClass<Self, Name, List> => {
    const tag = Context.Tag(`orlop/${name}`)<Self, Untyped>()
    const names = Object.keys(operations).map((path) => [methodName(name, path), path] as const)
    const methods = (method: (name: string, path: string) => Untyped[string]): Untyped =>
      Object.fromEntries(names.map(([name, path]) => [name, method(name, path)]))
    const statics = methods(
      (name) => (args) => Effect.flatMap(tag, (own) => Reflect.apply(Reflect.get(own, name), own, [args])),
    )
    const derived: Derived<List> = {
      operations,
      implement: (call) => methods((_, path) => (args) => call(path, args ?? {})),
    }
    // The compiler cannot follow names that are made at run time. test/catalogue.test.ts checks them.
    return Object.assign(tag, statics, { derived }) as unknown as ServiceClass<Self, Name, List>
  }
