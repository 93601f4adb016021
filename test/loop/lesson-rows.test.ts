import { expect, it } from "vitest"
import { lessonRows } from "../../src/loop/lessons/text.ts"
import { makeStyle } from "../../src/platform/style.ts"

const advice = "run `npm run build` before `npm test`, since the tests load the built files"
const lesson = { id: "0123456789abcdef", project: "shop", occurrences: 3, advice, signature: "Cannot find module" }
const rowsAt = (width: number) => lessonRows([lesson], makeStyle({ width, colour: false }), true)

it("a fix that a narrow terminal would cut is shown whole, beneath its row", () => {
  expect(rowsAt(80)).toEqual([expect.stringMatching(/shop +seen 3 times +Cannot find module$/), `    ${advice}`])
  expect(rowsAt(160)).toEqual([expect.stringContaining(`${advice} (Cannot find module)`)])
})
