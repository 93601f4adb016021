import { fitsGlob } from "../../platform/mod.ts"

/** Where GitHub and GitLab look, in order. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"]

export interface OwnerRule {
  readonly pattern: string
  /** `@person`, `@org/team` or an address. None takes ownership away. */
  readonly owners: ReadonlyArray<string>
}

/** GitLab's `[Name][2] @owner`, whose owners stand in wherever a rule below it names none. */
const SECTION = /^\^?\[[^\]]*\](?:\[\d+\])?/

const wordsIn = (line: string): ReadonlyArray<string> => line.match(/(?:\\ |\S)+/g) ?? []
const isOwner = (word: string): boolean => word.includes("@")

export const rulesIn = (text: string): ReadonlyArray<OwnerRule> => {
  let sectionOwners: ReadonlyArray<string> = []
  return text.split(/\r\n?|\n/).flatMap((whole) => {
    const line = whole.replace(/(^|\s)#.*/s, "").trim()
    if (SECTION.test(line)) {
      sectionOwners = wordsIn(line.replace(SECTION, "")).filter(isOwner)
      return []
    }
    const [pattern, ...rest] = wordsIn(line)
    const owners = rest.some(isOwner) ? rest.filter(isOwner) : sectionOwners
    return pattern === undefined ? [] : [{ pattern: pattern.replace(/\\([ #])/g, "$1"), owners }]
  })
}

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
