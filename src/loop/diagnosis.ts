// Failure signatures that are exact enough for a lesson. `trace` gives all missing files one signature, which suits a
// report, but a fix holds for only one of them.
import { type Diagnosis, diagnose } from "../trace/mod.ts"
import { isToolCall } from "./commands.ts"
import { portsIn } from "./error-numbers.ts"

const LONGEST_SEARCH = 4000

/** Errors whose signature leaves out what they are about, and how to find that from their line on. */
const PARTICULARS: ReadonlyArray<readonly [RegExp, RegExp]> = [
  [
    /(?:Cannot find module|resolve|ENOENT.*|No such file or directory:|failed to compute cache key:) ['"]<path>/,
    /^[^'"\n]*['"](?:[^'"\n]*[\\/])?([^'"\\/\n]+)['"]/,
  ],
  [/^(?:no such file or directory: <path>|<path>: No such file or directory)$/, /\/([\w.+-]+)(?:: No such|\s*$)/m],
  [/fatal error: <path>/, /fatal error: (?:\S*\/)?([\w.+-]+):/],
  [/function <path> is undefined/, /function (\S+) is undefined/],
  [/mismatched types$/, /(expected `[^`\n]+`, found (?:`[^`\n]+`|\w+))/],
  [/cannot find symbol$/, /symbol: +(.+)/],
  [/ERESOLVE/, /\bpeer (@?[^\s@]+)@/],
  [/Error: (?:Unsupported|Missing required) argument$/, /argument (?:named )?("[\w-]+")/],
]

const ABOUT_A_PORT = /ECONNREFUSED|Connection refused|EADDRINUSE|already (?:in use|allocated)|connect to .* port/i

const PREAMBLE = /^(?:thread '.*?' (?:\(N\) )?panicked at <path>: |[\w.]*Assertion\w*Error(?: \[\w+\])?: )/
const SAID_BY_ANY_TEST =
  /assert|expect|\b(?:got|want|should|equal|differ|raise|timed out|attempt to|out of|None|is not true)|[=!]=|panicked/i

/** A message that states its own cause is one error in whichever test meets it first. */
const ownMessageIn = (assertion = ""): string | undefined => {
  const message = assertion.replace(PREAMBLE, "")
  return message.split(" ").length >= 5 && !SAID_BY_ANY_TEST.test(message) ? message : undefined
}

const withParticular = (signature: string, lines: ReadonlyArray<string>, text: string): string => {
  const [, finder] = PARTICULARS.find(([vague]) => vague.test(signature)) ?? []
  const [line = ""] = lines
  const at = text.indexOf(line)
  const particular = ABOUT_A_PORT.test(signature)
    ? portsIn(line)[0]
    : finder?.exec(at < 0 ? lines.join("\n") : text.slice(at, at + LONGEST_SEARCH))?.[1]
  return particular ? `${signature} (${particular.trim()})` : signature
}

/** What a shell command's output says went wrong, as exactly as a lesson needs it. */
export const diagnoseCommand = (command: string | undefined, text: string): Diagnosis => {
  if (command && isToolCall(command)) return diagnose({ tool: command.replace(/ .*/s, ""), text })
  const diagnosis = diagnose({ tool: "shell", command, text })
  const { lines, assertion } = diagnosis
  const message = ownMessageIn(assertion)
  if (message !== undefined) return { signature: withParticular(message, lines, text), lines }
  return { ...diagnosis, signature: withParticular(diagnosis.signature, lines, text) }
}
