// highlight.js, through lowlight, which gives a tree and not HTML. It is loaded only by a view that shows code.
import { common, createLowlight } from "lowlight"

const lowlight = createLowlight(common)

export type Highlighted = ReturnType<typeof lowlight.highlight>["children"]

/** Nothing for a language that it does not know. Guessing one is slow, and often wrong. */
export const highlight = (language: string, code: string): Highlighted | undefined =>
  lowlight.registered(language) ? lowlight.highlight(language, code).children : undefined
