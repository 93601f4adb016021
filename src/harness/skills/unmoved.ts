// Retired skills in places that a command was not asked about.

import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { callerRepository } from "../../project/mod.ts"
import { readReceipt } from "../install/receipt.ts"
import { isHooked } from "../install/wiring.ts"
import { agents, placesOf, sharersOf, type Target } from "../targets.ts"
import { skillStatuses } from "./install.ts"

const folderOf = (target: Target) => Effect.map(placesOf(target), ({ skills }) => skills)

/** The commands that move the rest over: the user's own, this repository's, and those of others that were set up here. */
export const unmovedBeside = Effect.fnUntraced(function* (asked: ReadonlyArray<Target>) {
  const [repository, { setups }] = yield* Effect.all([callerRepository, readReceipt])
  const roots = Arr.dedupe([null, repository?.root ?? null, ...setups.map(({ root }) => root)])
  const covered = yield* Effect.forEach(asked, folderOf)
  const isBehind = (target: Target) =>
    Effect.gen(function* () {
      if (covered.includes(yield* folderOf(target))) return false
      if (!(yield* skillStatuses(target, [])).some(({ state }) => state === "retired")) return false
      // A shared folder may be there only for another agent, and this one would gain an instruction file.
      return (yield* isHooked(target)) || !(yield* Effect.exists(yield* sharersOf(target), isHooked))
      // A fault in another folder is no reason for this command to fail.
    }).pipe(Effect.orElseSucceed(() => false))
  const commands: Array<string> = []
  for (const root of roots) {
    const behind = yield* Effect.filter(agents, (agent) => isBehind({ agent, root }))
    const flags = [...behind.flatMap((agent) => ["--agent", agent]), ...(root === null ? [] : ["--path", root])]
    if (behind.length > 0) commands.push(command`skills update ${flags}`)
  }
  return commands
})
