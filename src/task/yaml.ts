// YAML as plans and Backlog.md's front matter hold it.
import * as Either from "effect/Either"
import { type Document, isCollection, isNode, LineCounter, parseDocument, visit, type YAMLError } from "yaml"
import { FENCED, isFenced, messageOf } from "../contract/mod.ts"
import { unixLines } from "./rules/fields.ts"

export type YamlPath = ReadonlyArray<string | number>

export interface Yaml {
  readonly value: unknown
  /** The line of what is at a path, or else of the nearest thing around it. */
  readonly lineOf: (path: YamlPath) => number
}

export interface YamlMistake {
  readonly line: number
  readonly why: string
}

const DEEPEST_YAML = 64
const MOST_ALIASES = 10_000
const TOO_DEEP = `it nests more than ${DEEPEST_YAML} levels deep`

const SYNTAX: { readonly [Code in YAMLError["code"]]?: string } = {
  MULTIPLE_DOCS: "a second document begins here; keep one to a file",
  BLOCK_AS_IMPLICIT_KEY: "quote text that holds a colon",
  MULTILINE_IMPLICIT_KEY: "expected a name, a colon, a plain space and a value; a comment begins with #",
  RESOURCE_EXHAUSTION: TOO_DEEP,
}

const isTooDeep = (around: ReadonlyArray<unknown>): boolean => around.filter(isCollection).length >= DEEPEST_YAML

/** What is valid YAML, and would lose some of what was typed: `! grep x` is `grep x`, and `Fix #12` is `Fix`. */
const lossIn = (document: Document): { readonly at: number; readonly why: string } | undefined => {
  let loss: ReturnType<typeof lossIn>
  const found = (node: unknown, why: string) => {
    loss = { at: (isNode(node) && node.range?.[0]) || 0, why }
    return visit.BREAK
  }
  visit(document, {
    Map: (_, map, around) => {
      if (isTooDeep(around)) return found(map, TOO_DEEP)
      const seen = new Set<string>()
      const repeat = map.items.find(({ key }) => seen.size === seen.add(String(key)).size)
      return repeat && found(repeat.key, `${String(repeat.key)} is given twice`)
    },
    Seq: (_, list, around) => (isTooDeep(around) ? found(list, TOO_DEEP) : undefined),
    Scalar: (_, scalar) => {
      if (scalar.tag?.startsWith("!")) return found(scalar, "quote text that begins with !")
      const isCut = scalar.type === "PLAIN" && /^\d/.test(scalar.comment ?? "")
      return isCut ? found(scalar, "a # begins a comment; quote text that holds one") : undefined
    },
  })
  return loss
}

/** Reads YAML, and so JSON. Every scalar stays text, so that a key of `1.10` or a title of `no` means what it says. */
export const readYaml = (text: string): Either.Either<Yaml, YamlMistake> => {
  if (isFenced(text)) return Either.left({ line: 1, why: `it ${FENCED}` })
  const lineCounter = new LineCounter()
  // A `---` after the last line begins no document that anyone meant.
  const document = parseDocument(
    unixLines(text)
      .trimEnd()
      .replace(/\n---$/, "")
      .concat("\n"),
    {
      schema: "failsafe",
      customTags: ["null"],
      merge: true,
      // The library's own check compares every pair of keys.
      uniqueKeys: false,
      lineCounter,
      prettyErrors: false,
    },
  )
  const lineAt = (offset: number) => lineCounter.linePos(offset).line
  const lineOf = (path: YamlPath): number => {
    const node = document.getIn(path, true)
    return isNode(node) && node.range ? lineAt(node.range[0]) : path.length > 0 ? lineOf(path.slice(0, -1)) : 1
  }
  const [syntax] = document.errors
  const mistake = syntax ? { at: syntax.pos[0], why: SYNTAX[syntax.code] ?? syntax.message } : lossIn(document)
  if (mistake) return Either.left({ line: lineAt(mistake.at), why: mistake.why })
  return Either.try({
    try: () => ({ value: document.toJS({ maxAliasCount: MOST_ALIASES }), lineOf }),
    catch: (error) => ({ line: 1, why: messageOf(error) }),
  })
}
