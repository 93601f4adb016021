import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { ioFailed } from "../../contract/mod.ts"
import { type PluginApi, PluginHost } from "../../engine/mod.ts"
import { Machine } from "../../platform/mod.ts"

const TEST_TIMEOUT_MS = 600_000

// `require` loads ES modules too, and unlike `import()` it works from the bin's cached chunks.
const requireFactory = (file: string): PluginApi.PluginFactory => {
  const exported = createRequire(file)(file)
  const factory = exported?.default ?? exported
  if (typeof factory !== "function") throw new Error("its default export is not a function")
  return factory
}

export const layerPluginHost: Layer.Layer<PluginHost, never, Machine> = Layer.effect(
  PluginHost,
  Effect.map(Machine, ({ home, packageRoot, env }) => ({
    findPackage: (name) =>
      Effect.map(packageRoot, (root) =>
        [join(home, "node_modules"), join(root, "node_modules"), join(root, "..")]
          .map((modules) => join(modules, name))
          .find((folder) => existsSync(join(folder, "package.json"))),
      ),
    importFactory: (file) => Effect.try({ try: () => requireFactory(file), catch: ioFailed(`load ${file}`) }),
    runTests: (cwd) =>
      Effect.async((resume, signal) => {
        const options = { cwd, env, signal, timeout: TEST_TIMEOUT_MS, maxBuffer: 2 ** 26 }
        execFile(process.execPath, ["--test", "--test-reporter=spec"], options, (error, stdout, stderr) =>
          resume(Effect.succeed({ passed: error === null, output: stdout + stderr })),
        )
      }),
  })),
)
