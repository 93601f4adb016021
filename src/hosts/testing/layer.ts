import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import type { TestServices } from "effect/TestServices"
import type { Services } from "../../catalogue.ts"
import type { Environment, Machine } from "../../platform/mod.ts"
import { Ids } from "../../store/mod.ts"
import { PauseBetweenWrites } from "../../task/mod.ts"
import { layerPlatform } from "../node/core.ts"
import { layerCaller, layerServices, type OrlopHost } from "../node/library.ts"
import { nodeMachine } from "../node/machine.ts"
import type { Host } from "../node/operations.ts"
import { IN_MEMORY } from "../node/sqlite.ts"

export interface TestOptions {
  /** Where the test clock starts. Default: 2026-01-15T12:00:00Z. */
  readonly now?: string
  readonly seed?: number
  /** Variables to add. None is inherited but `PATH`. `ORLOP_BACKEND` replaces the in-memory store. */
  readonly env?: Environment
}

const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => realpathSync(mkdtempSync(join(tmpdir(), "orlop-test-")))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

const isolatedMachine = (folder: string, env: Environment): Machine["Type"] => {
  const cwd = join(folder, "work")
  mkdirSync(cwd)
  const isolated = {
    PATH: process.env.PATH,
    USER: "tester",
    HOME: join(folder, "home"),
    ORLOP_HOME: join(folder, "orlop"),
    CLAUDE_CONFIG_DIR: join(folder, "claude"),
    CODEX_HOME: join(folder, "codex"),
    ORLOP_SYSTEM_ROOT: join(folder, "system"),
  }
  return { ...nodeMachine({ ...isolated, ...env }, cwd), interactive: false, stdin: Effect.succeed(new Uint8Array()) }
}

/** All of Orlop on an in-memory store, a test clock, seeded ids and a scratch folder that is removed afterwards. */
export const layerTest = ({
  now = "2026-01-15T12:00:00Z",
  seed = 1,
  env = {},
}: TestOptions = {}): Layer.Layer<Services | OrlopHost | Host | TestServices> =>
  Layer.unwrapScoped(
    Effect.gen(function* () {
      yield* TestClock.setTime(new Date(now))
      const machine = isolatedMachine(yield* scratchFolder, env)
      const database = env.ORLOP_BACKEND === undefined ? IN_MEMORY : undefined
      return layerServices.pipe(
        Layer.provideMerge(layerCaller(undefined)),
        Layer.provideMerge(layerPlatform(machine, { database, ids: Ids.seeded(seed) })),
        Layer.fresh,
      )
    }),
  ).pipe(
    // On a test clock, a pause would never end.
    Layer.provideMerge(Layer.succeed(PauseBetweenWrites, Duration.zero)),
    Layer.provideMerge(TestContext.TestContext),
  )
