// A Markdown file as sections. Only the lines that can open or close one are looked at: a full parser takes 60 ms for
// 400 KB, which every search would pay.

export interface Section {
  /** The headings that it stands under, outermost first. */
  readonly above: ReadonlyArray<string>
  /** Empty for what comes before the first heading. */
  readonly heading: string
  /** Offsets in the text: of the heading, of what follows that, and of the next section. */
  readonly start: number
  readonly bodyStart: number
  readonly end: number
  /** It is a sentence that only leads to the sections under it. */
  readonly isLeadIn: boolean
}

/** The text with plain line feeds and no byte-order mark, as the functions here take it. Its lines keep their numbers. */
export const plainText = (text: string): string =>
  (text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text).replace(/^\ufeff/, "")

const FRONT_MATTER =
  /^---[ \t]*\n(?=[\w"#-])(?:.*\n){0,200}?(?:---|\.\.\.)[ \t]*(?:\n|$)|^\+\+\+\n(?:.*\n){0,200}?\+\+\+(?:\n|$)/

const frontMatterOf = (text: string): string => {
  const found = FRONT_MATTER.exec(text)?.[0] ?? ""
  return /^[\w"-]+ *[:=]/m.test(found) ? found : ""
}

const fieldIn = (frontMatter: string, name: "title" | "description"): string | undefined =>
  new RegExp(`^${name} *[:=] *["']?([^\\s>|"'].{0,${LONGEST_HEADING}}?)["']?$`, "m").exec(frontMatter)?.[1]

/** A fence, a comment's start, a `#` heading, or the underline of a heading. */
const MARKS =
  /\n(?:[ \t>]*(?:[-*+] +|\d+[.)] +)?(```+(?=[^`\n]*\n)|~~~+)| {0,3}(?:(<!--)|(#{1,6})(?=\s)|(===+|---+)[ \t]*(?=\n)))/g

/** A line that an underline does not make a heading: it is blank, code, or part of a list, quote, table or tag. */
const NO_TITLE = /^(?:\s*$| {4}|\t| *(?:[-*+]\s|\d+[.)]\s|[>|<]|[-*_=]{3,}\s*$))/

const LONGEST_HEADING = 300
const LONGEST_HEADING_LINE = 2000

/** A heading without its badges and anchors, and without the addresses of its links. */
const titleOf = (line: string): string =>
  line
    .replace(/!\[[^[\]]*\]\([^()]*\)|<a [^<>]*>|<\/a>/g, "")
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .trim()

/** Where a fence that opens before `from` ends. One that is never closed takes the rest. */
const fenceEnd = (text: string, fence: string, from: number): number => {
  const closing = fence[0] === "`" ? /\n[ \t>]*(`{3,})[ \t]*(?=\n)/g : /\n[ \t>]*(~{3,})[ \t]*(?=\n)/g
  closing.lastIndex = from
  for (let found = closing.exec(text); found; found = closing.exec(text))
    if ((found[1] ?? "").length >= fence.length) return closing.lastIndex
  return text.length
}

interface Heading {
  readonly level: number
  readonly title: string
  readonly start: number
  readonly end: number
}

const headingsOf = (whole: string, from: number): ReadonlyArray<Heading> => {
  // With a line feed in front, the offset of the one before a line is that line's offset in the whole.
  const text = `\n${whole}\n`
  const headings: Array<Heading> = []
  let read = from
  MARKS.lastIndex = from
  for (let found = MARKS.exec(text); found; found = MARKS.exec(text)) {
    const { 1: fence, 2: comment, 3: hashes, 4: underline, index } = found
    const end = text.indexOf("\n", index + 1)
    if (fence) MARKS.lastIndex = fenceEnd(text, fence, end)
    else if (comment) MARKS.lastIndex = text.indexOf("-->", index) + 1 || text.length
    else if (hashes && end - index <= LONGEST_HEADING_LINE) {
      const title = titleOf(text.slice(MARKS.lastIndex, end).replace(/\s#+\s*$/, ""))
      if (title.length <= LONGEST_HEADING) headings.push({ level: hashes.length, title, start: index, end })
    } else if (underline && index > read) {
      const start = text.lastIndexOf("\n", index - 1)
      const title = text.slice(start + 1, index)
      const standsAlone = start === read || text.slice(text.lastIndexOf("\n", start - 1), start).trim() === ""
      if (start >= read && standsAlone && title.length <= LONGEST_HEADING && !NO_TITLE.test(title))
        headings.push({ level: underline[0] === "=" ? 1 : 2, title: titleOf(title), start, end })
    }
    read = Math.max(end, MARKS.lastIndex)
  }
  return headings
}

/** The sections that have any text. Front matter is in none, but its title or description heads the file. */
export const sectionsOf = (text: string): ReadonlyArray<Section> => {
  const frontMatter = frontMatterOf(text)
  const start = frontMatter.length
  const title = (frontMatter && (fieldIn(frontMatter, "title") ?? fieldIn(frontMatter, "description"))) ?? ""
  const headings = [{ level: 0, title, start, end: start }, ...headingsOf(text, start)]
  let trail: ReadonlyArray<Heading> = []
  return headings.flatMap((own, at) => {
    const outer = trail.filter(({ level, title }) => level < own.level && title !== "" && title !== own.title)
    trail = [...outer, own]
    const end = headings[at + 1]?.start ?? text.length
    const body = text.slice(own.end, end)
    if (!/[^\s*_=-]/.test(body)) return []
    const isLeadIn = body.length < 120 && !body.includes("`") && (headings[at + 1]?.level ?? 0) > own.level
    const above = outer.map(({ title }) => title)
    return { above, heading: own.title, start: own.start, bodyStart: own.end, end, isLeadIn }
  })
}

export const LONGEST_PASSAGE = 1600

/** Where to cut a long section, so that each part can be ranked and shown: between paragraphs, else lines, else words. */
export const passagesOf = (text: string, { bodyStart, end }: Section): ReadonlyArray<readonly [number, number]> => {
  const passages: Array<readonly [number, number]> = []
  let from = bodyStart
  while (end - from > LONGEST_PASSAGE) {
    // Parts of about one size, so that the last is no scrap.
    const size = Math.min(LONGEST_PASSAGE, Math.ceil((end - from) * 0.65))
    const window = text.slice(from, from + size)
    const cuts = ["\n\n", "\n- ", "\n", " "].map((gap) => window.lastIndexOf(gap) + 1)
    const to = from + (cuts.find((cut) => cut > size / 3) ?? size)
    passages.push([from, to])
    from = to
  }
  return [...passages, [from, end]]
}

/** The status that a decision record states, in its front matter, on a line of its own, or under a heading. */
export const statusOf = (text: string): string | undefined =>
  /^[#*_| -]{0,9}status[*_:|"'\s-]{1,12}(proposed|draft|accepted|rejected|deprecated|super[sc]eded)\b/im
    .exec(text)?.[1]
    ?.toLowerCase()
    .replace("superceded", "superseded")
