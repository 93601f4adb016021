import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command, ioFailed } from "../../contract/mod.ts"
import { Machine, statOf } from "../../platform/mod.ts"
import { stagingBeside } from "../../project/mod.ts"
import { NotEmpty } from "../errors.ts"
import { MANIFEST_FILE } from "./manifest.ts"

type Template = "world" | "specialist" | "full"

/** The name that the shipped examples go by, replaced with the new plugin's. */
const EXAMPLE_NAME = "my-depot"

const WORLD = ["world/warehouse.js", "world/warehouse.test.js"]
const SPECIALIST = ["specialist/adviser.js", "specialist/adviser.test.js"]
const SOURCES: Readonly<Record<Template, ReadonlyArray<string>>> = {
  world: WORLD,
  specialist: SPECIALIST,
  full: [...WORLD, ...SPECIALIST],
}

const FULL_ENTRY = `import { adviser } from "./adviser.js"
import warehouse from "./warehouse.js"

/** @type {import("orlop/plugin").PluginFactory} */
export default (context) => ({ ...warehouse(context), specialists: [adviser("${EXAMPLE_NAME}.transfer-bin")] })
`

/** Writes a new plugin from the examples that Orlop ships, and names its files. */
export const scaffold = (name: string, template: Template, folder: string) =>
  Effect.gen(function* () {
    const [fs, paths, machine] = yield* Effect.all([FileSystem, Path, Machine])
    const examples = paths.join(yield* machine.packageRoot, "examples", "plugins")
    const example = (file: string) => fs.readFileString(paths.join(examples, file))
    const there = yield* statOf(folder)
    if (there && (there.type !== "Directory" || (yield* fs.readDirectory(folder)).length > 0)) {
      return yield* new NotEmpty({
        message: `${folder} is not an empty folder`,
        hint: command`engine plugins init --help`,
      })
    }

    const files = new Map<string, string>()
    for (const source of SOURCES[template]) files.set(paths.basename(source), yield* example(source))
    const manifest = yield* example(`${template === "specialist" ? "specialist" : "world"}/${MANIFEST_FILE}`)
    const withAdviser = manifest
      .replace('"warehouse.js"', '"index.js"')
      .replace(/^( *)"providers"/m, `$1"specialists": ["${EXAMPLE_NAME}.adviser"],\n$&`)
    files.set(MANIFEST_FILE, template === "full" ? withAdviser : manifest)
    if (template === "full") files.set("index.js", FULL_ENTRY)
    const about = { name, version: "0.1.0", type: "module", scripts: { test: "node --test" } }
    files.set("package.json", `${JSON.stringify({ ...about, devDependencies: { orlop: "*" } }, null, 2)}\n`)

    // Half a plugin would make the next run refuse the folder.
    yield* fs.makeDirectory(paths.dirname(folder), { recursive: true })
    const staged = there ? folder : paths.join((yield* stagingBeside(folder)).contents, name)
    yield* fs.makeDirectory(staged, { recursive: true })
    for (const [file, text] of files) {
      yield* fs.writeFileString(paths.join(staged, file), text.replaceAll(EXAMPLE_NAME, name))
    }
    if (staged !== folder) yield* fs.rename(staged, folder)
    return [...files.keys()].sort()
  }).pipe(
    Effect.scoped,
    Effect.catchTag("SystemError", "BadArgument", (error) => ioFailed(`write a plugin to ${folder}`)(error)),
  )
