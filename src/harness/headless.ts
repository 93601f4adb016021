import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Machine, resolvePath, textOfFile } from "../platform/mod.ts"
import { HeadlessAgents } from "../run/mod.ts"
import { AGENT_NAMES, harnesses } from "./agents/mod.ts"

/** The agents that `orlop run` starts by name, as this user has set them up. */
export const layerHeadlessAgents: Layer.Layer<HeadlessAgents, never, Machine | FileSystem | Path> = Layer.effect(
  HeadlessAgents,
  Effect.gen(function* () {
    const [{ env }, fs] = [yield* Machine, yield* FileSystem]
    const found = yield* Effect.forEach(AGENT_NAMES, (name) =>
      Effect.gen(function* () {
        const { headless, aliases, userFolder } = harnesses[name]
        if (!headless) return []
        const folder = yield* resolvePath(userFolder(env))
        const textOf = (file: string) => Effect.provideService(textOfFile(`${folder}/${file}`), FileSystem, fs)
        const settings = (...files: ReadonlyArray<string>) =>
          Effect.map(Effect.forEach(files, textOf), (texts) => texts.join("\n"))
        return [{ name, spellings: [name, ...aliases], agent: yield* headless({ env, settings }) }]
      }),
    )
    const all = found.flat()
    return {
      names: all.map(({ name }) => name),
      find: (typed) => all.find(({ spellings }) => spellings.includes(typed.trim().toLowerCase()))?.agent,
    }
  }),
)
