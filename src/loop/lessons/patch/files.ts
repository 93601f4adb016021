// The instruction files that take lessons.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { ioFailed } from "../../../contract/mod.ts"
import { DocumentKinds } from "../../../graph/mod.ts"
import {
  draftBeside,
  exists,
  flushFile,
  InvalidFile,
  namesInFolder,
  slashed,
  statOf,
  throughDraft,
} from "../../../platform/mod.ts"
import { LARGEST_FILE, withImports } from "../../nudges/loaded.ts"

export interface Target {
  /** From the repository's top. For a link, it is the file that the link leads to. */
  readonly path: string
  /** Undefined if it is yet to be made. */
  readonly text: string | undefined
  /** The texts of the files that it imports. */
  readonly imported: ReadonlyArray<string>
  /** It imports a file that takes the lessons, so it needs none itself. */
  readonly isServed: boolean
}

const SHARED = "AGENTS.md"
/** Each is read by an agent that reads none of the others, and that follows imports. */
const OF_ONE_AGENT = [["CLAUDE.md", ".claude/CLAUDE.md"], ["GEMINI.md"]]

const opened = Effect.fnUntraced(function* (root: string, name: string) {
  const [fs, { join, relative, isAbsolute }] = yield* Effect.all([FileSystem, Path])
  const invalid = (why: string) => new InvalidFile({ message: `${name} ${why}` })
  const real = yield* Effect.mapError(fs.realPath(join(root, name)), () => invalid("is a link that leads nowhere"))
  const path = slashed(relative(root, real))
  if (isAbsolute(path) || path.startsWith("../")) return yield* invalid("is a link out of the repository")
  const info = yield* statOf(real)
  if (info?.type !== "File" || !DocumentKinds.kindOf(path)) return yield* invalid("is not a Markdown file")
  if (info.size > LARGEST_FILE) return yield* invalid("is too large for an instruction file")
  const bytes = yield* Effect.mapError(fs.readFile(real), () => invalid("cannot be read"))
  const text = yield* Effect.orElseSucceed(
    Effect.try(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes)),
    () => "\0",
  )
  if (text.includes("\0")) return yield* invalid("is not UTF-8 text; save it as UTF-8")
  const imports = name.toUpperCase() === SHARED.toUpperCase() ? [] : [...(yield* withImports(root, [real]))]
  return { path, real, text, imports: imports.filter(([file]) => file !== real) }
})

/** Those at the top that agents load, each once, else a new AGENTS.md. Fails if there are some and none will do. */
export const targetsIn = Effect.fnUntraced(function* (root: string) {
  const [{ join }, atTop] = [yield* Path, yield* namesInFolder(root)]
  const spelled = Effect.fnUntraced(function* (name: string) {
    if (atTop.includes(name) || (name.includes("/") && (yield* exists(join(root, name))))) return [name]
    return atTop.filter((each) => each.toLowerCase() === name.toLowerCase())
  })
  const found = yield* Effect.forEach([[SHARED], ...OF_ONE_AGENT], (names) => Effect.forEach(names, spelled))
  const names = found.flatMap((spellings) => spellings.flat().slice(0, 1))
  const [refusals, all] = yield* Effect.partition(names, (name) => opened(root, name))
  if (all.length === 0 && refusals[0]) return yield* refusals[0]
  const files = all.filter(({ path }, at) => all.findIndex((each) => each.path === path) === at)
  const targets = files.map(({ path, text, imports }, at): Target => {
    const isServed = files.slice(0, at).some(({ real }) => imports.some(([file]) => file === real))
    return { path, text, imported: imports.map(([, text]) => text), isServed }
  })
  const fresh: Target = { path: SHARED, text: undefined, imported: [], isServed: false }
  return {
    targets: targets.length > 0 ? targets : [fresh],
    warnings: refusals.map(({ message }) => `${message}, so it is left alone`),
  }
})

/** A rename would get round a file's being read-only. */
export const requireWritable = Effect.fnUntraced(function* (file: string) {
  const info = yield* statOf(file)
  if (info && (info.mode & 0o222) === 0)
    return yield* new InvalidFile({ message: `${file} is read-only, so nothing was changed` })
})

/** In one step, with the mode and owner that it had. */
export const replaceFile = Effect.fnUntraced(function* (path: string, text: string) {
  const [fs, old] = [yield* FileSystem, yield* statOf(path)]
  const draft = yield* draftBeside(path, () => Effect.succeed(true))
  const asItWas = old
    ? [
        Effect.ignore(Effect.flatMap(Option.all([old.uid, old.gid]), ([uid, gid]) => fs.chown(draft, uid, gid))),
        fs.chmod(draft, old.mode & 0o7777),
      ]
    : []
  const steps = [fs.writeFileString(draft, text, { flag: "wx", mode: old ? 0o600 : 0o666 }), flushFile(draft)]
  yield* Effect.mapError(throughDraft({ draft, path }, Effect.all([...steps, ...asItWas])), ioFailed(`write ${path}`))
})
