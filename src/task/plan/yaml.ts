// YAML as plans and Backlog.md's front matter hold it.
import * as Either from "effect/Either"
import {
  Composer,
  CST,
  Document,
  isNode,
  Lexer,
  LineCounter,
  type ParseOptions,
  Parser,
  type SchemaOptions,
  visit,
  type YAMLError,
} from "yaml"
import { messageOf } from "../../contract/mod.ts"
import { FENCED, grouped, isFenced } from "../../platform/mod.ts"
import { unixLines } from "../rules/fields.ts"

type YamlPath = ReadonlyArray<string | number>

interface Flaw {
  /** An offset in the text. */
  readonly at: number
  readonly why: string
}

const DEEPEST_YAML = 64
const MOST_ALIASES = 10_000

const SYNTAX: { readonly [Code in YAMLError["code"]]?: string } = {
  BLOCK_AS_IMPLICIT_KEY: "quote text that holds a colon",
  MULTILINE_IMPLICIT_KEY: "expected a name, a colon, a plain space and a value; a comment begins with #",
}

/** What is valid YAML, and would lose some of what was typed: `! grep x` is `grep x`, and `Fix #12` is `Fix`. */
const lossIn = (document: Document): Flaw | undefined => {
  let loss: Flaw | undefined
  const found = (node: unknown, why: string) => {
    loss = { at: (isNode(node) && node.range?.[0]) || 0, why }
    return visit.BREAK
  }
  visit(document, {
    Map: (_, map) => {
      const seen = new Set<string>()
      const repeat = map.items.find(({ key }) => seen.size === seen.add(String(key)).size)
      return repeat && found(repeat.key, `${String(repeat.key)} is given twice`)
    },
    Scalar: (_, scalar) => {
      if (scalar.tag?.startsWith("!")) return found(scalar, "quote text that begins with !")
      const isCut = scalar.type === "PLAIN" && /^\d/.test(scalar.comment ?? "")
      return isCut ? found(scalar, "a # begins a comment; quote text that holds one") : undefined
    },
  })
  return loss
}

const OPTIONS = {
  schema: "failsafe",
  customTags: ["null"],
  merge: true,
  // The library's own check compares every pair of keys.
  uniqueKeys: false,
} satisfies ParseOptions & SchemaOptions

/** As the library's `parseDocument`, which would take gigabytes to reach the end of deep nesting before it refused. */
const documentIn = (text: string, onNewLine: (offset: number) => void): Either.Either<Document, Flaw> => {
  const parser = new Parser(onNewLine)
  let tooDeep: Flaw | undefined
  function* tokens() {
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme)
      if (parser.stack.filter(CST.isCollection).length <= DEEPEST_YAML) continue
      tooDeep = { at: parser.offset - 1, why: `it nests more than ${DEEPEST_YAML} levels deep` }
      return
    }
    yield* parser.end()
  }
  onNewLine(0)
  const [document = new Document(), second] = new Composer(OPTIONS).compose(tokens(), true, text.length)
  const [syntax] = document.errors
  const fault =
    tooDeep ??
    (syntax && { at: syntax.pos[0], why: SYNTAX[syntax.code] ?? syntax.message }) ??
    (second && { at: second.range[0], why: "a second document begins here; keep one to a file" }) ??
    lossIn(document)
  return fault ? Either.left(fault) : Either.right(document)
}

/** Reads YAML, and so JSON. Every scalar stays text, so that a key of `1.10` or a title of `no` means what it says. */
export const readYaml = (text: string) =>
  Either.gen(function* () {
    if (isFenced(text)) return yield* Either.left({ line: 1, why: `it ${FENCED}` })
    const lines = new LineCounter()
    const lineAt = (offset: number) => lines.linePos(offset).line
    // A `---` after the last line begins no document that anyone meant.
    const source = `${unixLines(text)
      .trimEnd()
      .replace(/\n---$/, "")}\n`
    const document = yield* Either.mapLeft(documentIn(source, lines.addNewLine), ({ at, why }) => ({
      line: lineAt(at),
      why,
    }))
    /** The line of what is at a path, or else of the nearest thing around it. */
    const lineOf = (path: YamlPath): number => {
      const node = document.getIn(path, true)
      return isNode(node) && node.range ? lineAt(node.range[0]) : path.length > 0 ? lineOf(path.slice(0, -1)) : 1
    }
    return yield* Either.try({
      try: (): { value: unknown; lineOf: typeof lineOf } => ({
        value: document.toJS({ maxAliasCount: MOST_ALIASES }),
        lineOf,
      }),
      catch: (error) => ({
        line: 1,
        why: messageOf(error).replace(/^Excessive alias.*/, `it repeats an anchor over ${grouped(MOST_ALIASES)} times`),
      }),
    })
  })
