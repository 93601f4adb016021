import * as fc from "effect/FastCheck"

/** A quick property test that tries the same cases on every run. The last argument asserts, or answers false. */
export const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 })
