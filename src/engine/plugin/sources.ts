import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { IoFailed, Problem } from "../../contract/mod.ts"
import { exists, Machine, readUserText, resolvePath } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { InvalidManifest } from "../errors.ts"
import type { PluginFailure } from "../rules/records.ts"
import { pluginSources } from "../settings.ts"
import type { PluginFactory } from "./api.ts"
import { MANIFEST_FILE, type Manifest, ManifestFile } from "./manifest.ts"
import { parseManifest } from "./validate.ts"

/** A plugin whose manifest has been read, and none of whose code has run. */
export interface Installed {
  readonly manifest: Manifest
  /** Its folder, or `built in`. */
  readonly source: string
  readonly factory: Effect.Effect<PluginFactory, Problem>
}

export const builtIn = (manifest: typeof ManifestFile.Encoded, factory: PluginFactory): Installed => ({
  manifest: Schema.decodeSync(ManifestFile)(manifest),
  source: "built in",
  factory: Effect.succeed(factory),
})

/** The plugins that come with Orlop. */
export class BuiltInPlugins extends Context.Tag("orlop/BuiltInPlugins")<BuiltInPlugins, ReadonlyArray<Installed>>() {}

/** How this machine loads a plugin's code. */
export class PluginHost extends Context.Tag("orlop/PluginHost")<
  PluginHost,
  { readonly importFactory: (file: string) => Effect.Effect<PluginFactory, IoFailed> }
>() {}

const MANIFEST_LIMIT_BYTES = 1_000_000

export const readPlugin = Effect.fnUntraced(function* (
  path: string,
): Effect.fn.Return<Installed, InvalidManifest | IoFailed, PluginHost | Machine | FileSystem | Path> {
  const paths = yield* Path
  const given = yield* resolvePath(path)
  const folder = paths.basename(given) === MANIFEST_FILE ? paths.dirname(given) : given
  const file = paths.join(folder, MANIFEST_FILE)
  const text = yield* Effect.catchTag(
    readUserText(file, MANIFEST_LIMIT_BYTES),
    "file_not_found",
    "invalid_file",
    ({ message }) => new InvalidManifest({ message }),
  )
  const manifest = yield* parseManifest(file, text)
  return { manifest, source: folder, factory: (yield* PluginHost).importFactory(paths.join(folder, manifest.entry)) }
})

/** The folder of an npm package that is installed under `ORLOP_HOME`, or beside Orlop. */
const findPackage = Effect.fnUntraced(function* (name: string) {
  const [{ join }, { home, packageRoot }] = yield* Effect.all([Path, Machine])
  const root = yield* packageRoot
  const folders = [join(home, "node_modules", name), join(root, "node_modules", name), join(root, "..", name)]
  return Option.getOrUndefined(yield* Effect.findFirst(folders, (folder) => exists(join(folder, "package.json"))))
})

const folderOf = Effect.fnUntraced(function* (source: string) {
  if (source.startsWith("~") || (yield* Path).isAbsolute(source)) return source
  // A relative folder would let whichever repository the engine is started in supply the code.
  const folder = source.startsWith(".") ? undefined : yield* findPackage(source)
  if (folder) return folder
  return yield* new InvalidManifest({ message: "it is neither an absolute folder nor an installed package" })
})

export const describeProblem = ({ message, missing }: Problem): string =>
  missing ? `${message}: ${missing.join("; ")}` : message

/** The built-in plugins, then those that the user's config names. One that cannot be read leaves the rest. */
export const installedPlugins = Effect.gen(function* () {
  const plugins = [...(yield* BuiltInPlugins)]
  const failures: Array<PluginFailure> = []
  for (const source of yield* (yield* Settings).get(pluginSources)) {
    const read = yield* Effect.either(Effect.flatMap(folderOf(source), readPlugin))
    if (Either.isLeft(read)) failures.push({ plugin: source, reason: describeProblem(read.left) })
    else if (plugins.some(({ manifest }) => manifest.id === read.right.manifest.id)) {
      failures.push({ plugin: source, reason: `another plugin has the id ${read.right.manifest.id}` })
    } else plugins.push(read.right)
  }
  return { plugins, failures }
})
