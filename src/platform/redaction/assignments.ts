import { lazyPattern, NAME_CLUE, QUOTE, REDACTED, type Rule, rule, SECRET_NAME } from "./rule.ts"
import { isBareSecret, isPlaceholder, isQuotedSecret } from "./secret-values.ts"

/** Ends at the next query parameter or secret's name, so that a harmless value cannot swallow one that is not. */
const BARE_VALUE = String.raw`(?:(?!${SECRET_NAME} ?[:=]|\\{1,7}")[^\s"'\x60&;]|[&;](?![\w-]{1,40}=|[\s&]|$)){1,20000}`

/** In `"Password:", "…"` the quotation mark ends a text. It does not begin a value. */
const TEXT_END = String.raw`${QUOTE}[,;)\]}]{1,4}(?:[\s"']|$)`

const assignment = lazyPattern(
  String.raw`(${SECRET_NAME})((?:\*\*|${QUOTE}\]?)?[ \t]{0,40}(?::=|=>|\??=(?!=)|:(?![:?])(?:\*\*(?= ))?)[ \t]{0,40})(?!${TEXT_END})(?:(${QUOTE})([^\r\n]{1,4000}?)(?<!\\)\3|(${QUOTE}?)(${BARE_VALUE}))`,
  "gi",
)

/** In `code:auth-token:src/v2.ts` the colon parts a key. It does not give a token its value. */
const IN_KEY = /(?:^|[\s"'`(,=[:])(?!user|login)[a-z_]+:[^\s"'`=]*$/

const CONTEXT_CHARACTERS = 120

const redactAssignment = (
  whole: string,
  name: string,
  operator: string,
  quote: string | undefined,
  quoted: string | undefined,
  unclosedQuote: string,
  bare: string,
  at: number,
  text: string,
): string => {
  if (isPlaceholder(quoted ?? bare)) return whole
  if (quoted !== undefined) return isQuotedSecret(name, quoted) ? name + operator + quote + REDACTED + quote : whole
  const before =
    text
      .slice(Math.max(0, at - CONTEXT_CHARACTERS), at)
      .split(/[\r\n]/)
      .at(-1) ?? ""
  const [after = ""] = text.slice(at + whole.length, at + whole.length + CONTEXT_CHARACTERS).split(/[\r\n]/)
  if (operator === ":" && IN_KEY.test(before)) return whole
  return isBareSecret({ name, operator, value: bare, before, after })
    ? name + operator + unclosedQuote + REDACTED
    : whole
}

/** `name = value` in any of the ways that shells, config files, JSON and code write it. */
export const assignments: Rule = rule(NAME_CLUE, (text) => text.replace(assignment(), redactAssignment))
