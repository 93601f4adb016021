// What an agent has read already, in the instruction files that it loads by itself. Only fingerprints of their
// sentences leave this machine.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { isHard, type Topic } from "../../graph/mod.ts"
import { fnv1a, statOf, textOfFile } from "../../platform/mod.ts"
import { importsOf, paragraphsOf, scan, sentencesOf } from "../lessons/patch/markdown.ts"

export type Loaded = ReadonlySet<string>

export const NOTHING_LOADED: Loaded = new Set()
export const MOST_FINGERPRINTS = 5000
export const LARGEST_FILE = 1_000_000
const MOST_FILES = 20
const DEEPEST_IMPORT = 4

/** The same for the same words, whatever their case, emphasis or last stop. Two hashes, so that none is mistaken. */
const fingerprintOf = (text: string): string => {
  const words = text
    .toLowerCase()
    .replace(/`|\*\*/g, "")
    .replaceAll("’", "'")
    .replace(/\s+/g, " ")
    .replace(/^ |[.!]? ?$/g, "")
  return `${fnv1a(words).toString(36)}-${fnv1a(`${words.length} ${words}`).toString(36)}`
}

/** An item under "Do not:" means the opposite of its words. */
const NEGATED_LIST = /\b(?:do not|don['’]ts?|never|avoid)[:*]* *\r?\n(?:\s*\n)?(?:(?:[-*+ ]|\d+[.)]) .*(?:\r?\n|$))+/gi

/** Of each paragraph and each sentence. Comments and code blocks instruct nobody. */
export const fingerprintsOf = (markdown: string): ReadonlyArray<string> =>
  paragraphsOf(scan(markdown.replace(NEGATED_LIST, "…\n")).lines).flatMap((paragraph) => {
    const sentences = sentencesOf(paragraph)
    return (sentences.length > 1 ? [paragraph, ...sentences] : sentences).map(fingerprintOf)
  })

/** Whether the instruction files hold every sentence of a text. */
export const standsIn = (loaded: Loaded, text: string): boolean =>
  loaded.size > 0 && text.trim() !== "" && sentencesOf(text).every((sentence) => loaded.has(fingerprintOf(sentence)))

/** A hard rule must stand there in one piece. One that a newer rule may contradict is told for that warning. */
export const isLoaded = (loaded: Loaded, { lead, view, rivals }: Topic): boolean => {
  if (loaded.size === 0 || view.include === "prior_bugs" || !lead.description || rivals.length > 0) return false
  return isHard(lead) ? loaded.has(fingerprintOf(lead.description)) : standsIn(loaded, lead.description)
}

/** The texts of some files and of those that they import, by real path. What is outside the repository is not read. */
export const withImports = Effect.fnUntraced(function* (
  root: string,
  files: ReadonlyArray<string>,
  hops = DEEPEST_IMPORT,
) {
  const [fs, { dirname, resolve, sep }] = [yield* FileSystem, yield* Path]
  const texts = new Map<string, string>()
  const queue = files.map((file) => ({ file, left: hops }))
  for (const { file, left } of queue) {
    const info = texts.size < MOST_FILES ? yield* statOf(file) : undefined
    if (info?.type !== "File" || info.size > LARGEST_FILE) continue
    const real = yield* Effect.orElseSucceed(fs.realPath(file), () => "")
    if (!real.startsWith(root + sep) || texts.has(real)) continue
    const text = yield* textOfFile(real)
    texts.set(real, text)
    const imports = left > 0 && text.includes("@") ? importsOf(scan(text).lines).slice(0, MOST_FILES) : []
    queue.push(...imports.map((path) => ({ file: resolve(dirname(real), path), left: left - 1 })))
  }
  return texts
})

/** The instruction files at a repository's top that an agent loads in every session. */
export interface Loading {
  readonly files: ReadonlyArray<string>
  /** It loads only the first of them that there is. */
  readonly firstOnly?: boolean
  /** It reads the file that `@path` names. */
  readonly imports?: boolean
  /** It cuts a file off there. */
  readonly mostBytes?: number
}

export const textsLoaded = Effect.fnUntraced(function* (
  root: string,
  { files, firstOnly, imports, mostBytes }: Loading,
) {
  const { join } = yield* Path
  const named = files.map((name) => join(root, name))
  const texts = [...(yield* withImports(root, named, imports ? DEEPEST_IMPORT : 0)).values()]
  const cut = (text: string) =>
    mostBytes === undefined ? text : new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, mostBytes))
  return (firstOnly ? texts.slice(0, 1) : texts).map(cut)
})

/** Where the store is on this machine, a hook hands over the texts, and most hooks never need them parsed. */
export class LoadedTexts extends Context.Reference<LoadedTexts>()("orlop/LoadedTexts", {
  defaultValue: (): ReadonlyArray<string> => [],
}) {}

/** What a server gets in their place. */
export const fingerprinted = (texts: ReadonlyArray<string>): string =>
  texts.flatMap(fingerprintsOf).slice(0, MOST_FINGERPRINTS).join(" ")
