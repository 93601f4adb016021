import { createHmac } from "node:crypto"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { attempt, ok } from "../graph/support.ts"
import { answer, orlop } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"
import { newKey, post, scenario, served, testServer } from "../support/server.ts"

const signatureOf = (secret, body) => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`

/** Delivers as GitHub does, to a source that `ledger sources add` made. */
const deliverer =
  (send, base, { webhook_url, secret }) =>
  (id, event, payload, headers = {}) => {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload)
    const signed = {
      "x-github-delivery": id,
      "x-github-event": event,
      "x-hub-signature-256": signatureOf(secret, body),
    }
    return Effect.promise(() => post(send, base + webhook_url, { body, headers: { ...signed, ...headers } }))
  }

const localWebhook = Effect.gen(function* () {
  const added = yield* ok("ledger sources add https://github.com/Acme/shop.git")
  return deliverer((yield* served()).handler, "http://localhost", added)
})

const pullRequest = (number, fields = {}, action = "closed") => ({
  action,
  sender: { login: number % 2 ? "Odd" : "even" },
  repository: { full_name: "acme/shop", pushed_at: "2026-01-01T00:00:00Z" },
  pull_request: {
    ...{ number, title: `Change ${number}`, body: null, merged: true, base: { ref: "main" }, labels: [] },
    ...{ html_url: `https://github.com/acme/shop/pull/${number}`, updated_at: `2026-01-0${number}T10:00:00Z` },
    ...fields,
  },
})

const ids = (line) => Effect.map(ok(line), ({ events }) => events.map(({ event_id }) => event_id))
const inbox = Effect.map(ok("graph inbox list"), ({ items }) => items.map(({ summary }) => summary).sort())

scenario("a delivery is stored once, and only if the source's own secret signed those bytes", function* () {
  const deliver = yield* localWebhook
  const other = yield* ok("ledger sources add acme/blog")
  const body = JSON.stringify(pullRequest(1, { title: "Änderung", body: "DB_PASSWORD=hunter22" }))
  for (const signature of ["", "sha256=zz", signatureOf(other.secret, body), signatureOf("", body)])
    expect((yield* deliver("d1", "pull_request", body, { "x-hub-signature-256": signature })).status).toBe(401)
  expect((yield* deliver("", "pull_request", body)).status).toBe(400)
  expect((yield* deliver("d1", "pull_request", "[")).status).toBe(400)
  expect((yield* ok("ledger sources list")).sources).toMatchObject([{ connected: false }, { connected: false }])

  expect((yield* deliver("p", "ping", { zen: "Hi" })).json.outcome).toBe("connected")
  const duplicates = yield* Effect.all(
    [1, 2].map(() => deliver("d1", "pull_request", body)),
    { concurrency: 2 },
  )
  expect(duplicates.map(({ json }) => json.outcome).sort()).toEqual(["duplicate", "stored"])
  const commits = [{ message: "Mend it", added: ["src/a.ts"], modified: [], removed: [] }]
  const push = { ref: "refs/heads/main", commits, repository: { pushed_at: 1767225600 }, issue: "not an object" }
  yield* deliver("d2", "push", `${new URLSearchParams({ payload: JSON.stringify(push) })}`)
  expect((yield* ok("ledger query --source acme/shop")).events).toMatchObject([
    { kind: "pull_request.merged", provider: "github", payload: { title: "Änderung", body: "DB_PASSWORD=[redacted]" } },
    { kind: "push", occurred_at: "2026-01-01T00:00:00.000Z", payload: { branch: "main", paths: ["src/a.ts"] } },
  ])
  expect(JSON.stringify(yield* ok("ledger sources list"))).not.toContain(other.secret)

  expect((yield* attempt("ledger sources add acme/shop")).exitCode).toBe(2)
  yield* ok("ledger sources add acme/shop --rotate")
  expect((yield* deliver("d3", "push", push)).status).toBe(401)
  expect((yield* attempt("ledger sources rm acme/shop")).exitCode).toBe(2)
  expect((yield* ok("ledger sources rm acme/shop --write")).removed.events).toBe(2)
  expect(yield* ids("ledger query")).toEqual([])
})

scenario("any event may be ticked, whatever its name or action", function* () {
  const deliver = yield* localWebhook
  yield* deliver("d1", "projects_v2_item", { action: "edited" })
  yield* deliver("d2", "repository_dispatch", { action: "Deploy EU-1" })
  expect((yield* ok("ledger query")).events.map(({ kind }) => kind)).toEqual([
    "projects_v2_item.edited",
    "repository_dispatch.deploy_eu-1",
  ])
})

scenario("query filters and pages, and only pull moves a cursor", function* () {
  const deliver = yield* localWebhook
  for (const n of [2, 3, 4]) yield* deliver(`d${n}`, "pull_request", pullRequest(n, { labels: [{ name: `L${n}` }] }))
  yield* deliver("d5", "pull_request", pullRequest(5, {}, "opened"))

  expect(yield* ids("ledger query --type pull_request.opened")).toEqual(["d5"])
  expect(yield* ids("ledger query --type pull_request --since 2026-01-03 --until 2026-01-04")).toEqual(["d3", "d4"])
  expect(yield* ids("ledger query --filter 'label=l2, label=L3, Actor=odd'")).toEqual(["d3"])
  expect((yield* attempt("ledger query --filter colour=red")).exitCode).toBe(64)
  expect((yield* attempt("ledger pull --source acme/shp")).json.message).toContain("did you mean acme/shop")
  const first = yield* ok("ledger query --limit 2")
  expect(first.has_more).toBe(true)
  expect(yield* ok(`ledger query --limit 2 --cursor ${first.next_cursor.token}`)).toMatchObject({
    events: [{ event_id: "d4" }, { event_id: "d5" }],
    has_more: false,
  })

  expect(yield* ids("ledger pull --source github --filter actor=even")).toEqual(["d2", "d4"])
  expect(yield* ids("ledger pull --source github --filter ' Author=even,'")).toEqual([])
  expect(yield* ok("ledger pull --source github --limit 2")).toMatchObject({
    added: [expect.any(String)],
    has_more: true,
  })
  yield* deliver("late", "pull_request", pullRequest(1))
  expect(yield* ids("ledger pull --source github")).toEqual(["d4", "d5", "late"])
  expect(yield* ids("ledger pull --source github")).toEqual([])
  expect(yield* inbox).toHaveLength(5)
  expect((yield* ok("search Change")).items).toEqual([])
})

scenario("git history arrives oldest first, once, however much of it there is", function* () {
  const cwd = makeRepository(join((yield* Machine).cwd, "shop"), "https://user:pw@example.com/acme/shop.git")
  const run = (...argv) => answer(["ledger", ...argv], { cwd })
  mkdirSync(join(cwd, "src"))
  for (const name of ["src/é a.ts", "b.md"]) writeFileSync(join(cwd, name), "")
  git(cwd, "add", ".")
  writeFileSync(join(cwd, "message"), `Add files\n\n${"long text ".repeat(40_000)}`)
  git(cwd, "commit", "-F", "message")
  expect(yield* run("ingest")).toMatchObject({ added: 2, source: { display_name: "example.com/acme/shop" } })
  git(cwd, "commit", "--allow-empty", "-m", "Later")
  expect((yield* run("ingest")).added).toBe(1)
  expect((yield* run("ingest", "--since", "2000-01-01")).added).toBe(0)
  expect((yield* run("query")).events.map(({ payload }) => payload.title)).toEqual(["start", "Add files", "Later"])
  expect((yield* run("query", "--filter", "path=src/")).events).toMatchObject([
    {
      event_id: git(cwd, "rev-parse", "HEAD~"),
      payload: { paths: ["b.md", "src/é a.ts"], branch: "main", actor: "test" },
    },
  ])
  expect((yield* orlop(["ledger", "ingest", "--ref=--all"], { cwd })).exitCode).toBe(2)
  expect((yield* attempt("ledger ingest")).exitCode).toBe(3)
})

scenario("a server's ledger fills this machine's inbox, with a cursor for each project", function* () {
  const { url, there } = yield* testServer()
  for (const line of ["project create team --use", "project create closed"]) yield* there(ok(line))
  const key = yield* there(newKey("reader", "--role", "read"))
  const deliver = deliverer(fetch, url, yield* there(ok("ledger sources add acme/shop")))
  yield* deliver("d1", "pull_request", pullRequest(1))

  expect((yield* attempt("ledger use managed")).exitCode).toBe(4)
  expect((yield* attempt(`ledger use self-hosted ${url} --org closed`, key)).exitCode).toBe(4)
  expect((yield* ok("ledger status")).binding).toBe("none")
  expect(yield* ok(`ledger use self-hosted ${url} --org team`, key)).toMatchObject({ available: true, project: "team" })
  expect((yield* runCli(["ledger", "status"])).stdout).not.toContain(key)
  expect((yield* attempt("ledger sources add acme/blog")).exitCode).toBe(4)

  expect(yield* ids("ledger pull --source acme/shop")).toEqual(["d1"])
  yield* deliver("d2", "pull_request", pullRequest(2))
  expect(yield* ids("ledger pull --source acme/shop")).toEqual(["d2"])
  expect(yield* inbox).toEqual(["pull_request.merged #1: Change 1", "pull_request.merged #2: Change 2"])
  expect(yield* there(inbox)).toEqual([])
  yield* ok("project create second")
  expect(yield* ids("ledger pull --source acme/shop --project second")).toEqual(["d1", "d2"])

  expect((yield* ok("ledger disconnect")).disconnected).toBe(true)
  expect(yield* ids("ledger query")).toEqual([])
  yield* ok(`cloud login --url ${url}`, key)
  yield* ok("ledger use managed")
  expect(yield* ids("ledger pull --source acme/shop")).toEqual([])
  yield* there(ok("key rm reader"))
  expect(yield* attempt("ledger status")).toMatchObject({ exitCode: 5, json: { available: false, binding: "managed" } })
  expect((yield* attempt("doctor")).json.checks).toContainEqual(
    expect.objectContaining({ name: "ledger", status: "warning" }),
  )
})
