// Redaction of JSON values, where a field's name or the word before can be all that makes a secret of a text.
import { parseJson } from "../plain-json.ts"
import { lazyPattern, NAME_CLUE, NAME_END, REDACTED, type Redact } from "./rule.ts"

/** Any name that a rule could take for a secret's. */
const tellingName = lazyPattern(
  String.raw`(?:${NAME_END}|pass\w*|key-?data|_salt|auth\w*|credentials?|cookie|configjson)$`,
  "i",
)

/** A text is judged under its name, since only that makes a secret of the value in `{"password": "hunter"}`. */
const underName = (name: string, safe: string, redact: Redact): string => {
  // The rules read a named value as one line, so a longer one is judged by its start.
  if (/[\r\n]/.test(safe)) {
    const start = /\S[^\r\n]*/.exec(safe)?.[0] ?? ""
    const judged = underName(name, start, redact)
    return judged === start ? safe : judged
  }
  const opening = `${name}: "`
  const named = redact(`${opening}${safe}"`)
  const judged = named.startsWith(opening) && named.endsWith('"') ? named.slice(opening.length, -1) : safe
  // A quotation mark in the secret ended it early, and left the rest.
  return judged !== safe && safe.includes('"') ? underName(name, safe.replace(/["\\]/g, "_"), redact) : judged
}

/** Each string is redacted as the text that it stands for, since escapes hide secrets, and the whole stays JSON. */
export const redactJsonText = (text: string, redact: Redact): string => {
  const value = parseJson(text)
  if (value === undefined) return redact(text)
  const safe = redactValue(value, redact)
  return safe === value ? text : JSON.stringify(safe)
}

/** Fields that hold names, in which a colon parts words: `token:expired2` is a label. */
const NAMING = /^(?:ids?|key|labels?|needs|after|parent|from)$/

/**
 * Orlop's own answers are full of such fields. No rule takes a plain value for a secret by one of these names, and
 * finding that out would compile the largest patterns.
 */
const isOwnKey = (name: string, text: string): boolean =>
  /^(?:(?:entity|claim|subject|object)_)?key$/.test(name) && /^(?!base64:)[\w:./-]*$/.test(text)

const redactString = (name: string, text: string, redact: Redact): string => {
  const plain = redact(text)
  if (plain !== text && NAMING.test(name) && /^[\w.-]+:[\w.:-]+$/.test(text))
    return text.split(":").map(redact).join(":")
  // Redacted as text, JSON keeps its layout. That may miss a secret that escapes hide, or break the syntax.
  const isJson =
    /^["[{]/.test(text) && (plain !== text || NAME_CLUE.test(text.toLowerCase())) && parseJson(text) !== undefined
  const safe = isJson ? redactJsonText(parseJson(plain) === undefined ? text : plain, redact) : plain
  return !isOwnKey(name, safe) && tellingName().test(name) ? underName(name, safe, redact) : safe
}

/** A command given as a list of its words is judged as the line that they make. */
const redactWords = (words: ReadonlyArray<unknown>, redact: Redact): ReadonlyArray<unknown> => {
  const isWord = (word: unknown): word is string => typeof word === "string"
  if (!words.every(isWord) || !words.some((word) => /^--?[A-Za-z]/.test(word))) return words
  const joined = words.map((word) => word.replace(/\s/g, "_"))
  const line = joined.join(" ")
  const safe = redact(line)
  if (safe === line) return words
  const judged = safe.split(" ")
  return words.map((word, at) =>
    judged[at] === joined[at] ? word : judged.length === words.length && word === joined[at] ? judged[at] : REDACTED,
  )
}

const isPlainObject = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value))

/** In `{"name": "DB_PASSWORD", "value": "hunter"}` the value goes by the name beside it. */
const nameOf = (field: string, object: Readonly<Record<string, unknown>>): string => {
  if (!/^(?:Parameter)?value$/i.test(field)) return field
  const beside = object.name ?? object.Name ?? object.key ?? object.Key ?? object.ParameterKey
  return typeof beside === "string" ? beside : field
}

/** Far deeper than any input that Orlop accepts, and within the stack's reach. */
const DEEPEST = 500

/**
 * A JSON value without its secrets, or the same object if it has none. Fields named in `except` are left alone at any
 * depth. The result keeps its type: strings stay strings, and only a number that is a password becomes one.
 */
export const redactValue = <A>(value: A, redact: Redact, except: ReadonlyArray<string> = []): A => {
  const walk = (name: string, item: unknown, depth: number): unknown => {
    if (typeof item === "string") return redactString(name, item, redact)
    if (typeof item === "number")
      return /pass(?:word|wd|phrase)$/i.test(name) && underName(name, `${item}`, redact) === REDACTED ? REDACTED : item
    if (typeof item !== "object" || item === null) return item
    if (depth > DEEPEST) return REDACTED
    if (Array.isArray(item)) {
      const safe = redactWords(
        item.map((each) => walk(name, each, depth + 1)),
        redact,
      )
      return safe.every((each, at) => Object.is(each, item[at])) ? item : safe
    }
    if (!isPlainObject(item)) return item
    const fields = Object.keys(item)
    let entries: Array<readonly [string, unknown]> | undefined
    for (const [at, field] of fields.entries()) {
      const safeField = redact(field)
      const safe = except.includes(field) ? item[field] : walk(nameOf(field, item), item[field], depth + 1)
      if (safeField !== field || !Object.is(safe, item[field])) entries ??= Object.entries(item).slice(0, at)
      entries?.push([safeField, safe])
    }
    return entries ? Object.fromEntries(entries) : item
  }
  return walk("", value, 0) as A
}
