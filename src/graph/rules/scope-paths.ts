// The path of a scope. It starts at the repository's top, and may have `*` and alternatives such as `{ts,tsx}`.
import { slashed } from "../../platform/mod.ts"
import { cleanPath } from "./model.ts"

const ALTERNATIVES = /\{([^{},]*,[^{}]*)\}/
const MOST_ALTERNATIVES = 256

export const isPattern = (path: string): boolean => path.includes("*") || ALTERNATIVES.test(path)

/** The paths that a pattern's braces stand for. Past the limit, the remaining braces are ordinary characters. */
export const alternativesOf = (pattern: string): ReadonlyArray<string> => {
  const expand = (paths: ReadonlyArray<string>): ReadonlyArray<string> => {
    const more = paths.flatMap(
      (path) =>
        ALTERNATIVES.exec(path)?.[1]
          ?.split(",")
          .map((choice) => path.replace(ALTERNATIVES, () => choice.trim())) ?? path,
    )
    return more.length === paths.length || more.length > MOST_ALTERNATIVES ? paths : expand(more)
  }
  return expand([pattern]).map(cleanPath)
}

/** A path as the repository at `root` knows it. One that is outside stays as it is. */
export const relativeTo = (root: string, path: string): string => {
  const [folder = "", file = ""] = [root, path].map((each) => slashed(each).replace(/\/$/, ""))
  if (folder !== "" && file === folder) return "."
  return folder !== "" && file.startsWith(`${folder}/`) ? file.slice(folder.length + 1) : file
}
