// Secrets in URLs, connection strings and HTTP headers.
import { following, lazyPattern, QUOTE, RANDOM, REDACTED, type Rule, rule } from "./rule.ts"
import { isPlaceholder } from "./secret-values.ts"

const { raw } = String

/** A scheme, a user, and what follows the colon, as far as the next URL. */
const address = lazyPattern(
  raw`(?<=(\w{0,20})):\/\/([^\s:/?#"'\[]{0,200}):((?:(?![a-z]{2,20}:\/\/|\\[nr])[^\s"'\x60]){1,600})`,
  "g",
)

/** Where `user:80/a@b` is more likely a password than a port and a path. */
const HAS_NO_PATHS = /sql|postgres|psycopg|asyncpg|maria|mongo|srv|redis|amqp|smtp|imap|nats|clickhouse/i

/** Where the password in `password@host/path` ends, or 0. It may hold `@` and `/`, and so may the path. */
const passwordLength = (scheme: string, user: string, rest: string): number => {
  const isPort = /^(?:\d{1,5}|port|\$\w+|\$?\{[^}]*\}|<\w+>)(?:[/?#,)\]>]|:\d)/i.test(rest)
  if (scheme === "file" || (isPort && !HAS_NO_PATHS.test(scheme))) return 0
  // After `git@host:` comes a path.
  const beforeQuery = rest.replace(user.includes("@") && !HAS_NO_PATHS.test(scheme) ? /\/.*/ : /\?[\w-]+=.*/, "")
  const ends = Array.from(beforeQuery.matchAll(/@(?=[^@]|$)/g), ({ index }) => index)
  const isBeforeHost = (end: number) =>
    !/^\/@|^.@(?:v?\d+(?:\.\d+){0,2}(?![\w.])|sha256:|latest\b)/.test(rest.slice(end - 1))
  return ends.findLast(isBeforeHost) ?? ends[0] ?? 0
}

const redactPasswords = (text: string): string =>
  text.replace(address(), (whole, scheme: string, user: string, rest: string) => {
    const length = passwordLength(scheme, user, rest)
    return length === 0 || isPlaceholder(rest.slice(0, length)) ? whole : `://${user}:${REDACTED}${rest.slice(length)}`
  })

export const addressRules: ReadonlyArray<Rule> = [
  rule(/:\/\/[^\s/]*[:@]/, redactPasswords, following(raw`:\/\/`, `${RANDOM}(?=@)`)),
  // Go's drivers and Oracle's have no `://`.
  rule(/@(?:tcp|unix)\(/, following(raw`(?<![\w.-])[\w.-]{1,100}:`, raw`[^\s"'\x60]{1,200}(?=@(?:tcp|unix)\()`)),
  rule(/jdbc:oracle/, following(raw`jdbc:oracle:\w{1,10}:\w{1,100}\/`, raw`[^\s"']{1,200}(?=@)`)),
  rule(/[?&](?:sig|x-amz-signature)=/, following("[?&](?:sig|X-Amz-Signature)=", raw`[\w%+/=-]{16,}`)),
  rule(/[?&]key=/, following("[?&]key=", RANDOM)),
  rule(/\/api\/webhooks\//, following(raw`discord(?:app)?\.com\/api\/webhooks\/\d{1,30}\/`, raw`[\w-]{20,}`)),
  rule(
    /authorization|bearer /,
    following(raw`\bauthorization${QUOTE}?[:=] ?${QUOTE}?(?:bearer|basic|token) `, raw`[\w.~+/=-]{8,}`, { flags: "i" }),
    following(raw`\bauthorization${QUOTE}?[:=] ?${QUOTE}?(?:[\w-]{1,20} )?`, RANDOM, { flags: "i" }),
    following(raw`\bbearer `, raw`(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{16,}`, { flags: "i" }),
  ),
  rule(
    /cookie[\\"']*:/,
    following(raw`\bcookie${QUOTE}?: ?${QUOTE}?`, raw`[\w.-]{1,100}=[^\r\n"'\\]{8,}`, { flags: "i" }),
  ),
]
