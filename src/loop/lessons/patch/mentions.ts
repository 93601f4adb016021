// The commands and paths that an instruction file recommends.
import * as Schema from "effect/Schema"
import { codeIn, scan, sentencesOf, withoutCode } from "./markdown.ts"

export const Finding = Schema.Struct({
  file: Schema.String,
  line: Schema.Int,
  kind: Schema.Literal("fails", "script", "path"),
  reason: Schema.String,
  evidence: Schema.String,
  /** The lesson that says it fails. */
  lesson: Schema.NullOr(Schema.String),
})
export type Finding = typeof Finding.Type

export interface Mention {
  readonly line: number
  /** A span of code, a line of a shell block, or the target of a link. For a sentence with none, "". */
  readonly code: string
  readonly form: "span" | "block" | "link" | "prose"
  /** Its sentence, or the comments on its line of a block. */
  readonly sentence: string
  /** The heading, and the line that leads in to its list or block. */
  readonly lead: string
}

export const WARNS =
  /\b(?:not|no|never|avoid|without|instead of|rather than|fails?|broken|wrong|bad|incorrect|deprecated|removed|deleted|renamed|moved|replaced|formerly|legacy|old)\b|n['’]t\b|[❌✗🚫]/iu

const SHELLS = ["", "sh", "bash", "zsh", "shell", "console"]
const LONGEST_LINE = 2000

/** Without those that it warns against. */
export const mentionsIn = (markdown: string): ReadonlyArray<Mention> => {
  let [heading, intro, comment] = ["", "", ""]
  return scan(markdown).lines.flatMap(({ number: line, text, fence }): ReadonlyArray<Mention> => {
    if (text.length > LONGEST_LINE) return []
    if (fence !== undefined) {
      const [code = "", remark = ""] = text.trim().split(/(?:^|\s)#(.*)/)
      if (code === "") comment = remark
      const sentence = `${comment} ${remark}`
      const isAdvised =
        code !== "" && SHELLS.includes(fence) && !WARNS.test(`${heading} ${withoutCode(intro)} ${sentence}`)
      return isAdvised
        ? [{ line, code: code.replace(/^\$ /, ""), form: "block", sentence, lead: `${heading} ${intro}` }]
        : []
    }
    comment = ""
    if (text === "") return []
    const isItem = /^(?:[-*+|]|\d+[.)])\s/.test(text)
    if (text.startsWith("#")) heading = text
    // A sentence may have begun on the line above.
    const lead = `${heading} ${isItem || !/[.!?]$/.test(intro) ? intro : ""}`
    if (!isItem || text.endsWith(":")) intro = isItem || !text.startsWith("#") ? (sentencesOf(text).at(-1) ?? "") : ""
    return sentencesOf(text).flatMap((sentence) => {
      if (WARNS.test(withoutCode(`${lead} ${sentence}`))) return []
      const as = (form: Mention["form"]) => (code: string) => ({ line, code, form, sentence, lead })
      const links = withoutCode(sentence).match(/(?<=\]\()[^\s)#?]+/g) ?? []
      return [as("prose")(""), ...codeIn(sentence).map(as("span")), ...links.map(as("link"))]
    })
  })
}
