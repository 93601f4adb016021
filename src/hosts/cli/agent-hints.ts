import * as Effect from "effect/Effect"
import { CallerIsAgent, type Problem, personOnlyPart } from "../../contract/mod.ts"
import type { Commands } from "./commands.ts"
import { parseCommandLine } from "./request.ts"

/** An agent runs the hints that it is given, so one that only a person may run becomes advice to ask that person. */
export const fitForCaller = Effect.fnUntraced(function* (problem: Problem): Effect.fn.Return<Problem, never, Commands> {
  const { hint, message } = problem
  if (hint === undefined || !(yield* CallerIsAgent)) return problem
  const { parse } = yield* Effect.promise(() => import("shell-quote"))
  const [, ...argv] = parse(hint).filter((word) => typeof word === "string")
  const call = yield* Effect.orElseSucceed(parseCommandLine(argv), () => undefined)
  const withheld = call && personOnlyPart(call.command, call.command.args, call.args)
  if (!withheld) return problem
  return Object.assign(problem, {
    message: `${message}; ask the person, since ${withheld} is theirs to run`,
    hint: undefined,
  })
})
