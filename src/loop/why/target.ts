// The local step: from `FILE`, `FILE:LINE` or a commit's name to what git knows of it.
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { BadUsage, CallerIsAgent, command, didYouMean, NotFound, nearMatches } from "../../contract/mod.ts"
import {
  askGit,
  commitOf,
  counted,
  DAY_MS,
  exists,
  FileNotFound,
  git,
  groupBy,
  InvalidFile,
  Machine,
  PLAIN_READING,
  realFolder,
  resolvePath,
  slashed,
  statOf,
  textOfFile,
  unique,
  worktreesOf,
} from "../../platform/mod.ts"
import { callerRepository, findRepository, NotARepository, type Repository } from "../../project/mod.ts"
import type { Code, Commit } from "./code.ts"
import { blamedIn, CHANGE_FORMAT, COMMIT_FORMAT, changesLogged, commitsIn, filesInPatch } from "./git-output.ts"

export class LineNotFound extends NotFound("line_not_found") {}

const MOST_BYTES = 8_000_000
/** An edit that is older than a commit by this much is not taken to have been made for it. */
const RECENT_MS = 14 * DAY_MS
const WHOLE_FILE = 5000
const HASHES_PER_CALL = 500

/** The user's settings must not change what is printed. */
const gitIn = (root: string, ...args: ReadonlyArray<string>) =>
  git(root, "--literal-pathspecs", ...PLAIN_READING, "-c", "log.follow=false", ...args)

const checkoutsOf = ({ root }: Repository) =>
  Effect.map(worktreesOf(root), (worktrees) => unique([root, ...worktrees.map(({ path }) => path)]))

const describe = (root: string, hashes: ReadonlyArray<string>) =>
  Effect.forEach(Arr.chunksOf(hashes, HASHES_PER_CALL), (some) =>
    gitIn(root, "log", "--no-walk", "--encoding=UTF-8", COMMIT_FORMAT, ...some, "--"),
  ).pipe(Effect.map((printed) => printed.flatMap(commitsIn)))

/** Gives when any of some files last changed before a commit, or else before now. No paths stand for all files. */
const lastChanges = Effect.fnUntraced(function* (
  root: string,
  head: string,
  paths: ReadonlyArray<string>,
  commits: ReadonlyArray<Commit>,
) {
  const oldest = Math.min(...commits.map(({ authored }) => authored)) - RECENT_MS
  const reach = commits.length > 0 ? `--max-age=${Math.max(0, oldest / 1000)}` : "--max-count=1"
  const printed = yield* gitIn(root, "log", ...CHANGE_FORMAT, "--no-renames", reach, head, "--", ...paths)
  const changesOf = groupBy(changesLogged(printed), ({ path }) => path)
  return (names: ReadonlyArray<string>, commit: Commit | undefined): number =>
    names
      .flatMap((name) => changesOf.get(name) ?? [])
      .filter(({ at }) => !commit || at < commit.authored)
      .reduce((latest, { at }) => Math.max(latest, at), commit ? commit.authored - RECENT_MS : 0)
})

const blame = Effect.fnUntraced(function* (root: string, path: string, options: ReadonlyArray<string>) {
  const ignored = (yield* exists(`${root}/.git-blame-ignore-revs`)) ? ["--ignore-revs-file=.git-blame-ignore-revs"] : []
  const ask = (...flags: ReadonlyArray<string>) =>
    gitIn(root, "blame", "--incremental", "--no-textconv", ...flags, ...options, "--", path)
  return yield* ask(...ignored).pipe(
    // A list of commits to pass over, the repository's or the user's, may be missing or misspelt.
    Effect.catchTag("git_refused", () => ask("--no-ignore-revs-file")),
    Effect.map(blamedIn),
    Effect.catchTag("git_refused", (refusal) =>
      Effect.flatMap(Effect.all([gitIn(root, "ls-files", "--", path), commitOf(root, "HEAD")]), ([tracked, head]) =>
        tracked !== "" && head !== null ? Effect.fail(refusal) : Effect.succeed([]),
      ),
    ),
  )
})

const repositoryOf = Effect.fnUntraced(function* (name: string, folder: string) {
  const found = Option.getOrUndefined(yield* findRepository(folder))
  if (!found) return yield* new NotARepository({ message: `${name} is not in a git repository` })
  if ((yield* CallerIsAgent) && found.git_dir !== (yield* callerRepository)?.git_dir)
    return yield* new NotARepository({ message: `${name} is outside the repository that you work in` })
  return found
})

const ofFile = Effect.fnUntraced(function* (name: string, range?: readonly [from: number, to: number]) {
  const { dirname, relative } = yield* Path
  const file = yield* realFolder(yield* resolvePath(name))
  const info = yield* statOf(file)
  if (info?.type !== "File")
    return yield* new InvalidFile({ message: `${name} is ${info?.type === "Directory" ? "a folder, " : ""}not a file` })
  const repository = yield* repositoryOf(name, dirname(file))
  if (info.size > MOST_BYTES) return yield* new InvalidFile({ message: `${name} is over the limit of 8 MB` })
  const text = yield* textOfFile(file)
  if (text.includes("\0")) return yield* new InvalidFile({ message: `${name} is not UTF-8 text, so it has no lines` })
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n")
  const [from, to] = range ?? [1, lines.length]
  if (range && (from < 1 || to < from))
    return yield* new BadUsage({ message: "target: lines count from 1, and a range goes upwards, as in a.ts:10-20" })
  if (to > lines.length)
    return yield* new LineNotFound({ message: `${name} has no line ${to}: it has ${counted(lines.length, "line")}` })

  const { root } = repository
  const path = slashed(relative(root, file))
  const blameWith = (...flags: ReadonlyArray<string>) =>
    lines.length > 0 ? blame(root, path, [...flags, `-L${from},${to}`]) : Effect.succeed([])
  const [blamed, exactly, checkouts] = yield* Effect.all([blameWith("-w"), blameWith(), checkoutsOf(repository)], {
    concurrency: 3,
  })
  const respaced = exactly.flatMap(({ from, to, commit }) =>
    blamed.flatMap((hunk) =>
      hunk.commit !== commit && hunk.from <= to && hunk.to >= from
        ? { from: Math.max(from, hunk.from), to: Math.min(to, hunk.to), commit }
        : [],
    ),
  )
  const paths = unique([path, ...blamed.map((hunk) => hunk.path)])
  const all = yield* describe(root, unique([...blamed, ...respaced].flatMap(({ commit }) => commit ?? [])))
  const described = (commit: string | null) => all.find(({ hash }) => hash === commit)
  const changedBefore = blamed.length > 0 ? yield* lastChanges(root, "HEAD", paths, all) : () => 0
  const spanOf = ({ from, to, commit }: (typeof respaced)[number]) => ({
    from,
    to,
    since: changedBefore(paths, described(commit)),
  })
  const hunks = (blamed.length > 0 ? blamed : [{ from, to, commit: null }]).map((hunk) => ({
    ...spanOf(hunk),
    commit: hunk.commit,
  }))
  const respacings = respaced.map((hunk) => ({
    ...spanOf(hunk),
    until: described(hunk.commit)?.committed ?? Number.MAX_SAFE_INTEGER,
  }))
  const commits = all.filter(({ hash }) => blamed.some(({ commit }) => commit === hash))
  const kind = range ? "lines" : "file"
  return { kind, repository, checkouts, files: [{ paths, lines, hunks, respacings }], commits } satisfies Code
})

const PATCH = ["--format=", "--patch", "--root", "-M", "-w", "-m", "--first-parent", "--no-relative"]
const PLAIN = ["--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"]

const ofCommit = Effect.fnUntraced(function* (repository: Repository, hash: string) {
  const { root } = repository
  const show = (context: number) => gitIn(root, "show", ...PATCH, ...PLAIN, `--unified=${context}`, hash, "--")
  // With the whole of each file, an edit's lines are not mistaken for new ones that look like them.
  const [commits, patch, checkouts] = yield* Effect.all(
    [describe(root, [hash]), Effect.orElse(show(WHOLE_FILE), () => show(3)), checkoutsOf(repository)],
    { concurrency: 3 },
  )
  const changedBefore = yield* lastChanges(root, hash, [], commits)
  const files = filesInPatch(patch, hash, (paths) => changedBefore(paths, commits[0]))
  return { kind: "commit", repository, checkouts, files, commits } satisfies Code
})

/** Also `FILE:LINE:COLUMN`, as compilers print it, and `FILE#L10-L20`, as GitHub does. */
const WITH_LINES = /^(.+?)(?::|#L)(\d+)(?:[-,]L?(\d+)|:\d+)?:?$/

/** A file wins over a commit of the same name. Its path is from the working folder, or else from the top. */
export const codeOf = Effect.fnUntraced(function* (target: string) {
  const [, name = target, from, to = from] = WITH_LINES.exec(target) ?? []
  const range = from === undefined ? undefined : ([Number(from), Number(to)] as const)
  if (yield* exists(yield* resolvePath(target))) return yield* ofFile(target)
  if (yield* exists(yield* resolvePath(name))) return yield* ofFile(name, range)
  const { cwd } = yield* Machine
  const repository = Option.getOrUndefined(yield* findRepository(cwd))
  if (!repository)
    return yield* new NotARepository({ message: `there is no file ${name}, and ${cwd} is not in a git repository` })
  const fromTop = `${repository.root}/${name}`
  if (yield* exists(fromTop)) return yield* ofFile(fromTop, range)
  const hash = range || target.includes("\0") ? null : yield* commitOf(repository.root, target)
  if (hash !== null) return yield* ofCommit(repository, hash)
  const tracked = (yield* gitIn(repository.root, "ls-files", "-z")).split("\0")
  const { relative } = yield* Path
  const fromHere = slashed(relative(repository.root, yield* realFolder(yield* resolvePath(name))))
  const deleted = [fromHere, name].find((path) => path !== "" && tracked.includes(path))
  if (deleted) {
    const last = (yield* askGit(
      repository.root,
      "--literal-pathspecs",
      "rev-list",
      "-1",
      "--abbrev-commit",
      "HEAD",
      "--",
      deleted,
    ))?.trim()
    return yield* new FileNotFound({
      message: `${name} has been deleted from this checkout; restore it, or ask about a commit that changed it`,
      ...(last && { hint: command`why ${last}` }),
    })
  }
  const near = nearMatches(name, tracked)
  return yield* new FileNotFound({ message: `there is no file ${range ? "" : "or commit "}${name}${didYouMean(near)}` })
})
