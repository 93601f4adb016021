// A question as people ask it of documents, which seldom use their words.
import { isStopWord, stem, wordsOf } from "../../platform/mod.ts"
import { type Question, questionOf } from "../retrieval/relevance.ts"
import { termsOf } from "../retrieval/terms.ts"

/** Words that frame a question about a project. An answer seldom repeats them. */
const FRAMING = `add allowed approach best codebase convention expected find guideline happen handled live located mean new
  policy procedure process project put repo repository required rule run supposed turn work write written`
const FRAMING_WEIGHT = 0.35

/** Programmers' words for one thing, which stemming does not join. */
const ALIKE = `doc documentation, dev development, env environment, config configuration settings, repo repository,
  db database, dep dependency, auth authentication, dir directory folder, lint linter, format formatter, spec test,
  convention guideline standard style, structure layout, setup install installation, deploy deployment,
  release publish, store kept, delete remove, off disable, write written wrote, choose chose chosen, decide decision,
  finish complete done`

/** What a document says in place of a phrase. */
const ANSWERED_BY = { "pull request": "pr", pr: "pull", "package manager": "pnpm yarn bun npm uv poetry pip cargo" }

export interface Wording extends Question {
  /** The terms that say what it is about. */
  readonly subject: ReadonlyArray<string>
  /** Each term to look for, with those of the question that it stands for. */
  readonly sought: ReadonlyMap<string, ReadonlyArray<string>>
}

/** Longer than this it is a task or an error, whose words were not chosen as a question's are. */
const LONGEST_QUESTION = 24

const soughtFor = (words: ReadonlyArray<string>, terms: ReadonlyArray<string>): Wording["sought"] => {
  const sought = new Map<string, ReadonlyArray<string>>(terms.map((term) => [term, [term]]))
  const add = (other: string, meant: ReadonlyArray<string>) => {
    const asked = meant.filter((term) => terms.includes(term))
    if (asked.length > 0 && !sought.has(other)) sought.set(other, asked)
  }
  if (words.length > LONGEST_QUESTION) return sought
  // "roll back" is "rollback".
  for (const [at, word] of words.entries()) {
    const next = words[at + 1]
    if (next !== undefined) for (const joined of termsOf(word + next)) add(joined, termsOf(`${word} ${next}`))
  }
  for (const [phrase, others] of Object.entries(ANSWERED_BY)) {
    const meant = termsOf(phrase)
    if (meant.every((term) => terms.includes(term))) for (const other of termsOf(others)) add(other, meant)
  }
  for (const alike of ALIKE.split(",").map(termsOf)) {
    const meant = alike.map((term) => sought.get(term)).find(Boolean)
    for (const other of meant ? alike : []) add(other, meant ?? [])
  }
  return sought
}

export const wordingOf = (text: string): Wording => {
  const { terms, followers } = questionOf(text)
  const words = wordsOf(text)
  const framing = new Set([...termsOf(FRAMING), ...words.filter(isStopWord).map(stem)])
  const all = [...terms.keys()]
  const named = all.filter((term) => !framing.has(term))
  return {
    terms: new Map(Array.from(terms, ([term, weight]) => [term, weight * (framing.has(term) ? FRAMING_WEIGHT : 1)])),
    followers,
    subject: named.length > 0 ? named : all,
    sought: soughtFor(words, all),
  }
}
