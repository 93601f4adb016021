import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type Repository, readUserText } from "../../project/mod.ts"
import { askGit, git } from "../../task/mod.ts"
import { destinationOf, isWithin } from "../install/disk.ts"
import type { Commit, FoundPackage, Survey } from "./baseline.ts"
import { CODEOWNERS_PATHS, rulesIn } from "./codeowners.ts"
import { MANIFEST_NAMES, readManifest } from "./manifests.ts"

const MOST_PACKAGES = 100
const MOST_COMMITS = 30
const LARGEST_FILE_BYTES = 3_000_000

/** Folders whose manifests describe something other than the repository's own code. */
const NOT_OWN = /(^|\/)(node_modules|vendor|third_party|testdata|tests?|(__)?fixtures(__)?|examples?|templates?)\//

/** A repository's own configuration must not choose a program to run. */
const SAFELY = ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "log.showSignature=false"]

const commitsIn = (log: string): ReadonlyArray<Commit> =>
  log
    .split("\x1e")
    .slice(1)
    .map((entry) => {
      const [hash = "", at = "", author = "", subject = "", changes = ""] = entry.split("\x1f")
      return { hash, at, author, subject, folders: changes.match(/(?<=% ).*/g) ?? [] }
    })

/** Reads a repository's manifests, its CODEOWNERS and its latest commits. `skipped` names what was left out, and why. */
export const surveyRepository = ({ root, name, remote }: Repository) =>
  Effect.gen(function* () {
    const { join } = yield* Path
    const textOf = (file: string) =>
      Effect.gen(function* () {
        const real = yield* destinationOf(join(root, file))
        return (yield* isWithin(root, real))
          ? yield* Effect.option(readUserText(real, LARGEST_FILE_BYTES))
          : Option.none()
      })

    const globs = MANIFEST_NAMES.map((manifest) => `:(glob)**/${manifest}`)
    const listed = yield* git(root, ...SAFELY, "ls-files", "-z", "-co", "--exclude-standard", "--", ...globs)
    const files = [...new Set(listed.split("\0"))]
      .filter((file) => file !== "" && !NOT_OWN.test(file))
      .sort((a, b) => a.split("/").length - b.split("/").length)

    const packages: Array<FoundPackage> = []
    const beyond = files.length - MOST_PACKAGES
    const skipped = beyond > 0 ? [`${beyond} manifests beyond the first ${MOST_PACKAGES}`] : []
    for (const file of files.slice(0, MOST_PACKAGES)) {
      const slash = file.lastIndexOf("/")
      const read = Option.flatMap(yield* textOf(file), (text) => readManifest(file.slice(slash + 1), text))
      if (Option.isNone(read)) skipped.push(`${file}, which could not be read`)
      else if (read.value) packages.push({ ...read.value, file, folder: file.slice(0, Math.max(0, slash)) })
    }

    const ownerFiles = yield* Effect.forEach(CODEOWNERS_PATHS, (file) =>
      Effect.map(
        textOf(file),
        Option.map((text) => ({ file, rules: rulesIn(text) })),
      ),
    )
    const format = "--format=%x1e%H%x1f%aI%x1f%aN%x1f%s%x1f"
    const log = yield* askGit(root, ...SAFELY, "log", `-${MOST_COMMITS}`, "--no-merges", "--dirstat=files,0", format)
    const survey: Survey = {
      name,
      remote,
      packages,
      codeowners: Option.getOrUndefined(Option.firstSomeOf(ownerFiles)),
      commits: commitsIn(log ?? ""),
    }
    return { survey, skipped }
  })
