// What keeps an agent from Orlop although setup has connected it. `doctor` and setup's closing notes both say these.

import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { exists } from "../../platform/mod.ts"
import { findRepository } from "../../project/mod.ts"
import { harnesses, type Inspection } from "../agents/mod.ts"
import { onPath } from "../installation.ts"
import { isWindows } from "../platform.ts"
import { siteOf, type Target } from "../targets.ts"
import { Draft } from "./draft.ts"
import { connectionsOf } from "./wiring.ts"

const inspectionOf = Effect.fnUntraced(function* (target: Target, here: string) {
  const [site, draft, { basename, dirname }] = yield* Effect.all([siteOf(target), Draft, Path])
  const context = yield* Effect.context<Effect.Effect.Context<ReturnType<typeof draft.read>>>()
  const gitDir = Option.getOrUndefined(yield* findRepository(here))?.git_dir ?? ""
  const { env } = site.machine
  const isMac = yield* exists("/System/Library/CoreServices")
  return {
    ...site,
    here,
    mainWorktree: basename(gitDir) === ".git" ? dirname(gitDir) : here,
    read: (file) =>
      Effect.orElseSucceed(Effect.provide(draft.read(file), context), () => ({ text: undefined, memo: {} })),
    systemFolder: ({ linux, mac, windows }) =>
      site.join(env.ORLOP_SYSTEM_ROOT ?? "", isWindows(env) ? windows : isMac ? mac : linux),
  } satisfies Inspection
})

const missingPrograms = Effect.fnUntraced(function* (target: Target, { read }: Inspection) {
  const { isAbsolute, parse } = yield* Path
  const missing: Array<string> = []
  for (const { file, edit } of yield* connectionsOf(target)) {
    for (const program of edit.starts?.(yield* read(file)) ?? []) {
      const isPath = isAbsolute(program)
      const isThere = isPath ? yield* exists(program) : Option.isSome(yield* onPath(parse(program).name))
      if (!isThere)
        missing.push(`${file} starts ${program}, which ${isPath ? "does not exist" : "is not on your PATH"}`)
    }
  }
  return missing
})

/** For the agent as if it were started in `here`, the top of a repository or any other folder. */
export const obstaclesOf = Effect.fnUntraced(function* (target: Target, here: string) {
  const inspection = yield* inspectionOf(target, here)
  const own = yield* harnesses[target.agent].obstacles?.(inspection) ?? Effect.succeed([])
  return Arr.dedupe([
    ...(yield* missingPrograms(target, inspection)),
    ...own.filter((each) => typeof each === "string"),
  ])
})
