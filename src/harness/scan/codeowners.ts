import { fitsGlob } from "../../graph/mod.ts"

/** Where GitHub and GitLab look, in order. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"]

export interface OwnerRule {
  readonly pattern: string
  /** `@person`, `@org/team` or an address. None takes ownership away. */
  readonly owners: ReadonlyArray<string>
}

export const rulesIn = (text: string): ReadonlyArray<OwnerRule> =>
  text.split("\n").flatMap((line) => {
    const [pattern, ...owners] = line
      .replace(/(^|\s)#.*/s, "")
      .trim()
      .split(/(?<!\\)\s+/)
    const isSection = /^\^?\[/.test(pattern ?? "")
    return !pattern || isSection
      ? []
      : [{ pattern: pattern.replaceAll("\\ ", " "), owners: owners.filter((owner) => owner.includes("@")) }]
  })

/** Whether a pattern takes in any file directly in a folder, whatever its name. */
const covers = (pattern: string, folder: string): boolean => {
  const file = ["top", ...folder.split("/").filter(Boolean), "\0"]
  const bare = pattern.replace(/^\/|\/$/g, "")
  const isAnchored = pattern.startsWith("/") || bare.includes("/")
  const glob = bare === "" ? "top/**" : `top/${isAnchored ? "" : "**/"}${bare}`
  // `docs/*` stops at the files in `docs`.
  const isTooDeep = isAnchored && /(^|\/)\*$/.test(bare) && !bare.includes("**") && glob.split("/").length < file.length
  return !isTooDeep && fitsGlob(file.join("/"), glob)
}

/** The last rule that covers a folder decides. The top folder is the empty string. */
export const ruleFor = (rules: ReadonlyArray<OwnerRule>, folder: string): OwnerRule | undefined =>
  rules.findLast(({ pattern }) => covers(pattern, folder))
