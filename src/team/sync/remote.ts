// Finding a repository's remote, and the part of the user's git configuration that reaches it.
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { askGit, exists, unique } from "../../platform/mod.ts"
import { callerRepository, RemoteUnusable, type Repository } from "../../project/mod.ts"
import type { Terms } from "./state.ts"

type Setting = readonly [key: string, value: string]

export interface Remote {
  readonly name: string
  /** Where git is run, so that a relative URL means what it does for the user. */
  readonly folder: string
  /** Where it is pushed, fit to show and to store. */
  readonly url: string
  readonly objectFormat: string
  /** The user's settings for credentials and transport, with the remote under the name `orlop`. */
  readonly settings: ReadonlyArray<Setting>
}

const TRANSPORT = String.raw`^((credential|http|url|ssh|protocol)\.|core\.(sshcommand|gitproxy|askpass)$)`
const WANTED = String.raw`${TRANSPORT}|^remote\.|^extensions\.objectformat$`
const OF_REMOTE = ["url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"]

const withoutCredentials = (url: string): string => url.replace(/^(https?:\/\/)[^/]*@/i, "$1")

/** A worktree may be removed, so git is run in the main checkout. */
export const folderOf = ({ git_dir }: Repository): Effect.Effect<string, never, Path> =>
  Effect.map(Path, ({ basename, dirname }) => (basename(git_dir) === ".git" ? dirname(git_dir) : git_dir))

/** The remotes of the repository at a folder, as git itself reads them there. */
export const remotesAt = Effect.fnUntraced(function* (folder: string) {
  const printed = (yield* exists(folder)) ? yield* askGit(folder, "config", "--null", "--get-regexp", WANTED) : null
  const all = (printed ?? "").split("\0").flatMap((entry): ReadonlyArray<Setting> => {
    const [key = "", ...value] = entry.split("\n")
    return key === "" ? [] : [[key, value.length === 0 ? "true" : value.join("\n")]]
  })
  const transport = all.filter(([key]) => new RegExp(TRANSPORT).test(key))
  // git reads the user's own files again, and adds to these two lists. An empty value empties them first.
  const resets = unique(transport.flatMap(([key]) => (/\.(?:helper|extraheader)$/.test(key) ? key : [])))
  const settingOf = (wanted: string) => all.find(([key]) => key === wanted)?.[1]
  return unique(all.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? [])).map((name): Remote => {
    const own = OF_REMOTE.flatMap((field): ReadonlyArray<Setting> => {
      const value = settingOf(`remote.${name}.${field}`)
      return value === undefined ? [] : [[`remote.orlop.${field}`, value]]
    })
    return {
      name,
      folder,
      url: withoutCredentials(settingOf(`remote.${name}.pushurl`) ?? settingOf(`remote.${name}.url`) ?? ""),
      objectFormat: settingOf("extensions.objectformat") ?? "sha1",
      settings: [...resets.map((key): Setting => [key, ""]), ...transport, ...own],
    }
  })
})

/** The remote that was agreed to: in its repository, or in the caller's if that one has moved. */
export const agreedRemote = Effect.fnUntraced(function* ({ remote, folder, url }: Terms) {
  const agreedIn = (remotes: ReadonlyArray<Remote>) => {
    const alike = remotes.filter((each) => each.url === url)
    return alike.find(({ name }) => name === remote) ?? alike[0]
  }
  const there = agreedIn(yield* remotesAt(folder))
  if (there) return there
  const repository = yield* callerRepository
  const here = repository && agreedIn(yield* remotesAt(yield* folderOf(repository)))
  if (here) return here
  return yield* new RemoteUnusable({
    message: `no remote of ${folder} leads to ${url} any more, so nothing was sent`,
    hint: command`sync init`,
  })
})
