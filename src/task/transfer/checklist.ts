// Acceptance criteria as people write them: a Markdown list, perhaps with text around it.
import { unixLines } from "../rules/fields.ts"

interface Checklist {
  readonly criteria: ReadonlyArray<{ readonly text: string; readonly checked: boolean }>
  /** What stands outside the list is no criterion, and may say how to read them, so the body keeps it. */
  readonly remarks: string
}

const LIST_ITEM = /^\s*(?:[-*+•]|\d+[.)])(?:\s+|$)(?:\[([ xX])\]\s*)?(?:#\d+\s+)?(.*)$/s
const HEADING = /^#+(\s|$)/
const RULE = /^\s*([-*_])( *\1){2,}\s*$/
const COMMENT = /^\s*<!--.*-->\s*$/
export const FENCE = /^\s*(```|~~~)/

/**
 * A criterion for each list item, or with no list one for the whole text. As in Markdown, an item goes on through
 * the lines that follow it directly or are indented.
 */
export const checklistIn = (text: string): Checklist => {
  const items: Array<{ text: string; checked: boolean }> = []
  const outside: Array<string> = []
  let open: (typeof items)[number] | undefined
  let [isFenced, isAfterBlank] = [false, false]
  for (const line of unixLines(text).split("\n")) {
    if (!isFenced && COMMENT.test(line)) continue
    const isBlank = line.trim() === ""
    const [, box, wording] = (isFenced || RULE.test(line) ? null : LIST_ITEM.exec(line)) ?? []
    const startsBlock = isAfterBlank || [HEADING, RULE, FENCE].some((start) => start.test(line))
    if (!isFenced && startsBlock && /^\S/.test(line)) open = undefined

    if (wording !== undefined) {
      open = { text: wording.trim(), checked: box?.toLowerCase() === "x" }
      items.push(open)
    } else if (!open) outside.push(line)
    else if (!isBlank) open.text = `${open.text} ${line.trim()}`.trimStart()
    if (FENCE.test(line)) isFenced = !isFenced
    isAfterBlank = isBlank
  }
  const isProse = outside.some((line) => line.trim() !== "" && !HEADING.test(line) && !RULE.test(line))
  const prose = isProse ? outside.join("\n").trim() : ""
  if (items.length === 0) return { criteria: isProse ? [{ text: prose, checked: false }] : [], remarks: "" }
  return {
    criteria: items.filter((item) => item.text !== ""),
    remarks: prose && `## Acceptance criteria\n\n${prose}`,
  }
}
