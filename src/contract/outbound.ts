// The one way out for text. Every operation's answer and error pass through here, whichever host or program called it.
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { Description } from "./description.ts"
import { problemIn } from "./faults.ts"
import { givenMarked, pathsMarked } from "./marks.ts"
import { factsOf, type Problem } from "./problem.ts"
import { Redactor } from "./redactor.ts"

const withoutSecrets = <A>(value: A, except?: ReadonlyArray<string>): Effect.Effect<A, never, Redactor> =>
  Effect.flatMap(Redactor, (redactor) => redactor.withoutSecrets(value, except))

const safeProblem = <E extends Problem>(
  problem: E,
  except?: ReadonlyArray<string>,
): Effect.Effect<E, never, Redactor> => {
  const { message, missing, hint } = problem
  const fields = { ...factsOf(problem), message, missing, hint }
  return Effect.map(withoutSecrets(fields, except), (safe) =>
    safe === fields ? problem : Reflect.construct(problem.constructor, [{ ...problem, ...safe }]),
  )
}

/** The problem that ended an effect, fit to show. It also covers defects, and what a host itself refused. */
export const shownProblem = (cause: Cause.Cause<Problem>): Effect.Effect<Problem, never, Redactor> =>
  safeProblem(problemIn(cause))

/** Takes the secrets out of an operation's answer or error, but for the fields that it declares `unredacted`. */
export const leaving = ({ unredacted = {}, input: schema }: Description) => {
  const isRaw = (input: unknown) => givenMarked(schema, input, "secrets").length > 0
  const except = Object.keys(unredacted)
  const onFailure = <E extends Problem>(problem: E) => Effect.flatMap(safeProblem(problem, except), Effect.fail)
  return (input: unknown) =>
    <A, E extends Problem, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Redactor> =>
      Effect.matchEffect(work, {
        onFailure,
        onSuccess: (output) => (isRaw(input) ? Effect.succeed(output) : withoutSecrets(output, except)),
      })
}

/** Takes the secrets out of whatever is about to be stored in a project, but for what is marked `exact`. */
export const entering = <Input, A, E, R>(
  { effect, access, input: schema }: Description,
  run: (input: Input) => Effect.Effect<A, E, R>,
): ((input: Input) => Effect.Effect<A, E, R | Redactor>) => {
  if (effect === "reads" || access?.reach !== "project") return run
  return (input) => {
    const exact = pathsMarked(schema, "exact", "repository")
    if (exact.some((path) => path.length === 0)) return run(input)
    const except = exact.flatMap((path) => path.slice(-1))
    return Effect.flatMap(withoutSecrets(input, except), run)
  }
}
