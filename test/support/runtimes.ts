// The deployments in examples/, as they are written, on real Deno and workerd: `npm ci --prefix test/runtimes`.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { root } from "./data.ts"

const modules = join(root, "test/runtimes/node_modules")
const require = createRequire(`${modules}/`)

export const hasRuntimes = existsSync(modules)

if (!hasRuntimes && process.env.ORLOP_TEST_REQUIRE_RUNTIMES) throw new Error(`Deno and workerd are not in ${modules}`)

export const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "orlop-runtime-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

/** Yields the server's URL. Its data is in `folder`, or in a new one. */
export const onDeno = (env, folder?: string) =>
  Effect.gen(function* () {
    const cwd = folder ?? (yield* scratchFolder)
    const deno = yield* Effect.acquireRelease(
      Effect.sync(() =>
        spawn(
          require("deno/install_api.cjs").runInstall(),
          ["run", "--no-lock", "--cached-only", "--allow-all", join(root, "examples/deno/main.js")],
          {
            cwd,
            env: { ...process.env, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1", PORT: "0", ...env },
            stdio: ["ignore", "inherit", "pipe"],
          },
        ),
      ),
      (child) => Effect.promise(async () => child.kill("SIGKILL") && (await once(child, "exit"))),
    )
    return yield* Effect.async<string>((resume) => {
      let printed = ""
      deno.stderr.on("data", (text) => {
        printed += text
        const url = /Listening on (http:\S+)\//.exec(printed)?.[1]
        if (url) resume(Effect.succeed(url))
      })
      deno.on("exit", () => resume(Effect.die(new Error(`Deno stopped: ${printed}`))))
    })
  })

/** As `onDeno`. The Worker is bundled as Wrangler does it, and configured from the example's own file. */
export const onWorkerd = (env, folder?: string) =>
  Effect.gen(function* () {
    const example = join(root, "examples/cloudflare")
    const config = JSON.parse(readFileSync(join(example, "wrangler.json"), "utf8"))
    const { outputFiles } = yield* Effect.promise(() =>
      require("esbuild").build({
        entryPoints: [join(example, config.main)],
        bundle: true,
        format: "esm",
        conditions: ["workerd", "worker", "browser"],
        external: ["node:*"],
        write: false,
      }),
    )
    const inSqlite = config.migrations.flatMap(({ new_sqlite_classes }) => new_sqlite_classes)
    const options = {
      host: "127.0.0.1",
      port: 0,
      cf: false,
      modulesRoot: example,
      modules: [{ type: "ESModule", path: join(example, config.main), contents: outputFiles[0].text }],
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: config.compatibility_flags,
      bindings: { ...config.vars, ...env },
      durableObjects: Object.fromEntries(
        config.durable_objects.bindings.map(({ name, class_name }) => [
          name,
          { className: class_name, useSQLite: inSqlite.includes(class_name) },
        ]),
      ),
      durableObjectsPersist: folder ?? (yield* scratchFolder),
    }
    const workerd = yield* Effect.acquireRelease(
      Effect.sync(() => new (require("miniflare").Miniflare)(options)),
      (started) => Effect.promise(() => started.dispose()),
    )
    return (yield* Effect.promise(() => workerd.ready)).origin
  })
