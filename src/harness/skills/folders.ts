// Skills as folders: the shipped ones, the ones that a user has added, and those at a source.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type IoFailed, ioFailed } from "../../contract/mod.ts"
import { byteSize, exists, FileNotFound, git, resolvePath, statOf } from "../../platform/mod.ts"
import { homePath, stagingBeside } from "../../project/mod.ts"
import { InvalidSkill } from "../errors.ts"
import { readText, replaceText } from "../install/disk.ts"
import { asset } from "../installation.ts"
import { isRetired } from "./retired.ts"
import { SKILL_FILE, type Skill, type SkillFile, SkillPath, skillOf } from "./skill.ts"

const MOST_FILES = 200
const LARGEST_FILE_BYTES = 1_000_000
/** Deep enough for `.claude/skills/NAME` and `plugins/NAME/skills/NAME`. */
const DEEPEST_SKILL = 4

interface Found {
  readonly skill: Skill
  /** Links, which could lead anywhere, and files that are not text. */
  readonly left_out: ReadonlyArray<string>
}

type Search = Effect.Effect<ReadonlyArray<Found>, InvalidSkill | IoFailed, FileSystem | Path>

const entriesIn = (folder: string) =>
  Effect.gen(function* () {
    const [fs, { join }] = yield* Effect.all([FileSystem, Path])
    const names = (yield* fs.readDirectory(folder)).filter((name) => name !== ".git" && name !== "node_modules")
    const entries = []
    for (const name of names.sort()) {
      const file = join(folder, name)
      const isLink = yield* Effect.isSuccess(fs.readLink(file))
      entries.push({ name, file, info: isLink ? undefined : yield* fs.stat(file) })
    }
    return entries
  }).pipe(Effect.mapError(ioFailed(`read ${folder}`)))

const readSkill = Effect.fnUntraced(function* (folder: string, shownAs: string) {
  const files: Array<SkillFile> = []
  const left_out: Array<string> = []
  const pending = [{ at: folder, prefix: "" }]
  for (const { at, prefix } of pending) {
    for (const { name, file, info } of yield* entriesIn(at)) {
      const path = prefix + name
      if (!info || !Schema.is(SkillPath)(path)) left_out.push(path)
      else if (info.type === "Directory") pending.push({ at: file, prefix: `${path}/` })
      else if (files.length === MOST_FILES || info.size > LARGEST_FILE_BYTES) {
        const limit = `${MOST_FILES} files of ${byteSize(LARGEST_FILE_BYTES)} each`
        return yield* new InvalidSkill({ message: `${shownAs} is over a skill's limit of ${limit}, at ${path}` })
      } else {
        const text = yield* Effect.catchTag(readText(file), "invalid_settings_file", () => Effect.succeed(undefined))
        if (text === undefined) left_out.push(path)
        else files.push({ path, text, executable: (info.mode & 0o100) !== 0 })
      }
    }
  }
  const skill = yield* Effect.mapError(
    skillOf(files),
    (why) => new InvalidSkill({ message: `${shownAs}/${SKILL_FILE} ${why}` }),
  )
  return { skill, left_out }
})

/** The skill that a folder is, else those beneath it. */
const skillsUnder = (folder: string, shownAs = folder, depth = 0): Search =>
  Effect.gen(function* () {
    const entries = yield* entriesIn(folder)
    if (entries.some(({ name }) => name === SKILL_FILE)) return [yield* readSkill(folder, shownAs)]
    const folders = depth < DEEPEST_SKILL ? entries.filter(({ info }) => info?.type === "Directory") : []
    return (yield* Effect.forEach(folders, ({ name, file }) =>
      skillsUnder(file, `${shownAs}/${name}`, depth + 1),
    )).flat()
  })

const skillsIn = (folder: string) => Effect.map(skillsUnder(folder), (found) => found.map(({ skill }) => skill))

export const shippedSkills = Effect.flatMap(asset("skills"), skillsIn)

const libraryFolder = homePath("skills")

/** The skills that were added on this machine. */
export const addedSkills = Effect.gen(function* () {
  const folder = yield* libraryFolder
  return (yield* exists(folder)) ? yield* skillsIn(folder) : []
})

/** Every skill that can be installed. An added one takes the place of a shipped one of its name. */
export const knownSkills = Effect.zipWith(shippedSkills, addedSkills, (shipped, added) => [
  ...shipped.filter(({ id }) => !added.some((skill) => skill.id === id)),
  ...added.filter(({ id }) => !isRetired(id)),
])

/** Puts a skill's files in the library, or with none takes it out. Half a skill would pass for a whole one. */
const shelve = Effect.fnUntraced(function* (id: string, files: Skill["files"]) {
  const fs = yield* FileSystem
  const { join } = yield* Path
  const library = yield* libraryFolder
  const { contents, draft: old } = yield* stagingBeside(library)
  const [folder, fresh] = [join(library, id), join(contents, id)]
  for (const { path, text, executable } of files)
    yield* replaceText(join(fresh, path), text, executable ? 0o700 : 0o600)
  yield* Effect.gen(function* () {
    yield* fs.makeDirectory(library, { recursive: true, mode: 0o700 })
    if (yield* exists(folder)) yield* fs.rename(folder, old)
    if (files.length > 0) yield* fs.rename(fresh, folder)
  }).pipe(Effect.mapError(ioFailed(`write ${folder}`)), Effect.uninterruptible)
}, Effect.scoped)

export const forgetSkill = (id: string) => shelve(id, [])

/** Keeps a copy of a skill, so that `skills list`, `install` and `update` know it. */
export const keepSkill = ({ id, files }: Skill) => shelve(id, files)

const isGitUrl = (source: string): boolean => /^((https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/i.test(source)

/** The skills in a folder, or in a git repository at `URL` or `URL#branch`. */
export const skillsAt = Effect.fnUntraced(function* (source: string) {
  const [fs, path] = yield* Effect.all([FileSystem, Path])
  if (isGitUrl(source)) {
    const [url = source, branch] = source.split("#")
    const clone = yield* Effect.mapError(fs.makeTempDirectoryScoped(), ioFailed("make a temporary folder"))
    yield* git(clone, "clone", "--quiet", "--depth=1", ...(branch ? [`--branch=${branch}`] : []), "--", url, ".")
    return yield* skillsUnder(clone, url.replace(/\/\/[^/]*@/, "//"))
  }
  const named = yield* resolvePath(source)
  const folder = path.basename(named) === SKILL_FILE ? path.dirname(named) : named
  const info = yield* statOf(folder)
  if (!info) return yield* new FileNotFound({ message: `${source} does not exist` })
  if (info.type !== "Directory")
    return yield* new InvalidSkill({ message: `${source} is not a folder, a ${SKILL_FILE} or a git URL` })
  return yield* skillsUnder(folder)
}, Effect.scoped)
