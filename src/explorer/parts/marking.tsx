// The words that were searched for, marked wherever text is drawn.
import { createContext } from "preact"
import { useContext } from "preact/hooks"
import { patternsOf, termsIn } from "../../trace/mod.ts"

/** Finds each term as the search does, to the end of its word. */
export const patternFor = (query: string | undefined): RegExp | undefined => {
  const sources = patternsOf(termsIn(query ?? ""))
  return sources.length > 0 ? new RegExp(`((?:${sources.join("|")})[a-z]{0,12})`, "iu") : undefined
}

export const Marking = createContext<RegExp | undefined>(undefined)

export const Marked = ({ text }: { readonly text: string }) => {
  const pattern = useContext(Marking)
  return (
    <>{pattern ? text.split(pattern).map((part, at) => (at % 2 === 1 ? <mark key={at}>{part}</mark> : part)) : text}</>
  )
}

const NEAR_PIXELS = 48
const MOST_WEIGHED = 300

/** The mark that has the most different words marked on its line and the next two. */
export const bestMarkIn = (element: Element): Element | undefined => {
  const marks = Array.from(element.querySelectorAll("mark"))
    .slice(0, MOST_WEIGHED)
    .map((mark) => ({ mark, top: mark.getBoundingClientRect().top, word: mark.textContent?.toLowerCase() }))
  const wordsNear = (top: number) =>
    new Set(marks.filter((each) => each.top >= top && each.top < top + NEAR_PIXELS).map(({ word }) => word)).size
  return marks.map(({ mark, top }) => ({ mark, words: wordsNear(top) })).sort((a, b) => b.words - a.words)[0]?.mark
}
