import { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, repeated } from "../../contract/mod.ts"
import { FileNotFound, resolvePath, type Style } from "../../platform/mod.ts"
import { identifyRepository } from "../../project/mod.ts"
import type { SkillOutcome, SkillStatus } from "../skills/install.ts"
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

const anyway = (verb: "install" | "remove", { id, agent, root }: SkillOutcome | SkillStatus): string =>
  command`skills ${verb} ${id} --agent ${agent} ${root === null ? ["--scope", "global"] : ["--path", root]} --overwrite`

/** What to do about a retired skill that was edited by hand. */
export const editedRetiredText = (skill: SkillOutcome | SkillStatus): string =>
  `${skill.path}, which was edited by hand, though ${skill.replaced_by} replaces it. To keep it as your own, rename the folder and the name in its SKILL.md. To remove it: ${anyway("remove", skill)}`

/** One line for each skill that was left alone, in whole or in part, with what the user can do. */
export const keptLines = (outcomes: ReadonlyArray<SkillOutcome>, verb: "install" | "remove", style: Style) =>
  // Two agents may share a folder.
  Arr.dedupeWith(outcomes, (one, other) => one.path === other.path).flatMap((skill) => {
    const { path, outcome, own_files, replaced_by } = skill
    const kept = style.yellow("kept")
    if (own_files)
      return `${kept} your ${own_files.join(", ")} in ${path}, which is no longer a skill. Move what agents should read to a skill of your own.`
    if (outcome !== "kept") return []
    if (replaced_by) return `${kept} ${editedRetiredText(skill)}`
    return `${kept} ${path}, which was edited by hand. To ${verb} it anyway: ${anyway(verb, skill)}`
  })
