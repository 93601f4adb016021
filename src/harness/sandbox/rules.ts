// What an agent in a sandbox may have done outside it. Pure rules: everything in a request is that agent's word.
import { type Description, givenMarked, NotFromSandbox } from "../../contract/mod.ts"
import type { Registry, Repository } from "../../project/mod.ts"

const isRelayed = ({ access, effect, localOnly }: Description, input: object): boolean =>
  access?.sandbox === "refreshes"
    ? // It does what the next command outside would, and the agent has no say in what is written.
      effect === "reads" || Object.keys(input).length === 0
    : access?.sandbox !== undefined && access.reach !== "transcripts" && !localOnly

/** Why a sandboxed agent may not make this call, if it may not. */
export const sandboxDenial = (operation: Description, input: object): NotFromSandbox | undefined => {
  const refusal = (what: string) =>
    new NotFromSandbox({ message: `${what} is not allowed from an agent's sandbox; ask a person to run it outside` })
  if (!isRelayed(operation, input)) return refusal(operation.path)
  const [withheld] = givenMarked(operation.input, input, "approval", "folder")
  return withheld && refusal(`${operation.path} with --${withheld.field.replaceAll("_", "-")}`)
}

/**
 * The repository that a write may be made for: the relay's own, or one that is registered exactly as it is named. A
 * write would register any other, and Orlop runs git in registered folders, whose settings can name programs.
 */
export const vouchedFor = (
  named: Repository,
  own: Repository | undefined,
  { links }: Registry,
): Repository | undefined => {
  if (links.some(({ git_dir, remote }) => git_dir === named.git_dir && remote === named.remote)) return named
  return named.git_dir === own?.git_dir ? own : undefined
}
