// The built-in embedder. It hashes words, so it finds shared vocabulary and knows nothing of meaning.

import { fnv1a, isTopical, stem, wordsOf } from "../platform/mod.ts"
import { unitVector } from "./vectors.ts"

const DIMENSIONS = 512
/** Each word lands in two places, so one collision makes two words only half alike. */
const PLACES = 2

/** FNV-1a, with a final mix that spreads it over the low bits. */
const hash = (word: string): number => {
  let state = fnv1a(word)
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b)
  return (state ^ (state >>> 13)) >>> 0
}

/** Makes an embedding function. It remembers the words that it has met, so keep it for one run only. */
export const lexicalEmbedder = (): ((text: string) => Float32Array) => {
  const features = new Map<string, number | null>()
  const featureOf = (word: string): number | null => {
    const known = features.get(word)
    if (known !== undefined) return known
    const feature = isTopical(word) ? hash(stem(word)) >>> 2 : null
    if (features.size < 200_000) features.set(word, feature)
    return feature
  }

  return (text) => {
    const counts = new Map<number, number>()
    for (const word of wordsOf(text)) {
      const feature = featureOf(word)
      if (feature !== null) counts.set(feature, (counts.get(feature) ?? 0) + 1)
    }
    const vector = new Float32Array(DIMENSIONS)
    for (const [feature, count] of counts) {
      for (let place = 0, bits = feature; place < PLACES; place++, bits >>>= 10) {
        const at = (bits >>> 1) % DIMENSIONS
        vector[at] = (vector[at] ?? 0) + (bits & 1 ? 1 : -1) * (1 + Math.log(count))
      }
    }
    return unitVector(vector)
  }
}
