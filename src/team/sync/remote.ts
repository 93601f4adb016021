// Finding a repository's remote, and the part of the user's git configuration that reaches it.
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { askGit, exists, sha256, unique } from "../../platform/mod.ts"
import { RemoteUnusable, type Repository } from "../../project/mod.ts"
import type { Terms } from "./state.ts"

type Setting = readonly [key: string, value: string]

export interface Remote {
  readonly name: string
  /** Where git is run, so that a relative URL means what it does for the user. */
  readonly folder: string
  /** Where it is pushed, fit to show and to store. */
  readonly url: string
  /** A hash of those of its settings that are the repository's own, which an agent at work in it could change. */
  readonly route: string
  readonly objectFormat: string
  /** The user's settings for credentials and transport, with the remote under the name `orlop`. */
  readonly settings: ReadonlyArray<Setting>
}

const TRANSPORT = String.raw`^((credential|http|url|ssh|protocol)\.|core\.(sshcommand|gitproxy)$)`
const WANTED = String.raw`${TRANSPORT}|^remote\.|^extensions\.objectformat$`
const OF_REMOTE = ["url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"]

const withoutCredentials = (url: string): string => url.replace(/^(https?:\/\/)[^/]*@/i, "$1")

/** A worktree may be removed, so git is run in the main checkout. */
export const folderOf = ({ git_dir }: Repository): Effect.Effect<string, never, Path> =>
  Effect.map(Path, ({ basename, dirname }) => (basename(git_dir) === ".git" ? dirname(git_dir) : git_dir))

/** The remotes of the repository at a folder, as git itself reads them there. */
export const remotesAt = Effect.fnUntraced(function* (folder: string) {
  const asking = ["config", "--null", "--show-scope", "--get-regexp", WANTED]
  const printed = (yield* exists(folder)) ? yield* askGit(folder, ...asking) : null
  const entries = Array.from((printed ?? "").matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g))
  const all = entries.map(([, , key = "", value = "true"]): Setting => [key, value])
  // Extra headers are left out of the route: their token may change daily, and they choose neither a program nor a host.
  const local = entries.flatMap(([, scope, key = "", value = ""]) =>
    (scope === "local" || scope === "worktree") && !key.endsWith(".extraheader") ? { key, value } : [],
  )
  const transport = all.filter(([key]) => new RegExp(TRANSPORT).test(key))
  // git reads the user's own files again, and adds to these two lists. An empty value empties them first.
  const resets = unique(transport.flatMap(([key]) => (/\.(?:helper|extraheader)$/.test(key) ? key : [])))
  const settingOf = (wanted: string) => all.find(([key]) => key === wanted)?.[1]
  return unique(all.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? [])).map((name): Remote => {
    // It is fetched from where it is pushed: a remote may fetch from upstream or a cache, which lacks the ref.
    const url = settingOf(`remote.${name}.pushurl`) ?? settingOf(`remote.${name}.url`) ?? ""
    const own = OF_REMOTE.flatMap((field): ReadonlyArray<Setting> => {
      const value = field === "url" ? url : settingOf(`remote.${name}.${field}`)
      return value === undefined ? [] : [[`remote.orlop.${field}`, value]]
    })
    const route = local
      .filter(
        ({ key }) => new RegExp(TRANSPORT).test(key) || OF_REMOTE.some((field) => key === `remote.${name}.${field}`),
      )
      .map(({ key, value }) => [key, withoutCredentials(value)])
    return {
      name,
      route: sha256(JSON.stringify(route), 32),
      folder,
      url: withoutCredentials(url),
      objectFormat: settingOf("extensions.objectformat") ?? "sha1",
      settings: [...resets.map((key): Setting => [key, ""]), ...transport, ...own],
    }
  })
})

/** The remote that was agreed to, in the repository where that was. */
export const agreedRemote = Effect.fnUntraced(function* ({ remote: name, folder, url, route }: Terms) {
  const remote = (yield* remotesAt(folder)).find((each) => each.name === name)
  if (remote?.url === url && remote.route === route) return remote
  const what = !remote
    ? `${folder} is no longer a repository with the remote ${name}`
    : remote.url !== url
      ? `${name} now leads to ${remote.url}, not to ${url}`
      : `the settings in ${folder} for reaching ${name} have changed; check \`git config --local --list\``
  return yield* new RemoteUnusable({ message: `nothing was sent, since ${what}`, hint: command`sync init` })
})
