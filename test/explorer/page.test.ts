import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { fineDollars, percent, spentInAll } from "../../src/explorer/format.ts"
import { periodsOf, unitFor } from "../../src/explorer/overview/periods.ts"
import { editIn, filesInPatch, patchedFiles } from "../../src/explorer/sessions/edits.ts"
import { withoutShortcuts } from "../../src/explorer/tasks/reduction.ts"
import { holds } from "../support/property.ts"

const days = (...keys: Array<string>) => keys.map((key) => ({ key }))
const spans = (periods) => periods.map(({ from, until, rows }) => `${from} ${until} ${rows.length}`)

it("a chart has every period between the first day and the last", () => {
  const used = days("2024-01-31", "2024-03-03", "2024-03-04", "unknown")
  expect(spans(periodsOf(used, "month"))).toEqual([
    "2024-01-01 2024-01-31 1",
    "2024-02-01 2024-02-29 0",
    "2024-03-01 2024-03-31 2",
  ])
  expect(spans(periodsOf(used, "week")).slice(-2)).toEqual(["2024-02-26 2024-03-03 1", "2024-03-04 2024-03-10 1"])
  expect(periodsOf(used, "day")).toHaveLength(34)
  expect(periodsOf(days("unknown"), "day")).toEqual([])
  expect(periodsOf(days("1970-01-01", "2024-01-01"), "day")).toHaveLength(2)
  expect([used, days("2024-01-01", "2024-12-01"), days("2020-01-01", "2024-01-01")].map(unitFor)).toEqual([
    "day",
    "week",
    "month",
  ])
})

it("a sum says how much of it is known, and a little is not shown as nothing", () => {
  const known = { cost_usd: 2, priced_cost_usd: 2, recorded_cost_usd: 0, responses: 1 }
  const [unknown, free] = [null, 0].map((cost_usd) => ({ ...known, cost_usd, priced_cost_usd: 0 }))
  const sums = [[known, known], [known, unknown], [unknown], [free], []].map(spentInAll)
  expect(sums).toEqual(["$4.00", "$2.00+", "unknown", "$0.00", "$0.00"])
  expect([fineDollars(0.0002), fineDollars(0.002), percent(0.002), percent(0)]).toEqual([
    "<$0.001",
    "$0.002",
    "<1%",
    "0%",
  ])
})

it.each([
  [{ file_path: "a", old_string: "one\r\ntwo", new_string: "one\r\n2" }, "same one|removed two|added 2"],
  [{ filePath: "a", oldString: "x", newString: "" }, "removed x"],
  [
    { file_path: "a", edits: [{ old_string: "x", new_string: "y" }, null] },
    "heading Edit 1|removed x|added y|heading Edit 2",
  ],
  [{ file_path: "a", content: "new\n" }, "added new"],
  [
    { command: ["apply_patch", "*** Begin Patch\n*** Update File: a\n x\n-y\n+z\n*** End Patch"] },
    "heading Update File: a|same x|removed y|added z",
  ],
  [{ command: "ls" }, undefined],
])("reads the edit in %j", (input, expected) => {
  expect(
    editIn(input)
      ?.map(({ kind, text }) => `${kind} ${text}`)
      .join("|"),
  ).toBe(expected)
})

it("names the files of a patch", () => {
  expect(
    patchedFiles(editIn({ input: "*** Begin Patch\n*** Add File: a b\n+x\n*** Delete File: c\n*** End Patch" })),
  ).toEqual(["a b", "c"])
})

it("reads each file of a patch that git made", () => {
  const patch = [
    ...[
      "diff --git a/a b/c.txt b/a b/c.txt",
      "--- a/a b/c.txt",
      "+++ b/a b/c.txt",
      "@@ -1 +1 @@",
      "--- old",
      "+diff --git x",
    ],
    ...["diff --git a/old b/new name", "similarity index 100%", "rename from old", "rename to new name"],
    ...[String.raw`diff --git "a/caf\303\251.png" "b/caf\303\251.png"`, "GIT binary patch", "literal 1", ""],
  ]
  expect(
    filesInPatch(patch.join("\n")).map(({ path, lines }) => [
      path,
      ...lines.map(({ kind, text }) => `${kind} ${text}`),
    ]),
  ).toEqual([["a b/c.txt", "heading @@ -1 +1 @@", "removed -- old", "added diff --git x"], ["new name"], ["café.png"]])
})

it("a dependency graph drops the arrows that others imply, and no more", () => {
  const kept = (...pairs: Array<string>) =>
    withoutShortcuts(pairs.map(([from, to]) => ({ from, to }))).map(({ from, to }) => from + to)
  expect(kept("ab", "ad", "ae", "bc", "cd")).toEqual(["ab", "ae", "bc", "cd"])
  expect(kept("ab", "ba")).toEqual(["ab", "ba"])
})

it("the lines of an edit give back the text before it and after it", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "+c", "-d", " e"), { minLength: 1 })
  holds(lines, lines, fc.constantFrom("\n", "\r\n"), (before, after, end) => {
    const patch = [
      "*** Begin Patch",
      ...before.map((each) => `-${each}`),
      ...after.map((each) => `+${each}`),
      "*** End Patch",
    ]
    for (const input of [{ old_string: before.join(end), new_string: after.join(end) }, { input: patch.join(end) }]) {
      const without = (left) => editIn(input).flatMap(({ kind, text }) => (kind === left ? [] : text))
      expect([without("added"), without("removed")]).toEqual([before, after])
    }
  })
})
