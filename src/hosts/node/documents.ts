// A repository's documents on disk. It reads synchronously, since awaiting each file takes several times as long.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs"
import { dirname, isAbsolute, join, relative } from "node:path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { type DocumentFile, type DocumentFiles, DocumentKinds } from "../../graph/mod.ts"
import { byteSize, counted, type Environment, grouped, Machine, mapInTurns, slashed } from "../../platform/mod.ts"

const { EXTENSIONS, INSTRUCTION_NAMES, USUAL_PLACES, VENDORED, inReadingOrder, kindOf } = DocumentKinds

const LARGEST_FILE = 1_000_000
const MOST_BYTES = 50_000_000
const MOST_FILES = 10_000
const GIT_SECONDS = 10

/**
 * Tracked and new documents, and instruction files even if they are ignored. An agent may have written the repository's
 * settings, so the two ways in which they could make git start a program are shut: a file monitor, and a fetch.
 * `Shell` will not do: it keeps only the end of a long output, and takes longer to load than git takes to answer.
 */
const listedByGit = (root: string, env: Environment) =>
  Effect.async<ReadonlyArray<string>, string>((resume, signal) => {
    const args = [
      ...["-C", root, "--work-tree=.", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others"],
      "--exclude-standard",
      ...INSTRUCTION_NAMES.map((name) => `--exclude=!${name}`),
      ...VENDORED.map((name) => `--exclude=${name}/`),
      "--",
      ...[...EXTENSIONS.map((extension) => `*.${extension}`), ".*rules", "*/.*rules"].map((glob) => `:(icase)${glob}`),
    ]
    // Inside a git hook, GIT_DIR and its like point at the hook's repository.
    const kept = Object.entries(env).filter(([name]) => !/^GIT_(?!CONFIG)/.test(name))
    const options = {
      // Windows looks for a program in the working folder first.
      cwd: dirname(process.execPath),
      env: { ...Object.fromEntries(kept), GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" },
      maxBuffer: MOST_BYTES,
      timeout: GIT_SECONDS * 1000,
      windowsHide: true,
      signal,
    }
    // Loaded here, since it would cost every other memory command 5 ms.
    process.getBuiltinModule("node:child_process").execFile("git", args, options, (error, stdout, stderr) => {
      if (!error) return resume(Effect.succeed(stdout.split("\0")))
      resume(Effect.fail(error.killed ? `no answer in ${GIT_SECONDS} seconds` : stderr.split("\n")[0] || error.message))
    })
  }).pipe(
    // Where programs may not be started, Node throws.
    Effect.catchAllDefect((error) => Effect.fail(String(error))),
  )

const attempt = <A>(work: () => A): A | undefined => Either.getOrUndefined(Either.try(work))

/** Teams often keep `.claude` or `.cursor` out of git as a whole, and git does not look inside those. */
const inUsualPlaces = (root: string): ReadonlyArray<string> => {
  const under = (path: string): ReadonlyArray<string> =>
    (attempt(() => readdirSync(join(root, path), { withFileTypes: true })) ?? []).flatMap((entry) =>
      entry.isDirectory() ? under(`${path}/${entry.name}`) : `${path}/${entry.name}`,
    )
  return USUAL_PLACES.filter((path) => existsSync(join(root, path))).flatMap((path) => {
    if (!attempt(() => statSync(join(root, path)).isDirectory())) return path
    return realPathIn(root, path) === undefined ? [] : under(path)
  })
}

/** Where a path leads, from the top. Nothing if that is outside, or if it is gone. */
const realPathIn = (root: string, path: string): string | undefined => {
  const real = attempt(() => realpathSync.native(`${root}/${path}`))
  if (real === undefined || real === `${root}/${path}`) return real && path
  const inside = slashed(relative(root, real))
  return isAbsolute(inside) || inside.split("/")[0] === ".." ? undefined : inside
}

/** The status of a path with no link on its way, which is nearly every path. Each folder is followed only once. */
const unlinkedIn = (root: string) => {
  const isReal = new Map([[".", true]])
  return (path: string): Stats | undefined => {
    const folder = dirname(path)
    if (!isReal.has(folder)) isReal.set(folder, realPathIn(root, folder) === folder)
    const stats = isReal.get(folder) ? attempt(() => lstatSync(`${root}/${path}`)) : undefined
    return stats?.isSymbolicLink() ? undefined : stats
  }
}

const SHOWN_NAMES = 3

export const read: DocumentFiles["Type"]["read"] = Effect.fnUntraced(function* (folder, kinds) {
  const root = attempt(() => realpathSync.native(folder)) ?? folder
  const { env } = yield* Machine
  const byGit = existsSync(join(root, ".git")) ? yield* Effect.either(listedByGit(root, env)) : Either.right([])
  const paths = new Set([...Either.getOrElse(byGit, () => []), ...inUsualPlaces(root)])
  const listed = inReadingOrder(
    [...paths].flatMap((path) => {
      const kind = kindOf(path)
      return kind && kinds.includes(kind) ? { path, kind } : []
    }),
  )

  const files = new Map<string, DocumentFile>()
  const leftOut = new Map<string, Array<string>>()
  const leaveOut = (path: string, why: string) => void (leftOut.get(why)?.push(path) ?? leftOut.set(why, [path]))
  const statsIfUnlinked = unlinkedIn(root)
  let bytes = 0
  yield* mapInTurns(listed, ({ path: named, kind }) => {
    if (files.size >= MOST_FILES || bytes >= MOST_BYTES)
      return leaveOut(named, `past the limit of ${grouped(MOST_FILES)} files or ${byteSize(MOST_BYTES)}`)
    const unlinked = statsIfUnlinked(named)
    const path = unlinked ? named : realPathIn(root, named)
    if (path === undefined) return existsSync(join(root, named)) && leaveOut(named, "linked out of the repository")
    if (path !== named && (!paths.has(path) || kindOf(path) === undefined))
      return leaveOut(named, "linked to an ignored or other file")
    // What an instruction file leads to is instructions, whatever its name. Any other target has its own turn.
    if (files.has(path) || (path !== named && kind !== "instructions")) return
    try {
      const stats = unlinked ?? statSync(`${root}/${path}`)
      if (!stats.isFile()) return
      if (stats.size > LARGEST_FILE) return leaveOut(path, `over ${byteSize(LARGEST_FILE)}`)
      const text = readFileSync(`${root}/${path}`, "utf8")
      if (text.includes("\0")) return leaveOut(path, "not UTF-8 text")
      bytes += stats.size
      files.set(path, { path, kind, text })
    } catch (error) {
      leaveOut(path, `unreadable (${Predicate.hasProperty(error, "code") ? error.code : error})`)
    }
  })

  const warnings = Array.from(leftOut, ([why, names]) => {
    const shown = [...names.slice(0, SHOWN_NAMES), ...(names.length > SHOWN_NAMES ? ["…"] : [])]
    return `${counted(names.length, "document")} not searched, ${why}: ${shown.join(", ")}`
  })
  if (Either.isLeft(byGit)) warnings.unshift(`only instruction files were searched, since git failed: ${byGit.left}`)
  return { files: [...files.values()], warnings }
})
