// How to find and start a program on each platform.
import { shellQuote } from "../contract/mod.ts"
import type { Environment } from "../platform/mod.ts"

export const isWindows = (env: Environment): boolean => env.OS === "Windows_NT"

/** The files that a program's name stands for. On Windows npm also makes one with no ending, which only bash can run. */
export const programFiles = (program: string, env: Environment): ReadonlyArray<string> =>
  isWindows(env) ? [".exe", ".cmd", ".bat"].map((ending) => program + ending) : [program]

/** Words for a caller that uses no shell. Windows starts a batch file, such as npm's shim, only through `cmd`. */
export const withoutShell = (words: ReadonlyArray<string>): ReadonlyArray<string> =>
  /\.(cmd|bat)$/i.test(words[0] ?? "") ? ["cmd", "/c", ...words] : words

export type ShellKind = "sh" | "powershell"

export const nativeShell = (env: Environment): ShellKind => (isWindows(env) ? "powershell" : "sh")

/** PowerShell also takes curly quotes for quotes. */
const powerShellQuote = (word: string): string =>
  /^[\w.-]+$/.test(word) ? word : `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`

export const shellLine = (words: ReadonlyArray<string>, shell: ShellKind): string => {
  if (shell === "sh") return words.map(shellQuote).join(" ")
  const line = words.map(powerShellQuote).join(" ")
  // Without the call operator a quoted program is only a string.
  return line.startsWith("'") ? `& ${line}` : line
}
