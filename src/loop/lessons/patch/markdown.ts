// As much of Markdown as it takes to say what an instruction file tells an agent.

export interface Line {
  /** From 1. */
  readonly number: number
  /** Without its comments. */
  readonly text: string
  /** The language of the code block that it is in, which may be "". Undefined in prose. */
  readonly fence: string | undefined
}

const CODE_OR_COMMENT = /`[^`]*`|<!--.*?(?:-->|$)/g

/** The lines that fence a code block are empty. `isOpen` says that the text ends inside a block or a comment. */
export const scan = (markdown: string): { readonly lines: ReadonlyArray<Line>; readonly isOpen: boolean } => {
  let block: { readonly mark: string; readonly language: string } | undefined
  let inComment = false
  const lines = markdown.split(/\r\n?|\n/).map((raw, at): Line => {
    const line = (text: string, fence?: string) => ({ number: at + 1, text, fence })
    if (block) {
      if (!raw.trim().startsWith(block.mark) || /[^`~\s]/.test(raw)) return line(raw, block.language)
      block = undefined
      return line("")
    }
    const [, mark, language = ""] = (!inComment && /^\s*(`{3,}|~{3,})\s*([\w-]*)[^`]*$/.exec(raw)) || []
    if (mark) {
      block = { mark, language: language.toLowerCase() }
      return line("")
    }
    const text = (inComment ? `<!--${raw}` : raw).replace(CODE_OR_COMMENT, (found) => {
      if (found.startsWith("`")) return found
      inComment = !found.endsWith("-->")
      return ""
    })
    return line(text.trim())
  })
  return { lines, isOpen: block !== undefined || inComment }
}

const BLOCK_START = /^(?:>\s*)*(?:[-*+]|\d+[.)]|#+)\s+/

/** Paragraphs, headings and the items of lists, each on one line and without its bullet. */
export const paragraphsOf = (lines: ReadonlyArray<Line>): ReadonlyArray<string> =>
  lines
    .map(({ text, fence }) => {
      if (fence !== undefined || text === "") return "\n"
      return `${text.replace(BLOCK_START, "\n")}${text.startsWith("#") ? "\n" : " "}`
    })
    .join("")
    .split("\n")
    .filter((paragraph) => paragraph !== "")

export const sentencesOf = (text: string): ReadonlyArray<string> =>
  text.split(/(?<=[.!?][*_]{0,2})(?<!\b(?:e\.g|i\.e)\.)\s+(?=[^\s])|\n+/).filter((each) => each.trim() !== "")

export const codeIn = (text: string): ReadonlyArray<string> =>
  Array.from(text.matchAll(/`([^`]+)`/g), ([, code = ""]) => code.trim())

export const withoutCode = (text: string): string => text.replace(/`[^`]*`/g, "``")

/** The paths after an `@`, which some agents read in that place. */
export const importsOf = (lines: ReadonlyArray<Line>): ReadonlyArray<string> =>
  lines.flatMap(({ text, fence }) =>
    fence === undefined && text.includes("@") ? (withoutCode(text).match(/(?<=(?:^|\s)@)[\w.][^\s`]*/g) ?? []) : [],
  )
