import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { attempt, ok } from "../graph/support.ts"
import { orlop } from "../support/cli.ts"
import { jsonServer } from "../support/json-server.ts"
import { newKey, scenario, testServer } from "../support/server.ts"
import { put } from "../trace/fixtures.ts"

const refusing = Effect.promise(() => jsonServer(() => [401, {}]))

for (const [words, urlVariable, tokenVariable] of [
  ["login", "ORLOP_URL", "ORLOP_API_KEY"],
  ["cloud login", "ORLOP_URL", "ORLOP_API_KEY"],
  ["jira login --email dev@example.com", "JIRA_URL", "JIRA_API_TOKEN"],
])
  scenario(`${words} sends the environment's token to the environment's server only`, function* () {
    const [own, other] = [yield* refusing, yield* refusing]
    const env = { [urlVariable]: own.url, [tokenVariable]: "token-of-the-first" }
    const login = ({ url }) => orlop([...words.split(" "), "--url", url], { env })
    expect(yield* login(other)).toMatchObject({ exitCode: 64, json: { message: expect.stringContaining("not sent") } })
    expect(other.requests).toEqual([])
    yield* login(own)
    expect(own.requests).not.toEqual([])
  })

/** These would override the setting, and are set when the tests run on PostgreSQL. */
const NO_BACKEND_VARIABLES = { ORLOP_BACKEND: "", ORLOP_DATABASE_URL: "" }

for (const [away, back] of [
  ["login", "logout"],
  ["login", "use default --local"],
  ["backend use hosted", "logout"],
])
  scenario(
    `after ${away}, ${back} brings back the backend that was chosen before`,
    function* () {
      const { url, there } = yield* testServer()
      const key = yield* there(newKey("dev"))
      yield* ok("task add Mine")
      yield* ok("backend use postgres")
      for (const _ of ["once", "again"]) yield* ok(away === "login" ? `login --url ${url}` : away, key)
      expect((yield* ok("config get backend")).value).toBe("hosted")
      yield* ok(back)
      expect((yield* ok("config get backend")).value).toBe("postgres")
    },
    NO_BACKEND_VARIABLES,
  )

scenario("a key is read as people save it, and what cannot be read is named", function* () {
  const { url, there } = yield* testServer()
  const key = yield* there(newKey("dev"))
  const login = (stdin, at = url) => orlop(["cloud", "login", "--url", at], { stdin })
  expect((yield* login(`\uFEFF "${key}"\r\n`)).json.actor).toBe("dev")
  expect(yield* login(key.repeat(2000))).toMatchObject({
    exitCode: 65,
    json: { message: expect.stringContaining("limit") },
  })
  expect((yield* login(key, url.replace("http", "https"))).json.message).toContain("plain HTTP")
  const overridden = yield* runCli(["login", "--url", url], { stdin: key, env: { ORLOP_BACKEND: "memory" } })
  expect(overridden.stderr).toContain("ORLOP_BACKEND still chooses memory")
})

for (const [file, reading, leaving] of [
  ["login.json", "cloud status", "logout"],
  ["ledger.json", "ledger query", "ledger disconnect"],
  ["accounts/linear.json", "linear ls", "linear logout"],
])
  scenario(`a damaged ${file} is named without its secret, and ${leaving} clears it`, function* () {
    put(join((yield* Machine).home, file), '{"key": "hunter2",}')
    const { exitCode, json } = yield* attempt(reading)
    expect([exitCode, json.message]).toEqual([78, expect.stringContaining(`${file} is damaged`)])
    expect(json.message).not.toContain("hunter2")
    yield* ok(leaving)
    expect((yield* attempt(reading)).exitCode).not.toBe(78)
  })

scenario(
  "a setting that is one of a few words is read in any letter case, and other text is left alone",
  function* () {
    expect((yield* ok("config set backend SQLite")).value).toBe("sqlite")
    expect((yield* ok("config set server.hosts Orlop")).value).toEqual(["Orlop"])
  },
  NO_BACKEND_VARIABLES,
)
