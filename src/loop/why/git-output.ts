// Reads what `git blame`, `git log` and `git show` print.
import type { CodeFile, Commit } from "./code.ts"

const ESCAPES: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r" }

/** Even with `core.quotePath` off, git quotes a name that holds a quote, a backslash or a tab. */
const unquoted = (name: string): string =>
  name.startsWith('"') ? name.slice(1, -1).replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter) : name

interface Blamed {
  readonly from: number
  readonly to: number
  readonly commit: string | null
  /** The file's name in that commit. */
  readonly path: string
}

/** From `git blame --incremental`. */
export const blamedIn = (printed: string): ReadonlyArray<Blamed> =>
  Array.from(
    printed.matchAll(/^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(?:[^\n]*\n)*?filename ([^\n]*)/gm),
    ([, hash = "", from, count, path = ""]) => ({
      from: Number(from),
      to: Number(from) + Number(count) - 1,
      commit: /^0+$/.test(hash) ? null : hash,
      path: unquoted(path),
    }),
  ).sort((a, b) => a.from - b.from)

export const COMMIT_FORMAT = "--format=%x00%H%n%at%n%ct%n%an%n%s%n%b"

export const commitsIn = (printed: string): ReadonlyArray<Commit> =>
  printed
    .split("\0")
    .slice(1)
    .map((entry) => {
      const [hash = "", authored, committed, author = "", subject = "", ...body] = entry.split("\n")
      const times = { authored: Number(authored) * 1000, committed: Number(committed) * 1000 }
      return { hash, subject, body: body.join("\n").trim(), author, ...times }
    })

export const CHANGE_FORMAT = ["--format=%x00%at", "--name-only", "--no-relative"]

/** When each commit was written, and the files that it changed. */
export const changesLogged = (printed: string): ReadonlyArray<{ readonly at: number; readonly path: string }> =>
  printed.split("\0").flatMap((entry) => {
    const [seconds, ...names] = entry.split("\n").filter(Boolean)
    return names.map((name) => ({ at: Number(seconds) * 1000, path: unquoted(name) }))
  })

/** The files of a commit's patch, each with the lines that the patch shows of its new text. */
export const filesInPatch = (
  patch: string,
  commit: string,
  changedBefore: (paths: ReadonlyArray<string>) => number,
): ReadonlyArray<CodeFile> =>
  patch.split(/(?:^|\n)diff --git /).flatMap((part) => {
    const [head = "", ...hunks] = part.split(/\n@@[^\n]*/)
    const names = [/^\+\+\+ (.*?)\t?$/m, /^--- (.*?)\t?$/m].map((pattern) => unquoted(pattern.exec(head)?.[1] ?? ""))
    const paths = [...new Set(names.flatMap((name) => (/^[ab]\//.test(name) ? name.slice(2) : [])))]
    const shown = hunks.flatMap((hunk) => hunk.split("\n").filter((line) => /^[+ ]/.test(line)))
    const since = changedBefore(paths)
    const added = shown.flatMap((line, at) => (line.startsWith("+") ? { from: at + 1, to: at + 1, commit, since } : []))
    return paths.length === 0 ? [] : { paths, lines: shown.map((line) => line.slice(1)), hunks: added, respacings: [] }
  })
