// Putting skills in an agent's folder and taking them out, on a `Draft`.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { ioFailed } from "../../contract/mod.ts"
import { counted, grouped, StringOrNull, Strings } from "../../platform/mod.ts"
import { instructionsEdit } from "../edits/instructions.ts"
import { InvalidSettingsFile, InvalidSkill } from "../errors.ts"
import { destinationOf } from "../install/disk.ts"
import { Draft, drafting } from "../install/draft.ts"
import { asset, Installation } from "../installation.ts"
import { Agent, agents, InstallScope, placesOf, scopeOf, sharersOf, type Target } from "../targets.ts"
import { type Entry, fingerprintsOf, Manifest, SkillState, stateOf } from "./manifest.ts"
import { isRetired, successorOf } from "./retired.ts"
import { commandsIn, fingerprint, type Skill } from "./skill.ts"

const MANIFEST_FILE = ".orlop-skills.json"
const MOST_COMMANDS = 1000
const LONGEST_COMMAND = 4000

const Located = {
  agent: Agent,
  scope: InstallScope,
  /** The repository, in the project scope. */
  root: StringOrNull,
  id: Schema.String,
  path: Schema.String,
  /** For a retired skill, the one that has taken over. */
  replaced_by: Schema.optional(Schema.String),
}

export const SkillStatus = Schema.Struct({ ...Located, version: Schema.String, state: SkillState })
export type SkillStatus = typeof SkillStatus.Type

export const SkillOutcome = Schema.Struct({
  ...Located,
  /** `kept` is a skill that was edited by hand, and so left alone. */
  outcome: Schema.Literal("installed", "updated", "unchanged", "removed", "kept"),
  /** What the user put in the folder of a retired skill, which stays there. */
  own_files: Schema.optional(Strings),
})
export type SkillOutcome = typeof SkillOutcome.Type

interface InstallOptions {
  /** Replace or remove a skill even if it was edited by hand. */
  readonly overwrite?: boolean
  readonly bySetup?: boolean
}

const inSkillsFolder = (target: Target, ...names: ReadonlyArray<string>) =>
  Effect.zipWith(Path, placesOf(target), (path, { skills }) => path.join(skills, ...names))

const readManifest = Effect.fnUntraced(function* (target: Target) {
  const file = yield* inSkillsFolder(target, MANIFEST_FILE)
  const { text = "{}" } = yield* (yield* Draft).read(file)
  const manifest = yield* Effect.mapError(
    Schema.decode(Schema.parseJson(Manifest), { onExcessProperty: "error" })(text.trim()),
    () => new InvalidSettingsFile({ message: `${file} is damaged; delete it and run this again` }),
  )
  return new Map(Object.entries(manifest))
})

const saveManifest = Effect.fnUntraced(function* (target: Target, manifest: ReadonlyMap<string, Entry>) {
  const text = manifest.size === 0 ? undefined : `${JSON.stringify(Object.fromEntries(manifest), null, 2)}\n`
  yield* (yield* Draft).edit(yield* inSkillsFolder(target, MANIFEST_FILE), { target, part: "skills" }, (file) =>
    Either.right(file.text?.replaceAll("\r\n", "\n") === text ? file : { ...file, text }),
  )
})

const inspect = Effect.fnUntraced(function* (
  target: Target,
  id: string,
  entry: Entry | undefined,
  wanted: Entry["files"],
) {
  const draft = yield* Draft
  const found: Record<string, string> = {}
  for (const path of Object.keys({ ...entry?.files, ...wanted })) {
    const { text } = yield* draft.read(yield* inSkillsFolder(target, id, path))
    if (text !== undefined) found[path] = fingerprint(text)
  }
  const path = yield* inSkillsFolder(target, id)
  const located = {
    agent: target.agent,
    root: target.root,
    scope: scopeOf(target),
    id,
    path,
    replaced_by: successorOf(id),
  }
  return { located, found, state: stateOf(found, entry?.files, wanted) }
})

const writeFile = Effect.fnUntraced(function* (
  target: Target,
  id: string,
  path: string,
  text: string | undefined,
  executable = false,
) {
  const purpose = { target, part: "skills", executable, ownFolder: yield* inSkillsFolder(target, id) } as const
  yield* (yield* Draft).edit(yield* inSkillsFolder(target, id, path), purpose, (file) =>
    Either.right({ ...file, text }),
  )
})

const editInstructions = Effect.fnUntraced(function* (target: Target, file: string, step: "add" | "remove") {
  const body = yield* (yield* FileSystem)
    .readFileString(yield* asset("instructions.md"))
    .pipe(Effect.mapError(ioFailed("read the shipped instructions")))
  yield* (yield* Draft).edit(file, { target, part: "instructions" }, instructionsEdit(body)[step])
})

/**
 * A repository's instruction file points at the skills for as long as any agent that reads it has some. One that is
 * `leaving` does not count, though another may keep the folder that they share.
 */
export const releaseInstructions = Effect.fnUntraced(function* (target: Target, leaving?: Agent) {
  const { instructions } = yield* placesOf(target)
  if (instructions === undefined) return
  const file = yield* destinationOf(instructions)
  const isWanted = yield* Effect.exists(agents, (agent) =>
    Effect.gen(function* () {
      const other = { agent, root: target.root }
      const theirs = agent === leaving ? undefined : (yield* placesOf(other)).instructions
      return theirs !== undefined && (yield* destinationOf(theirs)) === file && (yield* readManifest(other)).size > 0
    }),
  )
  if (!isWanted) yield* editInstructions(target, instructions, "remove")
})

/** Refuses a skill that would teach a command that this Orlop does not have. */
export const checkCommands = Effect.fnUntraced(function* (
  skill: Skill,
): Effect.fn.Return<void, InvalidSkill, Installation> {
  const { mistakeIn } = yield* Installation
  const lines = commandsIn(skill)
  if (lines.length > MOST_COMMANDS || lines.some(({ length }) => length > LONGEST_COMMAND)) {
    const limit = `${grouped(MOST_COMMANDS)} orlop commands of ${grouped(LONGEST_COMMAND)} characters each`
    return yield* new InvalidSkill({ message: `skill ${skill.id} is over the limit of ${limit}` })
  }
  const mistakes = yield* Effect.forEach(lines, mistakeIn)
  const missing = lines.flatMap((line, at) => (mistakes[at] === undefined ? [] : `${line}: ${mistakes[at]}`))
  if (missing.length === 0) return
  const message = `skill ${skill.id} teaches ${counted(missing.length, "command")} that Orlop would refuse`
  return yield* new InvalidSkill({ message, missing })
})

/** How each of `skills` stands, and each other skill that Orlop has put there. */
export const skillStatuses = Effect.fnUntraced(function* (target: Target, skills: ReadonlyArray<Skill>) {
  const manifest = yield* readManifest(target)
  const wanted = new Map<string, Pick<Entry, "version" | "files">>([
    ...manifest,
    ...skills.map((skill) => [skill.id, { version: skill.version, files: fingerprintsOf(skill) }] as const),
  ])
  const statuses = yield* Effect.forEach(wanted, ([id, { version, files }]) =>
    Effect.map(
      inspect(target, id, manifest.get(id), files),
      ({ located, state }): SkillStatus => ({
        ...located,
        version: manifest.get(id)?.version ?? version,
        state: isRetired(id) && state === "installed" ? "retired" : state,
      }),
    ),
  )
  return statuses.filter(({ id, state }) => !(isRetired(id) && state === "missing"))
})

/** Takes a skill's files out, and its entry out of `manifest`, unless it was edited. */
const takeOut = Effect.fnUntraced(function* (
  target: Target,
  manifest: Map<string, Entry>,
  [id, entry]: readonly [string, Entry],
  { overwrite }: InstallOptions,
) {
  const { located, found, state } = yield* inspect(target, id, entry, entry.files)
  if (state === "modified" && !overwrite) return { ...located, outcome: "kept" } satisfies SkillOutcome
  for (const path of Object.keys(found)) yield* writeFile(target, id, path, undefined)
  manifest.delete(id)
  const names = isRetired(id)
    ? yield* Effect.orElseSucceed((yield* FileSystem).readDirectory(located.path), () => [])
    : []
  const own = names.filter((name) => !Record.has(entry.files, name)).sort()
  return { ...located, outcome: "removed", own_files: own.length > 0 ? own : undefined } satisfies SkillOutcome
})

/** Installs or updates each skill, and takes out the retired ones that it replaces. */
export const draftInstall = Effect.fnUntraced(function* (
  target: Target,
  skills: ReadonlyArray<Skill>,
  options: InstallOptions = {},
) {
  const manifest = yield* readManifest(target)
  const outcomes: Array<SkillOutcome> = []
  for (const skill of skills) {
    const { id, version } = skill
    const [entry, files] = [manifest.get(id), fingerprintsOf(skill)]
    const { located, found, state } = yield* inspect(target, id, entry, files)
    if (state === "modified" && !options.overwrite) {
      outcomes.push({ ...located, outcome: "kept" })
      continue
    }
    if (state !== "installed") yield* checkCommands(skill)
    for (const { path, text, executable } of skill.files)
      if (found[path] !== files[path]) yield* writeFile(target, id, path, text, executable)
    for (const path of Object.keys(found)) if (!Record.has(files, path)) yield* writeFile(target, id, path, undefined)
    const replaced = [...manifest].filter(([old]) => successorOf(old) === id)
    // It stands in for them, so `setup --remove` takes it if it would have taken them.
    const bySetup = replaced.length > 0 ? replaced.some(([, old]) => old.by_setup) : options.bySetup === true
    manifest.set(id, { version, by_setup: entry?.by_setup ?? bySetup, files })
    outcomes.push({
      ...located,
      outcome: state === "installed" ? "unchanged" : state === "missing" ? "installed" : "updated",
    })
    for (const listed of replaced) outcomes.push(yield* takeOut(target, manifest, listed, options))
  }
  yield* saveManifest(target, manifest)
  const { instructions } = yield* placesOf(target)
  if (instructions !== undefined && manifest.size > 0 && outcomes.length > 0)
    yield* editInstructions(target, instructions, "add")
  return outcomes
})

/** Only what the manifest lists is removed, so a skill of the same name from elsewhere is safe. */
export const draftRemoval = Effect.fnUntraced(function* (
  target: Target,
  isUnwanted: (id: string, entry: Entry) => boolean,
  options: InstallOptions = {},
) {
  const manifest = yield* readManifest(target)
  const unwanted = [...manifest].filter((listed) => isUnwanted(...listed))
  const outcomes = yield* Effect.forEach(unwanted, (listed) => takeOut(target, manifest, listed, options))
  if (outcomes.length === 0) return outcomes
  yield* saveManifest(target, manifest)
  for (const each of [target, ...(yield* sharersOf(target))]) yield* releaseInstructions(each)
  return outcomes
})

/** Installs or updates a set of skills for each target: all of them, or if one is refused, none. */
export const installSkills = Effect.fnUntraced(function* (
  skills: ReadonlyArray<Skill>,
  targets: ReadonlyArray<Target>,
  options: InstallOptions = {},
) {
  const outcomes = yield* Effect.forEach(targets, (target) => draftInstall(target, skills, options))
  yield* (yield* Draft).commit()
  return outcomes.flat()
}, drafting)
