import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { NonBlank, operation, wholeNumber } from "../../contract/mod.ts"
import { asCaller, LineNotFound, Loop, WhyAnswer, why } from "../../loop/mod.ts"
import {
  exists,
  fileErrors,
  GitRefused,
  isAbsoluteFolder,
  isUnder,
  ProgramMissing,
  realFolder,
  StringOrNull,
  slashed,
  tidyFolder,
} from "../../platform/mod.ts"
import { currentProject, identifyRepository, NotARepository, type Repository } from "../../project/mod.ts"
import {
  filterErrors,
  findSession,
  folderName,
  inCorpus,
  rootOf,
  type SessionRecord,
  sessionErrors,
} from "../../trace/mod.ts"
import { pageRead, repositoryOfProject } from "./shared.ts"

/** Stands for a repository that is not on this machine, or for a folder that is in none. */
const absentAt = (root: string, remote: string | null = null): Repository => ({
  name: folderName(root),
  root,
  git_dir: `${root}/.git`,
  remote,
})

const onDisk = Effect.fnUntraced(function* (folder: string | null) {
  return folder && (yield* exists(folder)) ? Option.getOrUndefined(yield* identifyRepository(folder)) : undefined
})

/** A session's repository, and the tops that its paths may begin with: its own worktree's first. */
const placeOf = Effect.fnUntraced(function* ({ cwd, git_dir, remote }: SessionRecord) {
  const root = git_dir ? rootOf(git_dir) : cwd
  if (root === null) return { repository: undefined, tops: [] }
  const repository = (yield* onDisk(root)) ?? absentAt(tidyFolder(root), remote)
  const isWorktree = cwd !== null && (!isUnder(cwd, root) || /worktrees?[\\/][^\\/]+$/.test(cwd))
  const worktree = (yield* onDisk(cwd))?.root ?? (isWorktree ? cwd : root)
  return { repository, tops: [worktree, repository.root].map(tidyFolder) }
})

/** The repository that a file is in, and its path from the top. */
const locate = Effect.fnUntraced(function* (given: string, session: SessionRecord | undefined) {
  const own = session ? undefined : Option.getOrUndefined(yield* repositoryOfProject)
  const { repository, tops } = session ? yield* placeOf(session) : { repository: own, tops: own ? [own.root] : [] }
  const base = isAbsoluteFolder(given) ? "" : (session?.cwd ?? repository?.root)
  if (base === undefined) return { repository, path: slashed(given) }
  const file = tidyFolder(base === "" ? given : `${base}/${given}`)
  const top = tops.find((each) => isUnder(file, each))
  if (top !== undefined) return { repository, path: file.slice(top.length + 1) }
  const cut = file.lastIndexOf("/")
  return { repository: undefined, folder: absentAt(file.slice(0, cut)), path: file.slice(cut + 1) }
})

/** Whether a repository has a file, and not just a symbolic link to one elsewhere. */
const holds = Effect.fnUntraced(function* ({ root }: Repository, path: string) {
  if (!(yield* exists(`${root}/${path}`))) return false
  return isUnder(tidyFolder(yield* realFolder(`${root}/${path}`)), tidyFolder(yield* realFolder(root)))
})

export const file = operation({
  ...pageRead,
  path: "explorer file",
  description: "ask `why` about a file, as a session or else the project names it",
  input: Schema.Struct({ path: NonBlank, session: Schema.optional(NonBlank), limit: wholeNumber(1, 1000) }),
  output: Schema.Struct({ ...WhyAnswer.fields, path: Schema.String, root: StringOrNull, project: StringOrNull }),
  errors: [...filterErrors, ...sessionErrors, ...fileErrors, NotARepository, LineNotFound, GitRefused, ProgramMissing],
  run: Effect.fnUntraced(function* ({ path: given, session, limit }) {
    const record = session === undefined ? undefined : yield* inCorpus(undefined)(findSession(session))
    const { repository, path, ...outside } = yield* locate(given, record)
    const place = repository ?? outside.folder
    const there = asCaller({ project: undefined, repository: Effect.succeed(Option.fromNullable(place)) })
    const project = place ? yield* there(currentProject) : undefined
    const byPath = why.serve({ target: path, limit, refresh: false })
    // Git is asked only in the repository of a session or of the project.
    const isOnDisk = repository !== undefined && (yield* holds(repository, path))
    const asking = isOnDisk
      ? Effect.orElse(Loop.why({ target: `${repository.root}/${path}`, limit, refresh: false }), () => byPath)
      : byPath
    return { ...(yield* there(asking)), path, root: place?.root ?? null, project: project?.name ?? null }
  }),
})
