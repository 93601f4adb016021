import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { mark } from "../contract/mod.ts"
import { StringOrNull, Strings, statOf, textOfFile } from "../platform/mod.ts"

/** What tells one git directory from another that has had its path. */
export const Identity = Schema.Struct({
  /** Stays the same when the directory is renamed. */
  id: Schema.String,
  /** The ids of the directories that it is a clone of, or a copy that has taken their place. */
  earlier: Strings,
  /** The ids of those that only started from the same template. */
  siblings: Schema.optional(Strings),
  /** The first in its log. */
  first_commit: StringOrNull,
  made_at: Schema.String,
  /** When Orlop first ran in it at this path. */
  seen_at: Schema.String,
  configured_at: Schema.String,
  /** When its history began. Null if that was elsewhere. */
  begun_at: StringOrNull,
})
export type Identity = typeof Identity.Type

/** A git repository, as all of its worktrees see it. */
export const Repository = Schema.Struct({
  /** The main checkout's folder name. */
  name: Schema.String,
  /** The top of the worktree that was looked at. */
  root: Schema.String,
  /** The git common directory. */
  git_dir: Schema.String,
  /** The normalised remote, which survives a move or a new clone. */
  remote: StringOrNull,
  identity: Schema.optional(Identity),
}).annotations(mark("repository"))
export type Repository = typeof Repository.Type

/** `host/org/name` for every spelling of a remote, without its credentials or port. Null for a local path. */
export const normaliseRemote = (url: string): string | null => {
  const [, host, path] =
    /^(?!file:)[a-z][a-z+]*:\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?\/+([^?#]+)/i.exec(url.trim()) ??
    /^(?:[^@/]+@)?([^/:]{2,}):(?!\/\/)\/?(.+)$/.exec(url.trim()) ??
    []
  const name = path?.replace(/(?<!\/)\/+$/, "").replace(/\.git$/i, "")
  return host && name && /[^./]/.test(name) ? `${host}/${name}`.toLowerCase() : null
}

/** The URL of `origin`, else of the first remote, in the text of a git config file. */
const remoteUrlIn = (config: string): string | undefined => {
  const remotes = config.split(/^\s*(?=\[)/m).flatMap((section) => {
    const name = /^\[remote\s+"([^"]*)"\]/i.exec(section)?.[1]
    const url = /^\s*url\s*=\s*"?([^\s"]+)/im.exec(section)?.[1]
    return name !== undefined && url !== undefined ? [{ name, url }] : []
  })
  return (remotes.find(({ name }) => name === "origin") ?? remotes[0])?.url
}

export const remoteUrlOf = (gitDir: string): Effect.Effect<string | undefined, never, FileSystem | Path> =>
  Effect.flatMap(Path, ({ join }) => Effect.map(textOfFile(join(gitDir, "config")), remoteUrlIn))

/** The git directory that a worktree's own is kept in. It is told by the path, since the repository may be gone. */
export const commonDirOf = (gitDir: string): string =>
  gitDir.replace(/(?<=\.git|\.bare)[\\/]worktrees[\\/][^\\/]+$/, "")

/** `shop` for `shop/.git`, `shop/.bare` and `shop.git`. It is told by the path, which may be another system's. */
export const repositoryNameOf = (gitDir: string): string => {
  const [own = "", parent = ""] = gitDir.split(gitDir.startsWith("/") ? "/" : /[\\/]/).reverse()
  return own.startsWith(".") ? parent : own.replace(/\.git$/, "")
}

/** The repository that holds a folder. It reads git's files, since starting git would double a command's time. */
export const findRepository = Effect.fnUntraced(function* (
  folder: string,
): Effect.fn.Return<Option.Option<Repository>, never, FileSystem | Path> {
  const fs = yield* FileSystem
  const path = yield* Path

  const real = (file: string) => Effect.orElseSucceed(fs.realPath(file), () => file)

  for (let root = yield* real(folder); ; root = path.dirname(root)) {
    const marker = path.join(root, ".git")
    const type = (yield* statOf(marker))?.type
    const linked = type === "File" ? /^gitdir: *(.+)$/m.exec(yield* textOfFile(marker))?.[1] : undefined
    // As for git, an empty `.git` is no repository. Codex's sandbox puts one in each folder that it may write.
    if (linked || (type === "Directory" && (yield* statOf(path.join(marker, "HEAD"))))) {
      const own = linked ? path.resolve(root, linked.trim()) : marker
      const common = linked
        ? path.resolve(own, (yield* textOfFile(path.join(own, "commondir"))).trim() || commonDirOf(own))
        : own
      const gitDir = yield* real(common)
      const url = yield* remoteUrlOf(gitDir)
      return Option.some({
        name: repositoryNameOf(gitDir),
        root,
        git_dir: gitDir,
        remote: url === undefined ? null : normaliseRemote(url),
      })
    }
    if (path.dirname(root) === root) return Option.none()
  }
})
