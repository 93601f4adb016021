// Whether a file that a session changed is the one that was asked about, in some checkout of this repository.
import { folderKey, isAbsoluteFolder, isUnder, slashed } from "../../platform/mod.ts"

export interface Whereabouts {
  readonly cwd: string | null
  /** The top of its repository's main checkout, if that is known. */
  readonly top: string | null
  /** It is `unknown` where its folder is gone, or was on another machine. */
  readonly repository: "this" | "another" | "unknown"
}

export interface Located {
  /** The top of the checkout that the file was in. */
  readonly checkout: string
  /** Otherwise only the path from there fits, and the text must show that it is this repository. */
  readonly isSure: boolean
}

/** `folder` is where the call ran, if it says so. */
export const absolutePath = (path: string, folder: string | undefined, cwd: string | null): string =>
  folderKey(
    [cwd ?? "/", folder ?? ".", path].reduce((base, next) =>
      isAbsoluteFolder(next) ? next : `${base}/${slashed(next)}`,
    ),
  )

const HOLDS_WORKTREES = /trees?\/|\/\.?wt\/|\/workspaces\//i

export const locate = (
  file: string,
  path: string,
  { cwd, top, repository }: Whereabouts,
  checkouts: ReadonlyArray<string>,
): Located | undefined => {
  const ending = `/${path.normalize("NFC")}`
  // The key of a path on Windows is in lower case.
  if (!file.endsWith(/^\/(?!\/)/.test(file) ? ending : ending.toLowerCase())) return undefined
  const checkout = file.slice(0, -ending.length)
  if (checkouts.includes(checkout)) return { checkout, isSure: true }
  if (repository === "another") return undefined
  // `docs/README.md` is not the `README.md` of a checkout named `docs`.
  const isSubfolder = [...checkouts, ...[top ?? cwd].flatMap((each) => (each ? folderKey(each) : []))].some(
    (above) => above !== checkout && isUnder(checkout, above) && !HOLDS_WORKTREES.test(checkout.slice(above.length)),
  )
  if (isSubfolder) return undefined
  return { checkout, isSure: repository === "this" && cwd !== null && isUnder(folderKey(cwd), checkout) }
}
