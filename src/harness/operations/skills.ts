import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  didYouMean,
  Feedback,
  NoArguments,
  NonBlank,
  nearMatches,
  operation,
  optional,
  personOnly,
  required,
  toggle,
} from "../../contract/mod.ts"
import {
  columns,
  counted,
  FileNotFound,
  GitRefused,
  ProgramMissing,
  Strings,
  type Style,
  stripControls,
} from "../../platform/mod.ts"
import { editErrors, InvalidSkill, SkillChanged, SkillNotFound } from "../errors.ts"
import { Draft, drafting } from "../install/draft.ts"
import { addedSkills, forgetSkill, keepSkill, knownSkills, shippedSkills, skillsAt } from "../skills/folders.ts"
import {
  checkCommands,
  draftInstall,
  draftRemoval,
  installSkills,
  SkillOutcome,
  SkillStatus,
  skillStatuses,
} from "../skills/install.ts"
import { isRetired, successorOf } from "../skills/retired.ts"
import { fingerprint, SKILL_FILE, Skill } from "../skills/skill.ts"
import { unmovedBeside } from "../skills/unmoved.ts"
import { chooseAgents, InstallScope, type Target, titleOf } from "../targets.ts"
import { agentField, editedRetiredText, folderAt, keptLines } from "./shared.ts"

/** The flags that say whose skills are meant. */
export const placeFields = {
  agent: agentField,
  scope: optional(InstallScope, "your own skills, or a repository's (default: global, or project with --path)"),
  path: optional(NonBlank, "a folder in that repository (default: the current one)"),
}

type Place = Schema.Struct.Type<typeof placeFields>

export const targetsOf = Effect.fnUntraced(function* ({ agent, scope, path }: Place) {
  const root = scope === "project" || path !== undefined ? (yield* folderAt(path ?? ".")).root : null
  return (yield* chooseAgents(agent)).map((each): Target => ({ agent: each, root }))
})

const placeFlags = ({ agent, scope, path }: Place): ReadonlyArray<string> => [
  ...agent.flatMap((name) => ["--agent", name]),
  ...(scope ? ["--scope", scope] : []),
  ...(path ? ["--path", path] : []),
]

const overwrite = toggle("do so even to a skill that was edited by hand")
const errors = [...editErrors, FileNotFound, InvalidSkill, SkillNotFound] as const

const Outcomes = Schema.Struct({ skills: Schema.Array(SkillOutcome) })

/** The commands that would replace retired skills in other folders. */
const elsewhere = Strings

const elsewhereLines = (commands: ReadonlyArray<string> = []): ReadonlyArray<string> =>
  commands.map((each) => `There are retired skills elsewhere. To replace them: ${each}`)

const someKept = ({ skills }: typeof Outcomes.Type): boolean => skills.some(({ outcome }) => outcome === "kept")
const writing = { effect: "writes", localOnly: true, output: Outcomes, errors, isPartial: someKept } as const

const folderOf = ({ path, id }: SkillOutcome | SkillStatus): string => path.slice(0, -id.length - 1)

export const outcomeLines = (outcomes: ReadonlyArray<SkillOutcome>, style: Style): ReadonlyArray<string> =>
  Object.values(Arr.groupBy(outcomes, ({ agent }) => agent)).map((own) => {
    const done = Object.entries(Arr.groupBy(own, ({ outcome }) => outcome)).map(
      ([outcome, some]) => `${some.length === 1 ? some[0].id : counted(some.length, "skill")} ${outcome}`,
    )
    return `${style.bold(titleOf(own[0].agent))}: ${done.join(", ")} ${style.dim(`(${folderOf(own[0])})`)}`
  })

const idOf = (typed: string): string => typed.trim().toLowerCase()

/** Says what has become of a retired skill that the caller named. */
const successorLine = ({ id = "", ...place }: Place & { readonly id?: string | undefined }, wasAbsent: boolean) => {
  const successor = successorOf(idOf(id))
  if (successor === undefined) return undefined
  const removal = `To remove that: ${command`skills remove ${successor} ${placeFlags(place)}`}`
  return `${successor} has replaced ${idOf(id)}.${wasAbsent ? ` ${removal}` : ""}`
}

const renderOutcomes =
  (verb: "install" | "remove", ifNone: string) =>
  (
    { skills, elsewhere }: typeof Outcomes.Type & { readonly elsewhere?: ReadonlyArray<string> },
    style: Style,
    place: Place & { readonly id?: string | undefined },
  ) => [
    skills.length === 0 && ifNone,
    successorLine(place, skills.length === 0),
    ...outcomeLines(skills, style),
    ...keptLines(skills, verb, style),
    ...elsewhereLines(elsewhere),
    style.next(command`skills status ${placeFlags(place)}`),
  ]

const named = Effect.fnUntraced(function* (id: string) {
  const known = yield* knownSkills
  const found = known.filter((skill) => skill.id === (successorOf(idOf(id)) ?? idOf(id)))
  if (found.length > 0) return found
  const ids = known.map((skill) => skill.id)
  const message = `no skill is named ${id}${didYouMean(nearMatches(id, ids))}`
  return yield* new SkillNotFound({ message, hint: command`skills list` })
})

export const list = operation({
  path: "skills list",
  description: "list the skills that can be installed; `skills status` says which are",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    skills: Schema.Array(Schema.Struct({ ...Skill.omit("files").fields, origin: Schema.Literal("shipped", "added") })),
  }),
  errors: [InvalidSkill],
  run: () =>
    Effect.zipWith(knownSkills, addedSkills, (known, added) => ({
      skills: known.map(({ id, version, description }) => ({
        id,
        version,
        description,
        origin: added.some((skill) => skill.id === id) ? ("added" as const) : ("shipped" as const),
      })),
    })),
  render: ({ skills }, style) => [
    ...columns(
      style,
      skills.map(({ id, version, origin, description }) => [id, version, origin, description.replace(/\. .*/, "")]),
      { header: ["skill", "version", "origin", "what it teaches"] },
    ),
    style.next(command`skills status`),
  ],
})

export const status = operation({
  path: "skills status",
  description: "say which skills an agent has, and which are missing, outdated, retired or edited by hand",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct(placeFields),
  output: Schema.Struct({ skills: Schema.Array(SkillStatus), elsewhere }),
  errors,
  run: Effect.fnUntraced(function* (place) {
    const known = yield* knownSkills
    const targets = yield* targetsOf(place)
    const statuses = yield* Effect.forEach(targets, (target) => skillStatuses(target, known))
    return { skills: statuses.flat(), elsewhere: yield* unmovedBeside(targets) }
  }, drafting),
  render: ({ skills, elsewhere }, style, place) => {
    const byAgent = Object.values(Arr.groupBy(skills, ({ agent }) => agent))
    const cell = (own: ReadonlyArray<SkillStatus>, id: string) => {
      const state = own.find((skill) => skill.id === id)?.state
      if (state === undefined) return ""
      return (state === "installed" ? style.green : state === "missing" ? style.dim : style.yellow)(state)
    }
    const has = (wanted: string) => skills.some(({ state }) => state === wanted)
    const edited = skills.filter(({ state, replaced_by }) => replaced_by && state === "modified")
    // An update installs what replaces a retired skill, so that needs no --all.
    const needsAll = skills.some(
      ({ id, state }) => state === "missing" && !skills.some((old) => old.replaced_by === id),
    )
    return [
      ...columns(
        style,
        Arr.dedupe(skills.map(({ id }) => id)).map((id) => [id, ...byAgent.map((own) => cell(own, id))]),
        { header: ["skill", ...byAgent.map(([first]) => first.agent)] },
      ),
      ...byAgent.map(([first]) => style.dim(`${first.agent}: ${folderOf(first)}`)),
      ...Arr.dedupeWith(edited, (one, other) => one.path === other.path).map(
        (skill) => `An update keeps ${editedRetiredText(skill)}`,
      ),
      ...elsewhereLines(elsewhere),
      (has("missing") || has("outdated") || has("retired")) &&
        style.next(command`skills update ${needsAll ? "--all" : undefined} ${placeFlags(place)}`),
    ]
  },
})

export const install = operation({
  ...writing,
  path: "skills install",
  description: "put skills in an agent's folder; `setup` does this and adds the hooks",
  input: Schema.Struct({ id: optional(NonBlank, "one skill (default: all of them)"), ...placeFields, overwrite }),
  cli: { positionals: ["id"] },
  run: Effect.fnUntraced(function* ({ id, overwrite, ...place }) {
    const skills = yield* id === undefined ? knownSkills : named(id)
    return { skills: yield* installSkills(skills, yield* targetsOf(place), { overwrite }) }
  }),
  render: renderOutcomes("install", "There is no skill to install."),
})

export const update = operation({
  ...writing,
  path: "skills update",
  description: "bring the installed skills up to date and replace retired ones, as after an upgrade",
  input: Schema.Struct({ all: toggle("also install those that are missing"), ...placeFields, overwrite }),
  output: Schema.Struct({ ...Outcomes.fields, elsewhere }),
  run: Effect.fnUntraced(function* ({ all, overwrite, ...place }) {
    const known = yield* knownSkills
    const targets = yield* targetsOf(place)
    const outcomes = yield* Effect.forEach(targets, (target) =>
      Effect.flatMap(skillStatuses(target, known), (statuses) => {
        const isThere = ({ id }: Skill) =>
          statuses.some((each) => (each.replaced_by ?? each.id) === id && each.state !== "missing")
        return draftInstall(target, all ? known : known.filter(isThere), { overwrite })
      }),
    )
    yield* (yield* Draft).commit()
    return { skills: outcomes.flat(), elsewhere: yield* unmovedBeside(targets) }
  }, drafting),
  render: renderOutcomes("install", "No skill is installed there; --all installs them."),
})

export const remove = operation({
  ...writing,
  path: "skills remove",
  description: "take out skills that Orlop installed; `setup --remove` takes the hooks too",
  input: Schema.Struct({
    id: optional(NonBlank, "the skill"),
    all: toggle("every skill that Orlop installed"),
    ...placeFields,
    overwrite,
    forget: toggle("also drop the copy that `skills add` kept, so that it is no longer listed"),
  }),
  cli: { positionals: ["id"] },
  errors: [...errors, BadUsage],
  run: Effect.fnUntraced(function* ({ all, overwrite, forget, ...input }) {
    const id = input.id && idOf(input.id)
    if (all === (id !== undefined))
      return yield* new BadUsage({ message: "give one skill's id, or --all", hint: command`skills status` })
    const isMeant = (each: string) => all || each === id
    const removals = yield* Effect.forEach(yield* targetsOf(input), (target) =>
      draftRemoval(target, isMeant, { overwrite }),
    )
    if (id !== undefined && removals.flat().length === 0) yield* named(id)
    yield* (yield* Draft).commit()
    if (forget) yield* Effect.forEach((yield* addedSkills).map((skill) => skill.id).filter(isMeant), forgetSkill)
    return { skills: removals.flat() }
  }, drafting),
  render: renderOutcomes("remove", "Nothing to remove: Orlop has installed no such skill there."),
})

const Preview = Schema.Struct({
  ...Skill.omit("files").fields,
  instructions: Schema.String,
  files: Schema.Array(Schema.Struct({ path: Schema.String, executable: Schema.Boolean })),
  left_out: Strings,
})

const previewLines = ({ id, files, left_out, instructions }: typeof Preview.Type): ReadonlyArray<string> => [
  `${id}: ${files.map(({ path, executable }) => (executable ? `${path} (executable)` : path)).join(", ")}`,
  ...(left_out.length > 0 ? [`left out, as links, hidden or not text: ${left_out.join(", ")}`] : []),
  ...instructions
    .trim()
    .split("\n")
    .map((line) => `  | ${line}`.trimEnd()),
  "",
]

export const add = operation({
  ...writing,
  path: "skills add",
  description: "preview the skills in a folder or git repository, and with --write install them",
  grants: "sometimes",
  input: Schema.Struct({
    source: required(NonBlank, "a folder, or a git URL with an optional #branch"),
    write: personOnly(toggle("install them")),
    digest: optional(NonBlank, "refuse unless they are still what the preview with this digest showed"),
    ...placeFields,
    overwrite,
  }),
  cli: { positionals: ["source"] },
  output: Schema.Struct({
    written: Schema.Boolean,
    digest: Schema.String,
    found: Schema.Array(Preview),
    ...Outcomes.fields,
  }),
  errors: [...errors, SkillChanged, GitRefused, ProgramMissing],
  run: Effect.fnUntraced(function* ({ source, write, overwrite, ...input }) {
    const targets = yield* targetsOf(input)
    // A repository may hold the same skill once for each agent.
    const read = Arr.dedupeWith(yield* skillsAt(source), (a, b) => a.skill.id === b.skill.id)
    const skills = read.map(({ skill }) => skill)
    if (skills.length === 0) return yield* new InvalidSkill({ message: `${source} holds no ${SKILL_FILE}` })
    const shipped = yield* shippedSkills
    const taken = skills.find(({ id }) => isRetired(id) || shipped.some((own) => own.id === id))
    if (taken) {
      const message = `${taken.id} is the name of a ${isRetired(taken.id) ? "retired" : "shipped"} skill; rename yours`
      return yield* new InvalidSkill({ message })
    }
    yield* Effect.forEach(skills, checkCommands)

    const digest = fingerprint(JSON.stringify(skills))
    if ((input.digest ?? digest) !== digest) {
      const hint = command`skills add ${source} ${placeFlags(input)}`
      return yield* new SkillChanged({ message: `${source} has changed since that preview`, hint })
    }
    const found = read.map(({ skill: { files, ...about }, left_out }) => ({
      ...about,
      instructions: files.find(({ path }) => path === SKILL_FILE)?.text ?? "",
      files: files.map(({ path, executable }) => ({ path, executable })),
      left_out,
    }))
    const question = stripControls(
      [...found.flatMap(previewLines), "Your agents will follow this. Install it?"].join("\n"),
    )
    if (!write && !(yield* (yield* Feedback).confirm(question))) return { written: false, digest, found, skills: [] }
    const outcomes = yield* installSkills(skills, targets, { overwrite })
    yield* Effect.forEach(skills, keepSkill)
    return { written: true, digest, found, skills: outcomes }
  }),
  render: (output, style, args) =>
    output.written
      ? renderOutcomes("install", "")(output, style, args)
      : [
          ...output.found.flatMap(previewLines),
          "Nothing is installed yet. Your agents will follow this text, so read it first.",
          style.next(command`skills add ${args.source} ${placeFlags(args)} --write --digest ${output.digest}`),
        ],
})
