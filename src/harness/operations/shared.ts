import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, repeated } from "../../contract/mod.ts"
import { FileNotFound, resolvePath, type Style } from "../../platform/mod.ts"
import { identifyRepository } from "../../project/mod.ts"
import type { SkillOutcome } from "../skills/install.ts"
import { AgentChoice } from "../targets.ts"

export const agentField = repeated(AgentChoice, "the agent (default: each one found on this machine, else claude)")

/** A folder that the caller named, with the repository that holds it. `root` is the top of that, else the folder. */
export const folderAt = Effect.fnUntraced(function* (named: string) {
  const folder = yield* Effect.mapError(
    (yield* FileSystem).realPath(yield* resolvePath(named)),
    () => new FileNotFound({ message: `${named} does not exist` }),
  )
  const repository = Option.getOrUndefined(yield* identifyRepository(folder))
  return { repository, root: repository?.root ?? folder }
})

/** One line for each skill that was left alone, with the command that would not leave it. */
export const keptLines = (outcomes: ReadonlyArray<SkillOutcome>, verb: "install" | "remove", style: Style) =>
  outcomes
    .filter(({ outcome }) => outcome === "kept")
    .map(({ id, path, agent, scope }) => {
      const anyway = command`skills ${verb} ${id} --agent ${agent} --scope ${scope} --overwrite`
      return `${style.yellow("kept")} ${path}, which was edited by hand. To ${verb} it anyway: ${anyway}`
    })
