// Search always has a best match. These say whether it is good enough to interrupt an agent with.
import { isTopical, stem, wordsOf } from "../../platform/mod.ts"
import { agreementOf } from "../particulars.ts"

const SAID_OF_ANY_FAILURE = new Set(["error", "fail", "failure", "fatal", "exception", "path", "test", "fix"].map(stem))

/** Porter's rules make "deploi" of "deploy", but "deploy" of "deployment". */
const rootOf = (word: string): string => stem(word).replace(/(?<=[aeou])i$/, "y")

const termsIn = (text: string): ReadonlySet<string> =>
  new Set(
    wordsOf(text)
      .filter(isTopical)
      .map(rootOf)
      .filter((term) => !SAID_OF_ANY_FAILURE.has(term)),
  )

const sharedBy = (one: ReadonlySet<string>, other: ReadonlySet<string>): number =>
  [...one].filter((term) => other.has(term)).length

/**
 * Whether `text` says what `phrase` does: all of its words but one in every `slack`, and every name that it quotes,
 * with no other port or code. `No module named 'yaml'` is most of `No module named 'requests'`, and another failure.
 */
export const covers = (text: string, phrase: string, slack = 5): boolean => {
  const [has, wanted] = [termsIn(text), termsIn(phrase)]
  const names = termsIn(phrase.match(/(?<!\w)(['"`])[^\s'"`]+\1/g)?.join(" ") ?? "")
  const shared = sharedBy(wanted, has)
  const numbers = agreementOf(text, phrase)
  return (
    shared > 0 &&
    shared + numbers.length >= 2 &&
    wanted.size - shared <= wanted.size / slack &&
    sharedBy(names, has) === names.size &&
    numbers.every(Boolean)
  )
}

/** Whether a piece of memory is about a task: it shares two words with the title, or the title's only one. */
export const bearsOn = (title: string, text: string): boolean => {
  const wanted = termsIn(title)
  return wanted.size > 0 && sharedBy(wanted, termsIn(text)) >= Math.min(2, wanted.size)
}
