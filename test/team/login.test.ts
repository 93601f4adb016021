import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { ok } from "../graph/support.ts"
import { orlop } from "../support/cli.ts"
import { jsonServer } from "../support/json-server.ts"
import { newKey, scenario, testServer } from "../support/server.ts"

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

for (const [away, back] of [
  ["login", "logout"],
  ["login", "use default --local"],
  ["backend use hosted", "logout"],
])
  scenario(`after ${away}, ${back} brings back the backend that was chosen before`, function* () {
    const { url, there } = yield* testServer()
    const key = yield* there(newKey("dev"))
    yield* ok("task add Mine")
    yield* ok("backend use postgres")
    for (const _ of ["once", "again"]) yield* ok(away === "login" ? `login --url ${url}` : away, key)
    expect((yield* ok("config get backend")).value).toBe("hosted")
    yield* ok(back)
    expect((yield* ok("config get backend")).value).toBe("postgres")
  })
