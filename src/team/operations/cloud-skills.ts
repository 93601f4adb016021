import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Forbidden,
  NoArguments,
  NotLoggedIn,
  operation,
  operationWithLocalStep,
  toggle,
  Unauthenticated,
} from "../../contract/mod.ts"
import {
  editErrors,
  InvalidSkill,
  installSkills,
  isRetired,
  keepSkill,
  keptLines,
  knownSkills,
  outcomeLines,
  placeFields,
  Skill,
  SkillOutcome,
  shippedSkills,
  skillOf,
  targetsOf,
} from "../../harness/mod.ts"
import { columns, FileNotFound } from "../../platform/mod.ts"
import { onServer } from "../client.ts"
import { cloudLogin } from "../login.ts"

const errors = [NotLoggedIn, Unauthenticated, Forbidden, InvalidSkill] as const

export const list = operationWithLocalStep({
  path: "cloud skills list",
  description: "list the server's skills; --json has their text",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  unredacted: { skills: "their files are installed as the server has them" },
  input: NoArguments,
  output: Schema.Struct({ skills: Schema.Array(Skill) }),
  errors,
  local: {
    args: NoArguments,
    run: (args, send) => Effect.flatMap(cloudLogin, (login) => onServer(login)(send(args))),
  },
  run: () => Effect.map(knownSkills, (skills) => ({ skills })),
  render: ({ skills }, style) => [
    ...columns(
      style,
      skills.map(({ id, version, description }) => [id, version, description.replace(/\. .*/, "")]),
    ),
    style.next(command`cloud skills sync`),
  ],
})

export const sync = operation({
  path: "cloud skills sync",
  description: "install or update the server's skills for your agents",
  effect: "writes",
  localOnly: true,
  grants: true,
  input: Schema.Struct({ ...placeFields, overwrite: toggle("replace even a skill that was edited by hand") }),
  output: Schema.Struct({ skills: Schema.Array(SkillOutcome) }),
  errors: [...errors, ...editErrors, FileNotFound, BadUsage],
  run: Effect.fnUntraced(function* ({ overwrite, ...place }) {
    const offered = yield* Effect.forEach((yield* list.call({})).skills, ({ id, files }) =>
      Either.mapLeft(skillOf(files), (why) => new InvalidSkill({ message: `the server's ${id}/SKILL.md ${why}` })),
    )
    // Orlop's own skills describe its commands, so they come from this copy of it, whatever the server's version.
    const shipped = yield* shippedSkills
    const teams = offered.filter(({ id }) => !isRetired(id) && !shipped.some((own) => own.id === id))
    const skills = yield* installSkills([...shipped, ...teams], yield* targetsOf(place), { overwrite })
    yield* Effect.forEach(teams, keepSkill)
    return { skills }
  }),
  isPartial: ({ skills }) => skills.some(({ outcome }) => outcome === "kept"),
  render: ({ skills }, style) => [
    ...outcomeLines(skills, style),
    ...keptLines(skills, "install", style),
    style.next(command`skills status`),
  ],
})
