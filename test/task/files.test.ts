// Files as people write and save them.
import { symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "@effect/vitest"
import { failure, ids, scenario, task, tasks, writeFile } from "./support.ts"

const planWith = (fields: string) => ({
  stdin: `plan: p\ntasks:\n  - key: a\n    ${fields.replaceAll("\n", "\n    ")}\n`,
})
const bead = (fields) => ({ stdin: JSON.stringify({ id: "b-1", title: "One", ...fields }) })

scenario("a plan is refused where YAML would drop some of what was typed, or past a limit", function* () {
  for (const [fields, message] of [
    ["title: A\nverify: ! grep TODO src", "line 5: quote text that begins with !"],
    ["title: Fix the crash in #12", "line 4: a # begins a comment"],
    ["title: A\ntitle: B", "line 5: title is given twice"],
    ["title: A\u000d---\u000dplan: q", "line 5: a second document"],
    ["title:", "line 4: title is empty"],
    ["title:\u00a0A\nbody: B", "line 4: expected a name, a colon, a plain space"],
    ["title: Fix: the crash", "line 4: quote text that holds a colon"],
    [`title: A\nlabels: [${Array(1001).fill("x")}]`, "labels must hold at most 1,000 items"],
    [`title: A\nbody: ${"[".repeat(1_000_000)}`, "more than 64 levels"],
  ]) {
    expect((yield* failure("apply -", "invalid_plan", 65, planWith(fields))).message).toContain(message)
  }
  expect(yield* ids("list")).toEqual([])
})

scenario("a plan may share fields by a merge key, and end in a rule", function* () {
  const stdin =
    "---\nplan: p\ntasks:\n- &a { key: none, title: A, labels: [x] } # 1 day\n- { <<: *a, key: b, parent: none }\n---\n"
  yield* task("apply -", { stdin })
  expect(yield* task("show t-2")).toMatchObject({ title: "A", labels: ["x"], parent: "t-1" })
})

scenario("a plan cannot name one task twice", function* () {
  yield* task("add A")
  const stdin = "plan: p\ntasks: [{ key: t-1, title: A }, { key: T-1, title: A }]"
  expect((yield* failure("apply -", "invalid_plan", 65, { stdin })).message).toContain("T-1 names a task")
})

scenario("the exported plan of imported tasks changes nothing", function* () {
  yield* task("import -", bead({ description: "\nWhy.\n", issue_type: "Bug", labels: ["a,b"] }))
  expect(yield* task("apply -", { stdin: (yield* task("export --format plan")).export })).toMatchObject({
    unchanged: ["b-1"],
  })
})

scenario("a body file is limited in characters, not bytes", function* () {
  yield* writeFile("full.md", `\r\n${"连".repeat(200_000)}\r\n`)
  yield* writeFile("over.md", "x".repeat(200_001))
  expect((yield* task("add A --file full.md")).body).toHaveLength(200_000)
  expect((yield* failure("add B --file over.md", "invalid_file", 65)).message).toContain("200,000 characters")
})

scenario("a paragraph after a list of criteria goes to the body", function* () {
  yield* task("import -", bead({ acceptance_criteria: "- one\n- two\n\nAsk Ada before you start." }))
  expect(yield* task("show b-1")).toMatchObject({
    body: "## Acceptance criteria\n\nAsk Ada before you start.",
    criteria: [{ text: "one" }, { text: "two" }],
  })
})

scenario("an import is refused past the limit of nesting, and for a lease that no date can hold", function* () {
  const stdin = `{"id":"b-1","title":"One","own":${"[".repeat(20_000)}${"]".repeat(20_000)}}`
  expect((yield* failure("import -", "invalid_import", 65, { stdin })).message).toContain(
    "line 1: it nests more than 64",
  )
  const [, exported] = yield* tasks("add A", "export")
  const endless = exported.export.replace('"lease_ms":1800000', '"lease_ms":9000000000000000')
  expect((yield* failure("import -", "invalid_import", 65, { stdin: endless })).message).toContain("lease_ms")
})

scenario("a repository's beads are imported, whatever its tasks folder holds", function* () {
  yield* writeFile("repo/tasks/notes.md", "# Notes")
  yield* writeFile("repo/.beads/issues.jsonl", bead({}).stdin)
  expect(yield* task("import repo")).toMatchObject({ format: "beads", created: 1 })
})

scenario("a Backlog.md folder that cannot be read is not taken for an empty one", function* () {
  const file = yield* writeFile("backlog/tasks/task-1.md", "---\nid: task-1\ntitle: One\n---\n")
  symlinkSync("completed", join(dirname(file), "../completed"))
  expect((yield* failure("import backlog", "io_failed", 1)).message).toContain("completed")
})

scenario("a pasted fence, a stray comma and an empty file are each named", function* () {
  const fenced = { stdin: "```json\n{}\n```" }
  expect((yield* failure("apply -", "invalid_plan", 65, fenced)).message).toContain("code fence")
  expect((yield* failure("import -", "invalid_import", 65, fenced)).message).toContain("code fence")
  expect((yield* failure("import -", "invalid_import", 65, { stdin: '{"id":"a",}' })).message).toContain(
    "a comma before }",
  )
  expect((yield* task("import -", { stdin: "\n" })).warnings).toEqual(["the file is empty"])

  yield* task("add A --body kept")
  yield* failure("edit t-1 --file -", "invalid_file", 65, { stdin: "" })
  expect((yield* task("show t-1")).body).toBe("kept")
})

scenario("a file may give a task 100 ancestors, and no more", function* () {
  const chain = (length) =>
    Array.from({ length }, (_, at) => ({ key: `k${at}`, title: "A", parent: at > 0 ? `k${at - 1}` : null }))
  const plan = (length) => ({ stdin: JSON.stringify({ plan: "p", tasks: chain(length) }) })
  const beads = chain(102).map(
    ({ key, parent }) =>
      bead({ id: key, dependencies: parent && [{ depends_on_id: parent, type: "parent-child" }] }).stdin,
  )
  expect((yield* failure("apply -", "invalid_plan", 65, plan(102))).message).toContain("100 ancestors")
  expect((yield* failure("import -", "invalid_import", 65, { stdin: beads.join("\n") })).message).toContain("k101: ")
  expect((yield* task("apply -", plan(101))).created).toHaveLength(101)
})
