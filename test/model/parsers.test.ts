import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { jsonPartOf } from "../../src/model/language-model.ts"
import { wordsOf } from "../../src/platform/words.ts"

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 60 })

it("a model's JSON is found whatever it thought or said around it", () => {
  const before = fc.constantFrom("", "```json\n", "Here it is: ", '<think>maybe {"a": 1}\n</think>\n')
  holds(fc.dictionary(fc.string(), fc.jsonValue()), before, fc.constantFrom("", "\n```"), (value, lead, tail) => {
    expect(jsonPartOf(lead + JSON.stringify(value) + tail)).toBe(JSON.stringify(value))
  })
})

it("words are the same however they are joined, capitalised or accented", () => {
  const words = fc.array(fc.stringMatching(/^[a-z]{2,8}$/), { minLength: 1 })
  holds(words, fc.constantFrom("", " ", "_", ".\n", " — "), fc.constantFrom("e", "é", "e\u0301"), (list, gap, e) => {
    const text = list.map((word) => word[0].toUpperCase() + word.slice(1, -1).replaceAll("e", e) + word.at(-1))
    expect(wordsOf(text.join(gap))).toEqual(list)
  })
})
