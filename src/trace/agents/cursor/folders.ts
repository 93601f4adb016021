// Cursor files a transcript under a slug of its working folder: `/home/ada/shop` is `home-ada-shop`.
import { textOf } from "../../../platform/mod.ts"
import type { Surroundings } from "../../convert/agent.ts"
import { objectAt } from "../side-files.ts"

const PROJECT = /^(.*\/([^/]+))\/agent-transcripts\//

const slugOf = (path: string): string =>
  path
    .replace(/[^a-z\d]+/gi, "-")
    .replace(/^-|-$/g, "")
    .toLowerCase()

/** The folders on this machine, under `folder`, whose paths from there give this slug. */
const foldersWith = (slug: string, folder: string, around: Surroundings): ReadonlyArray<string> =>
  around.namesIn(`${folder}/`).flatMap((name) => {
    const own = slugOf(name)
    if (own === slug) return `${folder}/${name}`
    return own !== "" && slug.startsWith(`${own}-`)
      ? foldersWith(slug.slice(own.length + 1), `${folder}/${name}`, around)
      : []
  })

/** A slug cannot be turned back into a path, but a path can be seen to give it. */
export const folderAround = (path: string, around: Surroundings): string | null => {
  const [, project, name] = PROJECT.exec(path) ?? []
  if (name === undefined) return null
  const trusted = textOf(objectAt(around, `${project}/.workspace-trusted`).workspacePath)
  if (trusted) return trusted
  const slug = slugOf(name)
  const isOnDrive = /^[a-z]:/i.test(path)
  const found = isOnDrive ? foldersWith(slug.slice(2), `${slug[0]}:`, around) : foldersWith(slug, "", around)
  return found.length === 1 ? (found[0] ?? null) : null
}

/** The folder above a file that gives this slug, if there is one. */
export const folderAbove = (file: unknown, slug: string): string | undefined => {
  const parts = (textOf(file)?.slice(0, 1000) ?? "").split(/(?=[\\/])/)
  return parts.map((_, at) => parts.slice(0, at + 1).join("")).find((folder) => slugOf(folder) === slug)
}

/** The slug of the project that a transcript is filed under, or "". */
export const projectSlugOf = (path: string): string => slugOf(PROJECT.exec(path)?.[2] ?? "")

export const mayHaveRunIn = (path: string, folder: string): boolean =>
  `${projectSlugOf(path)}-`.startsWith(`${slugOf(folder)}-`)
