import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { plainIssues } from "../contract/mod.ts"
import { jsonIn, parseJson } from "../platform/mod.ts"

/** One setting. Each system defines its own; the host lists them all for `orlop config`. */
export interface Setting<A = unknown> {
  /** Dotted and in snake case: `trace.keep_days`. */
  readonly key: string
  readonly description: string
  readonly fallback: A
  /** Never printed. */
  readonly secret: boolean
  /** Reads a JSON value from the config file, or text as it is typed. The left side says what is wrong. */
  readonly parse: (value: unknown) => Either.Either<A, string>
}

const WORDS: Readonly<Record<string, unknown>> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
  none: null,
}

/** What typed text could mean: JSON, a word for a switch, itself, a word in lower case, or a comma-separated list. */
const meanings = (text: string): ReadonlyArray<unknown> => [
  ...[parseJson(text)].filter((json) => json !== undefined),
  ...(Object.hasOwn(WORDS, text.toLowerCase()) ? [WORDS[text.toLowerCase()]] : []),
  text,
  ...(/^[\w-]+$/.test(text) ? [text.toLowerCase()] : []),
  ...(/^[[{]/.test(text) ? [] : [text.split(",").flatMap((item) => item.trim() || [])]),
]

/** The syntax error in text that was meant as JSON. */
const brokenJson = (value: unknown): string | undefined =>
  typeof value === "string" && /^\s*[[{]/.test(value)
    ? Either.getOrUndefined(Either.flip(jsonIn(value.trim())))
    : undefined

export const setting = <A>(definition: {
  readonly key: string
  readonly description: string
  readonly schema: Schema.Schema<A>
  readonly fallback: NoInfer<A>
  readonly secret?: boolean
}): Setting<A> => ({
  ...definition,
  secret: definition.secret ?? false,
  parse: (value) => {
    const decode = Schema.decodeUnknownEither(definition.schema, { onExcessProperty: "error" })
    const attempts = (typeof value === "string" ? meanings(value.trim()) : [value]).map((meaning) => decode(meaning))
    return Either.mapLeft(attempts.find(Either.isRight) ?? attempts[0] ?? decode(value), (error) => {
      const [issue] = plainIssues(error.issue)
      if (definition.secret) return `is not valid; it must be ${definition.description}`
      return brokenJson(value) ?? `${issue?.path} ${issue?.message}`.replace(/^\$ /, "")
    })
  },
})

export const variableOf = ({ key }: Setting): string => `ORLOP_${key.replaceAll(".", "_").toUpperCase()}`
