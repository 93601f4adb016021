import { expect, it } from "vitest"
import { folderRuledBy, kindOf } from "../../src/graph/documents/kinds.ts"
import { LONGEST_PASSAGE, passagesOf, sectionsOf, statusOf } from "../../src/graph/documents/sections.ts"

const trails = (text) => sectionsOf(text).map(({ above, heading }) => [...above, heading].join(" > "))

it.each([
  ["nested headings", "# A\n## B ##\nb\n### C\nc\n## D\nd", ["A > B", "A > B > C", "A > D"]],
  ["no heading", "Just text.\n#hashtag\n    # code", [""]],
  ["a fence", "# A\n```sh\n# comment\n```\n# B\nb", ["A", "B"]],
  ["a fence in a fence", "# A\n````md\n```\n# no\n```\n# no\n````\n~~~\n```\n# no\n~~~\n# B\nb", ["A", "B"]],
  ["a fence in a list", "# A\n1. ```sh\n   # no\n   ```\n# B\nb", ["A", "B"]],
  ["a fence left open", "# A\n```\n# no\nx", ["A"]],
  ["code on one line", "# A\n```x``` y\n# B\nb", ["A", "B"]],
  ["a comment", "# A\n<!--\n# no\n-->\n# B\nb", ["A", "B"]],
  ["underlined headings", "A\n===\na\n\nB\n---\nb", ["A", "A > B"]],
  ["rules", "# A\na\n\n---\n\n- item\n---\nb", ["A"]],
  ["front matter", '---\n# no\ndescription: "Forms"\nglobs: *.tsx\n---\na\n# B\nb', ["Forms", "Forms > B"]],
  ["badges", "# [Shop](https://example.com) [![CI](a.svg)](b)\na", ["Shop"]],
])("sections of a file with %s", (_, text, expected) => expect(trails(text)).toEqual(expected))

it.each(["word ", "line\n", "x"])("a long section of %j is cut into passages, and nothing is lost", (piece) => {
  const text = piece.repeat(5000)
  const parts = passagesOf(text, sectionsOf(text)[0]).map(([from, to]) => text.slice(from, to))
  expect(parts.join("")).toBe(text)
  expect(parts.every((part) => part.length <= LONGEST_PASSAGE && part.startsWith(piece))).toBe(true)
})

it.each([
  ["## Status\n\nSuperceded by [7](7.md)", "superseded"],
  ['---\nstatus: "accepted"\n---', "accepted"],
  ["* **Status:** Rejected", "rejected"],
  ["The status of a rejected job is kept.", undefined],
])("the status of %j is %s", (text, status) => expect(statusOf(text)).toBe(status))

it.each([
  ["agents.md", "instructions", ""],
  ["web/CLAUDE.local.md", "instructions", "web"],
  [".github/copilot-instructions.md", "instructions", ""],
  ["web/.cursor/rules/forms/a.mdc", "instructions", "web"],
  ["docs/agents.md", "doc"],
  ["README.MD", "doc"],
  ["docs/architecture-decisions/1.md", "decision"],
  ["doc/ADR-001-queue.md", "decision"],
  ["vendor/x/AGENTS.md", undefined],
  [".claude/skills/orlop-tasks/SKILL.md", undefined],
  [".claude/rules/keys.json", undefined],
])("%s is of kind %s", (path, kind, folder?) => {
  expect(kindOf(path)).toBe(kind)
  if (folder !== undefined) expect(folderRuledBy(path)).toBe(folder)
})
