import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { loadAll } from "../../src/contract/mod.ts"
import { explorerReads } from "../../src/daemon/mod.ts"
import { makeAccess } from "../../src/hosts/http/explorer/access.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { isLinkWaiting, issueTicket, redeemTicket, TICKET_MINUTES } from "../../src/team/explorer.ts"
import { allCommands } from "../support/commands.ts"
import { makeRepository } from "../support/git.ts"
import { idleProcess, register } from "../support/live.ts"
import { claude, claudePath, put } from "../trace/fixtures.ts"
import { scratchMachine } from "./support.ts"

const commands = await Effect.runPromise(allCommands)
const ownReads = await Effect.runPromise(loadAll(explorerReads))
const opened = [...commands, ...ownReads].filter(({ access }) => access?.explorer)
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
    const { signIn, credentials } = yield* makeAccess([])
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
  const call = (link: string, token: string, route: string, input = {}) =>
    fetch(new URL(route, link), {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(input),
    })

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

    expect((await call(url, token, "/v1/trace/usage")).status).toBe(200)
    const others = commands.filter(({ path, localOnly }) => !localOnly && !READ_PATHS.includes(path))
    for (const route of ["/mcp", ...others.map(({ path }) => `/v1/${path.replaceAll(" ", "/")}`)])
      expect((await call(url, token, route)).status, route).toBe(403)

    await orlop(["daemon", "restart"])
    expect((await call(url, token, "/v1/trace/usage")).status).toBe(401)
  })

  it("takes a port, and says how to move a daemon that has another", async () => {
    const { port } = await orlop(["daemon", "status"])
    await expect(orlop(["ui", "--port", String(port + 1)])).rejects.toThrow(`orlop daemon restart --port ${port + 1}`)
    await orlop(["daemon", "stop"])
    const free = new URL((await orlop(["ui", "--port", "0"])).url).port
    expect(free).not.toBe("7433")
    await orlop(["daemon", "stop"])
    expect(await orlop(["ui", "--port", free])).toMatchObject({
      url: expect.stringContaining(`:${free}/`),
      daemon_started: true,
    })
  })

  it("keeps what is about this machine from every key, an admin's too", async () => {
    const { url } = await orlop(["ui", "--no-open"])
    const { token } = await (await signIn(url)).json()
    const { key: secret } = await orlop(["key", "create", "boss", "--role", "admin"])
    expect((await call(url, secret, "/v1/trace/usage")).status).toBe(200)
    for (const route of ["/ui/news", ...Object.keys(explorerReads).map((path) => `/v1/${path.replace(" ", "/")}`)]) {
      expect((await call(url, secret, route)).status, route).toBe(403)
      expect((await call(url, "", route)).status, route).toBe(401)
      expect([200, 400], route).toContain((await call(url, token, route)).status)
    }
    expect(ownReads.filter(({ localOnly }) => !localOnly)).toEqual([])
    expect(await (await fetch(new URL("/openapi.json", url))).text()).not.toContain("/v1/explorer")
  })

  it("takes secrets out of the page's own reads, and does not find a title by one", async () => {
    const secret = `ghp_${"a1B2".repeat(9)}`
    const padding = (length: number) => "x".repeat(length)
    put(claudePath(env, "leaky.jsonl"), [
      claude.user(`Deploy with ${secret}`),
      // Each secret lies across the place where its text is cut.
      ...claude.run("cut", `curl ${padding(140)} ${secret} ${padding(100)} ${secret}`, `Error: denied ${secret}`, true),
      claude.assistant("msg_end", "It failed", { input_tokens: 5000 }),
    ])
    const [{ signature }] = (await orlop(["trace", "failures"])).failures
    const { url } = await orlop(["ui", "--no-open"])
    const { token } = await (await signIn(url)).json()
    const read = async (path: string, input) => (await call(url, token, `/v1/${path}`, input)).text()
    const answers = {
      "explorer/failure": [{ signature }, "curl"],
      "explorer/part": [{ kind: "tool_output", key: "command: curl", session: "leaky", limit: 5 }, "toolu_cut"],
      "explorer/search": [{ text: "Deploy", k: 5 }, '"titled":[{'],
      "explorer/sessions": [{ sort: "cost", limit: 5 }, "Deploy"],
      "trace/show": [{ session: "leaky", limit: 5 }, '"gist":"Bash curl'],
    }
    for (const [path, [input, expected]] of Object.entries(answers)) {
      const answer = await read(path, input)
      expect(answer, path).toContain(expected)
      expect(answer, path).not.toContain("a1B2")
    }
    expect(await read("explorer/search", { text: secret.slice(0, 12), k: 5 })).toContain('"titled":[]')
  })

  it("traces no file outside a session's repository, by a path or by a symbolic link", async () => {
    const [own, other] = ["own", "other"].map((name) => makeRepository(join(folder, name)))
    for (const root of [own, other]) put(join(root, "notes.txt"), "one\ntwo\n")
    symlinkSync(other, join(own, "link"))
    put(claudePath(env, "placed.jsonl"), [claude.user("Take notes", { cwd: own })])
    await orlop(["trace", "materialize"])
    const { url } = await orlop(["ui", "--no-open"])
    const { token } = await (await signIn(url)).json()
    const linesOf = async (path: string) =>
      (await (await call(url, token, "/v1/explorer/file", { path, session: "placed", limit: 5 })).json()).lines
    expect(await Promise.all(["notes.txt", "../other/notes.txt", "link/notes.txt"].map(linesOf))).toEqual([2, 0, 0])
  })

  it("gives news when the process of a waiting session ends, which writes nothing", async () => {
    const waiting = idleProcess({ folder })
    put(claudePath(env, "waiting.jsonl"), [claude.user("Move the table"), claude.assistant("msg_ask", "Which one?")])
    register(env, "waiting", waiting.pid, { status: "idle" })
    await orlop(["trace", "materialize"])
    const { url } = await orlop(["ui", "--no-open"])
    const { token } = await (await signIn(url)).json()
    const read = async (route: string) => (await call(url, token, route)).json()
    expect((await read("/v1/explorer/ps")).sessions).toMatchObject([{ state: "waiting", pid: waiting.pid }])
    expect((await read("/ui/news")).closings).toBe(0)
    await waiting.kill()
    expect([(await read("/ui/news")).closings, (await read("/ui/news")).closings]).toEqual([1, 1])
  })

  it("serves the page under a strict policy, and no other file", async () => {
    const { url } = await orlop(["ui", "--no-open"])
    const policy = (await fetch(new URL("/", url))).headers.get("content-security-policy")
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'")
    expect(policy).toContain("require-trusted-types-for 'script'")
    expect(policy).not.toMatch(/unsafe|https?:|data:|\*/)
    expect(await (await fetch(new URL("/ui/licences.txt", url))).text()).toMatch(
      /^cytoscape .*^marked .*^preact .*^uplot /ms,
    )
    for (const path of ["/ui/missing.js", "/ui/..%2Forlop.cjs"])
      expect((await fetch(new URL(path, url))).status).toBe(404)
  })
})
