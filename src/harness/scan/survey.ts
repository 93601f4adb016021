import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { askGit, exists, git, PLAIN_READING, readUserText } from "../../platform/mod.ts"
import type { Repository } from "../../project/mod.ts"
import { destinationOf, isWithin } from "../install/disk.ts"
import type { Commit, FoundPackage, Survey } from "./baseline.ts"
import { CODEOWNERS_PATHS, rulesIn } from "./codeowners.ts"
import { MANIFEST_NAMES, readManifest } from "./manifests.ts"

const MOST_PACKAGES = 100
const MOST_COMMITS = 30
const LARGEST_FILE_BYTES = 3_000_000

/** Folders whose manifests describe something other than the repository's own code. */
const NOT_OWN = /(^|\/)(node_modules|vendor|third_party|testdata|tests?|(__)?fixtures(__)?|examples?|templates?)\//

const commitsIn = (log: string): ReadonlyArray<Commit> =>
  log
    .split("\x1e")
    .slice(1)
    .map((entry) => {
      const [hash = "", at = "", author = "", subject = "", changes = ""] = entry.split("\x1f")
      return { hash, at, author, subject, folders: changes.match(/(?<=% ).*/g) ?? [] }
    })

/** Reads a repository's manifests, its CODEOWNERS and its latest commits. `skipped` names what was left out, and why. */
export const surveyRepository = Effect.fnUntraced(function* ({ root, name, remote }: Repository) {
  const { join } = yield* Path
  const skipped: Array<string> = []
  /** What a file says, unless it is not there or is skipped. */
  const readWith = <A>(file: string, read: (text: string) => Either.Either<A, string>) =>
    Effect.gen(function* () {
      const real = yield* destinationOf(join(root, file))
      if (!(yield* exists(real))) return undefined
      if (!(yield* isWithin(root, real))) return yield* Effect.fail("leads out of the repository")
      const text = yield* Effect.mapError(readUserText(real, LARGEST_FILE_BYTES), ({ message }) =>
        message.startsWith(real) ? message.slice(real.length + 1) : "could not be read",
      )
      return yield* read(text)
    }).pipe(Effect.catchAll((why) => Effect.sync(() => void skipped.push(`${file}, which ${why}`))))

  const globs = MANIFEST_NAMES.map((manifest) => `:(glob)**/${manifest}`)
  const listed = yield* git(root, ...PLAIN_READING, "ls-files", "-z", "-co", "--exclude-standard", "--", ...globs)
  const files = [...new Set(listed.split("\0"))]
    .filter((file) => file !== "" && !NOT_OWN.test(file))
    .sort((a, b) => a.split("/").length - b.split("/").length)

  const packages: Array<FoundPackage> = []
  const beyond = files.length - MOST_PACKAGES
  if (beyond > 0) skipped.push(`${beyond} manifests beyond the first ${MOST_PACKAGES}`)
  for (const file of files.slice(0, MOST_PACKAGES)) {
    const slash = file.lastIndexOf("/")
    const found = yield* readWith(file, (text) => readManifest(file.slice(slash + 1), text))
    if (found) packages.push({ ...found, file, folder: file.slice(0, Math.max(0, slash)) })
  }

  const ownersFile = Option.getOrUndefined(
    yield* Effect.findFirst(CODEOWNERS_PATHS, (file) => exists(join(root, file))),
  )
  const codeowners =
    ownersFile === undefined
      ? undefined
      : yield* readWith(ownersFile, (text) => Either.right({ file: ownersFile, rules: rulesIn(text) }))

  const format = "--format=%x1e%H%x1f%aI%x1f%aN%x1f%s%x1f"
  const log = yield* askGit(
    root,
    ...PLAIN_READING,
    "log",
    `-${MOST_COMMITS}`,
    "--no-merges",
    "--dirstat=files,0",
    format,
  )
  const survey: Survey = { name, remote, packages, codeowners, commits: commitsIn(log ?? "") }
  return { survey, skipped }
})
