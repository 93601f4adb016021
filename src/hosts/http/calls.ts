import * as Effect from "effect/Effect"
import type { Redactor } from "../../contract/mod.ts"
import { errorClasses, type Problem, partialOutcome, type ServedOn } from "../../contract/mod.ts"
import type { Caller, Projects } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import { type Admission, type Answer, type CurrentKey, serveAdmitted } from "../../team/mod.ts"
import { answerOf, refusalOf } from "./messages.ts"

/** What a server must hold for operations that need `R`: the rest comes with each request. */
export type Serving<R> = Exclude<R, Caller | Projects | CurrentKey> | Projects | Store | Redactor

/** A refusal can follow a change that stands, such as the evidence of a failed verify command. A fault undoes all. */
const isRefusal = ({ errorClass }: Problem): boolean =>
  errorClass !== "needs_operator" && errorClasses[errorClass].http < 500

/** With `whole`, the answer is all of the output, where `--json` prints only a part, and an error has its facts. */
export const answerTo = <R>(
  admission: Admission<ServedOn<R>>,
  input: Readonly<Record<string, unknown>>,
  whole: boolean,
): Effect.Effect<Answer, Problem, Serving<R>> => {
  const { operation } = admission
  return serveAdmitted(admission, input).pipe(
    Effect.map((output) =>
      answerOf(
        whole ? output : (operation.json?.(output) ?? output),
        operation.isPartial?.(output) ? partialOutcome.http : 200,
      ),
    ),
    Effect.catchIf(isRefusal, (problem) => Effect.succeed(refusalOf(problem, whole))),
  )
}
