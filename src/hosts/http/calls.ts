import * as Effect from "effect/Effect"
import { errorClasses, type Problem, partialOutcome, type ServedOn } from "../../contract/mod.ts"
import type { Caller, Projects } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import { type Admission, type Answer, type CurrentKey, serveAdmitted, type Visitor } from "../../team/mod.ts"
import { answerOf, refusalOf } from "./messages.ts"

/** What a server must hold for operations that need `R`: the rest comes with each request. */
export type Serving<R> = Exclude<R, Caller | Projects | CurrentKey> | Projects | Store

/** A request for an operation, once its key is known. It is plain data, so another thread can answer it. */
export interface Call {
  readonly path: string
  readonly visitor: Visitor
  readonly input: Readonly<Record<string, unknown>>
  /** The whole output is wanted, where `--json` prints only a part. */
  readonly whole: boolean
}

/** Answers reads of a project beside the server. Where it gives nothing, the server answers the call itself. */
export type Reader = (call: Call) => Effect.Effect<Answer | undefined>

/** A refusal can follow a change that stands, such as the evidence of a failed verify command. A fault undoes all. */
const isRefusal = ({ errorClass }: Problem): boolean =>
  errorClass !== "needs_operator" && errorClasses[errorClass].http < 500

export const answerTo = <R>(
  admission: Admission<ServedOn<R>>,
  { input, whole }: Call,
): Effect.Effect<Answer, Problem, Serving<R>> => {
  const { operation } = admission
  return serveAdmitted(admission, input).pipe(
    Effect.map((output) =>
      answerOf(
        whole ? output : (operation.json?.(output) ?? output),
        operation.isPartial?.(output) ? partialOutcome.http : 200,
      ),
    ),
    Effect.catchIf(isRefusal, (problem) => Effect.succeed(refusalOf(problem))),
  )
}
