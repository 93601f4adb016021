// The one way out for text. Every operation's answer and error pass through here, whichever host or program called it.
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { withoutSecrets } from "../platform/redaction/mod.ts"
import type { Description } from "./description.ts"
import { problemIn } from "./faults.ts"
import { type Problem, problemJson } from "./problem.ts"

const safeProblem = <E extends Problem>(problem: E, except?: ReadonlyArray<string>): Effect.Effect<E> => {
  const { error: _, ...fields } = problemJson(problem)
  return Effect.map(withoutSecrets(fields, except), (safe) =>
    safe === fields ? problem : Reflect.construct(problem.constructor, [{ ...problem, ...safe }]),
  )
}

/** The problem that ended an effect, fit to show. It also covers defects, and what a host itself refused. */
export const shownProblem = (cause: Cause.Cause<Problem>): Effect.Effect<Problem> => safeProblem(problemIn(cause))

/** A person asked for `--raw`. Only an operation whose Schema has that field gets this far with it. */
const isRaw = (input: unknown): boolean => Predicate.hasProperty(input, "raw") && input.raw === true

/** Takes the secrets out of an operation's answer or error, but for the fields that it declares `unredacted`. */
export const leaving = ({ unredacted = {} }: Description) => {
  const except = Object.keys(unredacted)
  const onFailure = <E extends Problem>(problem: E) => Effect.flatMap(safeProblem(problem, except), Effect.fail)
  return (input: unknown) =>
    <A, E extends Problem, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
      Effect.matchEffect(work, {
        onFailure,
        onSuccess: (output) => (isRaw(input) ? Effect.succeed(output) : withoutSecrets(output, except)),
      })
}

/** A verify command must run as it was typed, and two keys must stay two. They are redacted when shown. */
const STORED_AS_GIVEN = ["verify", "command", "key"]

/** Takes the secrets out of whatever a `task` command is about to store, so that none has to remember to. */
export const entering = <Input, A, E, R>(
  { path, effect }: Description,
  run: (input: Input) => Effect.Effect<A, E, R>,
): ((input: Input) => Effect.Effect<A, E, R>) =>
  effect === "writes" && path.startsWith("task ")
    ? (input) => Effect.flatMap(withoutSecrets(input, STORED_AS_GIVEN), run)
    : run
