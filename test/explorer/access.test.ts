import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { makeAccess } from "../../src/hosts/http/explorer/access.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { isLinkWaiting, issueTicket, redeemTicket, TICKET_MINUTES } from "../../src/team/explorer.ts"
import { allCommands } from "../support/commands.ts"
import { scratchMachine } from "./support.ts"

const commands = await Effect.runPromise(allCommands)
const opened = commands.filter(({ access }) => access?.explorer)
const READ_PATHS = opened.map(({ path }) => path)

it("the page's credential opens just the operations that the page calls, and those only read", () => {
  const page = join(import.meta.dirname, "../../src/explorer")
  const called = readdirSync(page, { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) => [...readFileSync(join(page, file), "utf8").matchAll(/\b(?:useReads?|read)\(\s*"([^"]+)"/g)])
    .map(([, path]) => path)
  expect(new Set(called)).toEqual(new Set(READ_PATHS))
  for (const { path, effect } of opened) expect(effect, path).toBe("reads")
})

it.effect("a ticket works until it expires, and for one of those who race for it", () =>
  Effect.gen(function* () {
    const [raced, late] = yield* Effect.all([issueTicket, issueTicket])
    yield* TestClock.adjust(TICKET_MINUTES * 60_000 - 1)
    const wins = yield* Effect.all(Array(8).fill(redeemTicket(raced.ticket)), { concurrency: "unbounded" })
    expect(wins.filter(Boolean)).toHaveLength(1)
    expect(yield* isLinkWaiting).toBe(true)
    yield* TestClock.adjust(1)
    expect(yield* isLinkWaiting).toBe(false)
    expect(yield* redeemTicket(late.ticket)).toBe(false)
  }).pipe(Effect.provide(layerTest())),
)

it.effect("a sign-in lasts a day", () =>
  Effect.gen(function* () {
    const { signIn, credentials } = yield* makeAccess
    const request = new Request("http://127.0.0.1/ui/sign-in", { method: "POST", body: (yield* issueTicket).ticket })
    const { token } = yield* Effect.flatMap(signIn.handle({ request }), (response) =>
      Effect.promise(() => response.json()),
    )
    const key = credentials(
      new Request("http://127.0.0.1/v1/task/list", { headers: { authorization: `Bearer ${token}` } }),
    )
    yield* TestClock.adjust(86_400_000 - 1)
    expect((yield* key).role).toBe("read")
    yield* TestClock.adjust(1)
    expect((yield* Effect.flip(key))._tag).toBe("unauthenticated")
  }).pipe(Effect.provide(layerTest())),
)

describe("orlop ui", () => {
  const { folder, env, orlop } = scratchMachine()
  const signIn = (link: string, headers = {}) =>
    fetch(new URL("/ui/sign-in", link), { method: "POST", headers, body: new URL(link).hash.replace("#ticket=", "") })
  const call = (link: string, token: string, route: string) =>
    fetch(new URL(route, link), { method: "POST", headers: { authorization: `Bearer ${token}` }, body: "{}" })

  it("starts the daemon once, and opens a browser only if asked", async () => {
    const opened = join(folder, "opened")
    mkdirSync(join(folder, "bin"), { recursive: true })
    for (const name of ["xdg-open", "open"])
      writeFileSync(join(folder, "bin", name), `#!/bin/sh\nprintf %s "$1" > ${opened}\n`, { mode: 0o755 })
    const path = { PATH: join(folder, "bin") }
    await orlop(["project", "create", "shop", "--use"])
    expect(await orlop(["ui"], path)).toMatchObject({ daemon_started: true, opened: false })
    expect(existsSync(opened)).toBe(false)
    const { url, ...rest } = await orlop(["ui", "--open"], path)
    expect(rest).toMatchObject({ daemon_started: false, opened: true })
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/ui\/\?project=shop#ticket=/)
    await expect.poll(() => existsSync(opened) && readFileSync(opened, "utf8"), { timeout: 60_000 }).toBe(url)
    expect(await orlop(["ui", "--open"], { PATH: env.HOME })).toMatchObject({ opened: false })
  })

  it("trades a link, once, for a token that reads what the page shows and does nothing else", async () => {
    const { url } = await orlop(["ui", "--no-open"])
    const ticket = url.split("#ticket=")[1]
    expect(readdirSync(join(env.ORLOP_HOME, "daemon/tickets")).join()).not.toContain(ticket)
    expect((await call(url, ticket, "/v1/task/list")).status).toBe(401)
    expect((await signIn(url, { origin: "http://localhost:1" })).status).toBe(403)
    const response = await signIn(url)
    const { token } = await response.json()
    expect(response.headers.has("set-cookie")).toBe(false)
    expect((await signIn(url)).status).toBe(401)

    expect((await call(url, token, "/v1/trace/list")).status).toBe(200)
    const others = commands.filter(({ path, localOnly }) => !localOnly && !READ_PATHS.includes(path))
    for (const route of ["/mcp", ...others.map(({ path }) => `/v1/${path.replaceAll(" ", "/")}`)])
      expect((await call(url, token, route)).status, route).toBe(403)

    await orlop(["daemon", "restart"])
    expect((await call(url, token, "/v1/trace/list")).status).toBe(401)
  })

  it("serves the page under a strict policy, and no other file", async () => {
    const { url } = await orlop(["ui", "--no-open"])
    const policy = (await fetch(new URL("/", url))).headers.get("content-security-policy")
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'")
    expect(policy).toContain("require-trusted-types-for 'script'")
    expect(policy).not.toMatch(/unsafe|https?:|data:|\*/)
    expect(await (await fetch(new URL("/ui/licences.txt", url))).text()).toMatch(/^cytoscape .*^preact .*^uplot /ms)
    for (const path of ["/ui/missing.js", "/ui/..%2Forlop.cjs"])
      expect((await fetch(new URL(path, url))).status).toBe(404)
  })
})
