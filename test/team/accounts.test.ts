import { readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { siteUrl } from "../../src/team/accounts/atlassian.ts"
import { answer, orlop } from "../support/cli.ts"
import { jsonServer } from "../support/json-server.ts"
import { scenario } from "../support/server.ts"
import { EMAIL, startProviders, startScopedSite, TOKEN } from "./providers.ts"

const TRACKERS = ["linear", "jira", "confluence"]
const ALL = ["github", ...TRACKERS]

const withProviders = (name, body) =>
  scenario(name, function* () {
    const mock = yield* Effect.promise(startProviders)
    yield* answer(["config", "set", "task.github.api_url", `${mock.url}/github`])
    yield* answer(["config", "set", "linear.api_url", `${mock.url}/linear`])
    const flagsOf = (provider) => (/jira|confluence/.test(provider) ? ["--url", mock.url, "--email", EMAIL] : [])
    yield* body(mock, (provider, token = TOKEN) =>
      orlop([provider, "login", ...flagsOf(provider)], { stdin: `\ufeff${token}\r\n` }),
    )
  })

const accounts = (...flags) => Effect.map(orlop(["auth", "status", ...flags]), ({ json }) => json.accounts)

withProviders("a token is saved once accepted, for its owner only, and never printed", function* (mock, login) {
  const printed = []
  for (const provider of ALL) {
    const refused = yield* login(provider, "wrong-token-1234")
    expect(refused, provider).toMatchObject({ exitCode: 4, json: { error: "account_denied" } })
    expect((yield* login(provider, "two words")).exitCode).toBe(4)
    expect((yield* login(provider, "")).exitCode).toBe(64)
    expect((yield* accounts()).find((each) => each.provider === provider).logged_in).toBe(false)
    const accepted = yield* login(provider)
    expect(accepted.json).toMatchObject({ provider, user: "dev", from: "standard input" })
    printed.push(refused, accepted)
  }
  const folder = join((yield* Machine).home, "accounts")
  expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777)).toEqual(Array(4).fill(0o600))

  const sent = mock.requests.length
  expect(yield* accounts()).toMatchObject(ALL.map((provider) => ({ provider, logged_in: true, verified: null })))
  expect(mock.requests).toHaveLength(sent)
  expect(yield* accounts("--verify")).toMatchObject(ALL.map(() => ({ verified: true })))
  printed.push(yield* runCli(["--verbose", "auth", "status", "--verify"]), yield* runCli(["config", "list"]))
  expect(JSON.stringify(printed)).not.toContain("token-1234")

  expect((yield* answer(["jira", "logout"])).logged_out).toEqual(["jira"])
  expect((yield* orlop(["jira", "ls"])).exitCode).toBe(4)
  expect((yield* answer(["auth", "logout"])).logged_out).toEqual(["github", "linear", "confluence"])
  expect(readdirSync(folder)).toEqual([])
})

withProviders("ls follows every page, and select remembers its choice", function* (_, login) {
  for (const tracker of TRACKERS) {
    yield* login(tracker)
    expect((yield* answer([tracker, "ls"])).items.map(({ key }) => key)).toEqual(["SHOP", "OPS", "WEB"])
    expect((yield* orlop([tracker, "select"])).exitCode).toBe(64)
    expect(yield* orlop([tracker, "select", "SHIP"])).toMatchObject({
      exitCode: 3,
      json: { message: expect.stringContaining("did you mean SHOP") },
    })
    expect(yield* answer([tracker, "select", "--key", "ops", "-n", "2"])).toMatchObject({
      selected: { key: "OPS" },
      items: [{ title: "Entry 1", updated_at: "2026-01-02T09:00:00.000Z" }, { title: "Entry 2" }],
    })
    expect((yield* answer([tracker, "select"])).items).toHaveLength(3)
    expect((yield* answer([tracker, "ls"])).selected).toBe("OPS")
  }
})

withProviders("repos and task sync use the saved token, at its own host only", function* (mock, login) {
  const sync = ["task", "sync", "--pull", "agent", "--repo", "acme/shop"]
  expect((yield* orlop(sync)).exitCode).toBe(4)
  yield* login("github")
  yield* answer(sync)
  expect(mock.requests.at(-1).headers.authorization).toBe(`Bearer ${TOKEN}`)
  expect((yield* answer(["github", "repos"])).repositories).toHaveLength(105)
  expect(yield* answer(["github", "repos", "-n", "1"])).toMatchObject({ repositories: [{}], has_more: true })

  const other = yield* Effect.promise(() => jsonServer(() => [200, []]))
  yield* answer(["config", "set", "task.github.api_url", other.url])
  for (const argv of [sync, ["github", "repos"]]) expect((yield* orlop(argv)).exitCode).toBe(4)
  yield* login("jira")
  expect((yield* orlop(["jira", "ls"], { env: { JIRA_URL: other.url } })).exitCode).toBe(4)
  mock.override = () => [302, "", { location: other.url }]
  expect((yield* orlop(["jira", "ls"])).json.message).toContain("redirect")
  expect(other.requests).toEqual([])
})

withProviders("the environment needs no login, and a bad token is not taken for an empty site", function* (mock) {
  for (const name of ["JIRA", "CONFLUENCE"]) {
    const env = (token) => ({ [`${name}_URL`]: mock.url, [`${name}_EMAIL`]: EMAIL, [`${name}_API_TOKEN`]: token })
    expect((yield* answer([name.toLowerCase(), "ls"], { env: env(TOKEN) })).items).toHaveLength(3)
    expect((yield* orlop([name.toLowerCase(), "ls"], { env: env("stale") })).exitCode).toBe(4)
    expect((yield* orlop(["auth", "status", "--verify"], { env: env("stale") })).exitCode).toBe(5)
  }
  const given = { env: { LINEAR_API_KEY: "stale" }, stdin: TOKEN }
  expect((yield* orlop(["linear", "login"], given)).exitCode).toBe(4)
  yield* answer(["linear", "login", "--with-token"], given)
  expect((yield* answer(["linear", "logout"], given)).still_set).toEqual(["LINEAR_API_KEY"])
})

withProviders("a rate limit or an outage can be retried, and a strange answer cannot", function* (mock, login) {
  yield* login("linear")
  for (const [reply, exitCode] of [
    [[400, { errors: [{ message: "Slow down", extensions: { code: "RATELIMITED" } }] }], 69],
    [[503, "down"], 69],
    [[200, { data: null, errors: [{ message: "No such field" }] }], 65],
    [[200, "<html>"], 65],
  ]) {
    mock.override = () => reply
    expect((yield* orlop(["linear", "ls"])).exitCode).toBe(exitCode)
  }
})

withProviders("a rate limit says when the limit that is spent ends", function* (mock, login) {
  yield* Effect.all([login("linear"), login("jira")])
  const limited = { errors: [{ message: "Slow down", extensions: { code: "RATELIMITED" } }] }
  const resets = { "x-ratelimit-requests-reset": "1800000000000", "x-ratelimit-complexity-reset": "1800003600000" }
  for (const [provider, reply, when] of [
    ["linear", [400, limited, { ...resets, "x-ratelimit-requests-remaining": "0" }], "after 2027-01-15T08:00:00.000Z"],
    ["linear", [400, limited, resets], "after 2027-01-15T09:00:00.000Z"],
    ["linear", [400, limited, { "x-ratelimit-requests-reset": "soon" }], "in 60 s"],
    ["jira", [429, {}, { "x-ratelimit-reset": "2027-01-15T08:00Z" }], "after 2027-01-15T08:00:00.000Z"],
    ["jira", [429, {}, { "retry-after": "7" }], "in 7 s"],
  ]) {
    mock.override = () => reply
    expect((yield* orlop([provider, "ls"])).json.message).toContain(`try again ${when}`)
  }
})

scenario("a token with scopes goes through the gateway, and links still lead to the site", function* () {
  const { site, gateway } = yield* Effect.promise(startScopedSite)
  yield* answer(["config", "set", "atlassian.api_url", gateway.url])
  for (const [name, link] of [
    ["jira", `${site.url}/browse/OPS-1`],
    ["confluence", `${site.url}/wiki/spaces/OPS/pages/1`],
  ]) {
    const firstLink = (env?) => Effect.map(answer([name, "select", "OPS"], { env }), ({ items }) => items[0].url)
    const prefix = name.toUpperCase()
    for (const url of [site.url, `${gateway.url}/ex/${name}/c1-d2`]) {
      const env = { [`${prefix}_URL`]: url, [`${prefix}_EMAIL`]: EMAIL, [`${prefix}_API_TOKEN`]: TOKEN }
      expect(yield* firstLink(env)).toBe(link)
    }
    const login = (stdin) => orlop([name, "login", "--url", site.url, "--email", EMAIL], { stdin })
    expect(yield* login("too-narrow")).toMatchObject({
      exitCode: 4,
      json: { message: expect.stringMatching(/needs read:/) },
    })
    expect((yield* login(TOKEN)).json).toMatchObject({ url: site.url, user: "dev" })
    const asked = site.requests.length
    expect(yield* firstLink()).toBe(link)
    yield* answer(["auth", "status", "--verify"])
    expect(site.requests).toHaveLength(asked)
  }
})

it.each(["acme", " Acme.atlassian.net/ ", "https://acme.atlassian.net/wiki/spaces/OPS?x=1"])("%s is a site", (typed) =>
  expect(siteUrl(typed)).toBe("https://acme.atlassian.net"),
)
