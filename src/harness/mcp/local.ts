import * as Effect from "effect/Effect"
import { fieldsMarked, NotFromSandbox, type OperationOn, type Redactor, Refused } from "../../contract/mod.ts"
import { Caller } from "../../project/mod.ts"
import { VerifyRequired } from "../../task/mod.ts"
import { sandboxDenial } from "../sandbox/rules.ts"
import { type AgentFolder, requireAgentFolder } from "./callers.ts"
import { type Binding, type Tool, type ToolSet, toolsOf } from "./tools.ts"

class VerifyInSandbox extends Refused(VerifyRequired.code) {}

/**
 * On the agent's own machine a tool includes the local step, so `task_done` runs verify commands. Where that step only
 * reads or writes a file, the tool takes or gives the content instead.
 *
 * This process is outside the agent's sandbox, if it has one. Such an agent gets only what the relay would give it, and
 * has to run verify commands from its shell: they run files that it can write.
 */
export const onThisMachine = <R>(operation: OperationOn<R>): Binding<R | Caller | Redactor> => {
  const { path, effect, access, input } = operation
  const takesFile = fieldsMarked(operation.args, "file").length > 0
  const whole: Binding<R | Redactor>["run"] = takesFile
    ? operation.serve
    : (args) => Effect.map(operation.execute(args), ({ output }) => output)
  const withoutLocalStep: Binding<R | Redactor>["run"] = (args) =>
    Effect.mapError(operation.serve(args), (problem) =>
      problem._tag === VerifyRequired.code
        ? new VerifyInSandbox({
            message: "verify commands have to run inside your sandbox, so finish this task from your shell",
            missing: problem.missing,
            hint: problem.hint,
          })
        : problem,
    )
  // A portable part that takes a report of the commands that ran refuses by itself where it needs one.
  const standsAlone = takesFile || operation.args === input || fieldsMarked(input, "report").length > 0
  const fromSandbox: Binding<R | Redactor>["run"] = (args) => {
    // A tool may also read transcripts, which the relay leaves the sandbox to read by itself.
    const denial = effect === "reads" && access?.sandbox ? undefined : sandboxDenial(operation, args)
    if (denial) return denial
    if (access?.sandbox === "whole") return whole(args)
    if (standsAlone) return withoutLocalStep(args)
    return new NotFromSandbox({ message: `${path} runs git, so run it from your shell, inside your sandbox` })
  }
  return {
    schema: takesFile ? input : operation.args,
    run: (args) => Effect.flatMap(Caller, ({ via }) => (via === "sandbox" ? fromSandbox : whole)(args)),
  }
}

export const localTools = <R>(
  operations: ReadonlyArray<OperationOn<R>>,
  set: ToolSet,
  folder: AgentFolder,
): ReadonlyArray<Tool<R | Caller | Redactor>> =>
  toolsOf(operations, set, (operation) => {
    const { schema, run } = onThisMachine(operation)
    return { schema, run: (args) => Effect.zipRight(requireAgentFolder(folder, operation), run(args)) }
  })
