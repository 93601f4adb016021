import * as Schema from "effect/Schema"
import { fingerprint, type Skill, SkillId, SkillPath } from "./skill.ts"

const Entry = Schema.Struct({
  version: Schema.String,
  /** `setup --remove` takes only what setup put there. */
  by_setup: Schema.Boolean,
  /** The fingerprint of each file as it was installed. */
  files: Schema.Record({ key: SkillPath, value: Schema.String }),
})
export type Entry = typeof Entry.Type

/** The skills that Orlop has put in one folder. It lives in that folder, so it is committed and moved with them. */
export const Manifest = Schema.Record({ key: SkillId, value: Entry })
export type Manifest = typeof Manifest.Type

/** `retired` is a skill that no longer ships, and is as Orlop wrote it. */
export const SkillState = Schema.Literal("installed", "missing", "outdated", "modified", "retired")
export type SkillState = typeof SkillState.Type

export const fingerprintsOf = ({ files }: Skill): Entry["files"] =>
  Object.fromEntries(files.map(({ path, text }) => [path, fingerprint(text)]))

/**
 * How a skill's folder stands, given the fingerprints of its files as they are, as they were installed, and as they
 * should be. A file that is neither of the last two is somebody's own work.
 */
export const stateOf = (
  found: Entry["files"],
  installed: Entry["files"] | undefined,
  wanted: Entry["files"],
): SkillState => {
  const present = Object.entries(found)
  if (present.length === 0) return "missing"
  if (present.some(([path, print]) => print !== wanted[path] && print !== installed?.[path])) return "modified"
  const isWhole = present.length === Object.keys(wanted).length
  return isWhole && present.every(([path, print]) => print === wanted[path]) ? "installed" : "outdated"
}
