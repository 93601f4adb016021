// A section as an answer gives it.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { clipped, REDACTED, stripControls, withoutSecrets } from "../../platform/mod.ts"
import { KINDS } from "./kinds.ts"
import type { Ranked } from "./ranking.ts"

export const DocumentHit = Schema.Struct({
  /** From the repository's top. */
  path: Schema.String,
  /** The first and last line of the section, or of the part of a long one that answers. */
  line: Schema.Int,
  end_line: Schema.Int,
  /** Its heading, after those that it stands under. */
  heading: Schema.String,
  kind: Schema.Literal(...KINDS),
  /** What a decision record says of itself, such as `superseded`. */
  status: Schema.optional(Schema.String),
  score: Schema.Number,
  text: Schema.String,
})
export type DocumentHit = typeof DocumentHit.Type

const linesIn = (text: string): number => text.split("\n").length

/** A secret may begin in another part of the section, so only what survives in the whole of it is kept. */
const safeText = Effect.fnUntraced(function* (part: string, section: string) {
  const safe = yield* withoutSecrets(stripControls(part))
  if (part === section.trim()) return safe
  const whole = yield* withoutSecrets(stripControls(section))
  return safe
    .split("\n")
    .map((line) => (whole.includes(line) ? line : REDACTED))
    .join("\n")
})

const GLIMPSE = 500

/** The lines that have most of the question, for where the whole text has no room. */
const glimpseOf = (text: string, worthOfLine: Ranked["worthOfLine"]): string => {
  if (text.length <= GLIMPSE) return text
  const lines = text.split("\n")
  const worths = lines.map(worthOfLine)
  const best = worths.indexOf(Math.max(...worths))
  const isNearTheTop = lines.slice(0, best + 1).join("\n").length <= GLIMPSE / 2
  const shown = isNearTheTop || best === 0 ? text : `…\n${lines.slice(best).join("\n")}`
  const lastBreak = shown.lastIndexOf("\n", GLIMPSE)
  return shown.length > GLIMPSE && lastBreak > GLIMPSE / 2 ? `${shown.slice(0, lastBreak)}\n…` : clipped(shown, GLIMPSE)
}

/** The hit with all its text, then with a glimpse of it. */
export const hitsOf = Effect.fnUntraced(function* ({
  file,
  section,
  from,
  to,
  score,
  status,
  worthOfLine,
}: Ranked): Effect.fn.Return<readonly [whole: DocumentHit, brief: DocumentHit]> {
  const written = file.text.slice(from, to)
  const [part, partStart] = [written.trim(), to - written.trimStart().length]
  const start = from === section.bodyStart && section.start < from ? section.start : partStart
  const text = yield* safeText(part, file.text.slice(section.bodyStart, section.end))
  const hit = {
    path: file.path,
    line: linesIn(file.text.slice(0, start)),
    end_line: linesIn(file.text.slice(0, partStart + part.length)),
    heading: yield* withoutSecrets(stripControls([...section.above, section.heading].filter(Boolean).join(" > "))),
    kind: file.kind,
    ...(status && { status }),
    score: Number(score.toFixed(4)),
    text,
  }
  return [hit, { ...hit, text: glimpseOf(text, worthOfLine) }]
})
