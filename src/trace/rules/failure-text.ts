const SOURCE_EXTENSION =
  /\.(?:[cm]?[jt]sx?|pyi?|rs|go|rb|java|kts?|swift|cs|[ch](?:pp)?|cc|exs?|php|sh|sql|md|txt|jsonl?|ya?ml|toml|html|s?css|vue|svelte|lock|log|csv|xml)$/

/** Scoped packages, Go modules and quoted imports have slashes too, but they name the thing that is wrong. */
const isPath = (word: string, isQuoted: boolean): boolean => {
  if (/^(?:(?:~|\.{1,2})?\/+|(?:\.{1,2}|[A-Za-z]:)\\+)[\w.@~-]/.test(word)) return true
  if (/^(?:@|[\w-]+\.(?:com|org|io|net|dev|in)\/)/.test(word)) return false
  if (/\w\/[\w.]/.test(word)) return !isQuoted || /\.\w+$/.test(word)
  return SOURCE_EXTENSION.test(word)
}

const withoutPaths = (line: string): string =>
  line.replace(/(?:\b[A-Za-z]:(?=\\))?[\p{L}\p{N}_.@~+\\/-]+/gu, (token, offset: number) => {
    const word = token.replace(/\.+$/, "")
    const rest = line.slice(offset + word.length)
    if (!word.includes("/") && /^(?:\(\)| is not a function)/.test(rest)) return token
    return isPath(word, /['"`]/.test(line.charAt(offset - 1))) ? `<path>${token.slice(word.length)}` : token
  })

const LOCATION = String.raw`<path>(?::\d+(?:[:-]\d+)*|\(\d+,\d+\)|:\[\d+,\d+\]|"?,? line \d+)`
const LEADING_LOCATION = new RegExp(String.raw`^\[?${LOCATION}\]?(?::| -)? *`)
const ANY_LOCATION = new RegExp(LOCATION, "g")

/** A line without what changes from one run, checkout or machine to the next. Error codes and HTTP statuses stay. */
export const normalise = (line: string): string =>
  withoutPaths(
    line
      .replace(/\bfile:\/\//g, "")
      .replace(/\b[a-z]+:\/\/(?:[^\s/@]*@)?([^\s/:'"`)]*)[^\s'"`)]*/g, "$1")
      .replace(/\b\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.,]+(?:Z|[+-][\d:]+)?)?/g, "<time>"),
  )
    .replace(LEADING_LOCATION, "")
    .replace(ANY_LOCATION, "<path>")
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+\b/gi, "<id>")
    .replace(/\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{6,}\b|\b(?=\w*\d\w*\d)(?=\w*[A-Z])(?=\w*[a-z])\w{20,}\b/g, "<id>")
    .replace(/ ?[([]\d[\d.]* ?m?s[)\]]/g, "")
    .replace(
      /((?:status(?: code)?|HTTP|returned error):? [1-5]\d\d\b)|(?<![\w]|[A-Z]-)v?\d+(?:[.,]\d+)*(?:[mµn]?s|m|[kKMG]i?B)?\b/g,
      (_, status: string | undefined) => status ?? "N",
    )
    .replace(/\s+/g, " ")
    .replace(/[\s:.]+$/, "")
    .trim()
