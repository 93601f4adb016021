import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { expect } from "vitest"
import { parse } from "yaml"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { Store } from "../../src/store/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { random } from "../support/secrets.ts"
import { newKey, scenario, testServer } from "../support/server.ts"

const TOKEN = `ghp_${random(36)}`
const task = (...words) => answer(["task", ...words])
const exported = (...flags) => Effect.map(runCli(["task", "export", ...flags]), ({ stdout }) => stdout)
const fileOf = (name: string, text: string) =>
  Effect.map(Machine, ({ cwd }) => {
    writeFileSync(join(cwd, name), text)
    return name
  })

const stored = Effect.flatMap(Store, (store) =>
  store.read(
    Effect.flatMap(SqlClient, (sql) => Effect.all([sql`select * from tasks`, sql`select * from task_events`])),
  ),
).pipe(Effect.map((rows) => JSON.stringify(rows)))

scenario("no text of a task is stored with its secret, however it arrives", function* () {
  const text = `use ${TOKEN}`
  const { id, title } = yield* task("add", text, "--body", text, "--criterion", text, "--label", "token:expired2")
  expect(title).toBe("use [redacted]")
  yield* task("claim", id)
  yield* task("note", id, text)
  yield* task("criteria", "add", id, `also ${text}`)
  yield* task("evidence", id, `https://ci.example.com/run?token=${TOKEN}`)
  yield* task("check", id, "0", "1")
  yield* task("done", id, "-m", text)
  yield* task(
    "apply",
    yield* fileOf("plan.yaml", `plan: p\ntasks:\n  - { key: a, title: ${text}, criteria: [${text}] }`),
  )
  expect(yield* task("apply", "plan.yaml")).toMatchObject({ unchanged: ["a"] })
  const bead = {
    id: "bd-1",
    title: text,
    description: text,
    notes: text,
    status: "open",
    priority: 1,
    issue_type: "task",
    created_at: "2026-01-01T00:00:00Z",
  }
  yield* task("import", yield* fileOf("issues.jsonl", JSON.stringify(bead)))
  expect(yield* task("import", "issues.jsonl")).toMatchObject({ unchanged: 1 })

  expect(yield* stored).not.toContain(TOKEN)
  expect((yield* task("show", id)).labels).toEqual(["token:expired2"])
})

const COMMAND = `API_TOKEN=${TOKEN} printenv API_TOKEN | tee seen`

for (const where of ["here", "on a server"]) {
  scenario(`a verify command that holds a secret is trusted and run as typed, with the store ${where}`, function* () {
    if (where !== "here") {
      const { url, there } = yield* testServer()
      yield* there(answer(["project", "create", "shop", "--use"]))
      yield* answer(["login", "--url", url, "--api-key", yield* there(newKey("ada"))])
    }
    yield* task(
      "apply",
      yield* fileOf("plan.json", JSON.stringify({ plan: "p", tasks: [{ key: "a", title: "A", verify: [COMMAND] }] })),
    )
    const { id, criteria } = yield* task("claim", "--next")
    expect(criteria[0].verify).toBe(COMMAND.replace(TOKEN, "[redacted]"))
    expect((yield* task("criteria", "trust", id, "--write")).commands).toMatchObject([
      { command: COMMAND, trusted: true },
    ])

    const done = yield* task("done", id)
    expect(readFileSync(join((yield* Machine).cwd, "seen"), "utf8")).toBe(`${TOKEN}\n`)
    expect(JSON.stringify(done)).not.toContain(TOKEN)
  })
}

scenario("an export never changes a command, and what is left of one is never run", function* () {
  const { id } = yield* task("add", "A", "--verify", COMMAND)
  const [plan, lines] = [yield* exported("--format", "plan"), yield* exported()]
  expect(plan + lines).not.toContain(TOKEN)
  expect(yield* task("apply", yield* fileOf("plan.yaml", plan))).toMatchObject({ updated: [], created: [] })

  yield* answer(["project", "create", "other"])
  const other = (...words) => orlop(["task", ...words, "--project", "other"])
  yield* other("import", yield* fileOf("tasks.jsonl", lines))
  yield* other("claim", id)
  yield* other("criteria", "trust", id, "--write")
  expect((yield* other("done", id)).json).toMatchObject({ error: "verify_redacted" })
  yield* other("release", id)

  yield* task("import", yield* fileOf("back.jsonl", yield* exported("--project", "other")))
  expect((yield* task("criteria", "trust", id)).commands).toMatchObject([{ command: COMMAND }])
})

scenario("no export of tasks holds a control sequence", function* () {
  const text = "a\x1b]0;title\x07\x1b[31mb\x9b\u202e"
  const { id } = yield* task("add", text, "--body", text, "--criterion", text)
  yield* task("note", id, text)
  for (const format of ["jsonl", "plan", "markdown"])
    expect(yield* exported("--format", format), format).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u)
  expect(parse(yield* exported("--format", "plan")).tasks).toMatchObject([{ title: "ab", criteria: ["ab"] }])
})
