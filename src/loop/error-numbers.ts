// Numbers in an error that say which error it is. Other numbers, such as lines, times and counts, differ between runs.

/** From here up, the system picks a port anew for each run. */
const FIRST_EPHEMERAL_PORT = 32_768

const ABOUT_A_CONNECTION = /conn|refused|dial|listen|bind|socket|addr|\bport\b|reach|timed? ?out/i
const HOST = String.raw`(?:\d{1,3}\.){3}\d{1,3}|::1?|\]|(?<![\w./\\-])[a-z][\w-]*(?:(?:\.[\w-]+)*\.(?:com|net|org|io|dev|local|internal))?|(?<=\/\/)[\w.-]+|(?<=\s)`
/** `db:5432`, `port 5432`, Python's `('db', 5432)`, and a host and a port that are each in backticks. */
const BEFORE_PORT = String.raw`(?:${HOST}):|\bport[ =:"']{1,3}|\('[\w.:-]*', |\x60:\x60`
const PORT = new RegExp(String.raw`(?:${BEFORE_PORT})(\d{2,5})(?!\d|[:.]\d)`, "gi")

const HTTP_STATUS =
  /\b(?:[Ss]tatus(?: ?[Cc]ode)?|HTTP(?:\/[\d.]+)?(?: [Ee]rror)?|returned error)[ :=]*([45]\d\d)\b|(?<![\w:.])([45]\d\d)(?= \(?[A-Z][a-z])/g
const ERROR_CODE =
  /\b([A-Z]{1,8}-?\d{3,5})\b|\b(?:[Ee]rrno|SQLSTATE|[Ee]rror(?: code)?|ERROR)[ :=[]+(\d{2,5})\b(?!\.\d)/g
const EXIT_STATUS = /\b(?:exit(?:ed)?(?: with)?(?: code| status)?|signal)[ :]+(\d{1,3})\b/gi

const foundBy = (pattern: RegExp, text: string) =>
  [...text.matchAll(pattern)].map(([, first, second]) => first ?? second ?? "")

const allPortsIn = (text: string) =>
  text.split("\n").flatMap((line) => (ABOUT_A_CONNECTION.test(line) ? foundBy(PORT, line) : []))

/** The ports that an error is about, if they are the same in every run. */
export const portsIn = (text: string): ReadonlyArray<string> =>
  allPortsIn(text).filter((port) => Number(port) < FIRST_EPHEMERAL_PORT)

/** One high port may stand for another, but never for a fixed one such as 5432. */
const comparablePortsIn = (text: string): ReadonlyArray<string> => {
  const fixed = portsIn(text)
  return fixed.length > 0 ? fixed : allPortsIn(text).map(() => "ephemeral")
}

const KINDS: ReadonlyArray<(text: string) => ReadonlyArray<string>> = [
  comparablePortsIn,
  ...[HTTP_STATUS, ERROR_CODE, EXIT_STATUS].map((pattern) => (text: string) => foundBy(pattern, text)),
]

/** For each kind of number that both errors name, whether they name the same one. */
export const agreementOf = (one: string, other: string): ReadonlyArray<boolean> =>
  KINDS.flatMap((find) => {
    const [its, theirs] = [find(one), find(other)]
    return its.length > 0 && theirs.length > 0 ? its.some((each) => theirs.includes(each)) : []
  })
