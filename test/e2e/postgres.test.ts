// The PostgreSQL backend as someone who sets it up meets it.
import { describe, expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { freshDatabase, hasPostgres, queryPostgres } from "../support/postgres.ts"

const listing = (url: string) => sandbox({ ORLOP_DATABASE_URL: url }).run(["task", "list", "--json"])

it("a URL that is mistyped, or typed in the wrong place, is explained without its password", async () => {
  const outcomes = await Promise.all([
    ...["/", "?", "#"].map((mark) => listing(`postgres://localhost:1${mark}hunter2@127.0.0.1:1/orlop`)),
    sandbox().run(["backend", "use", "postgres", "postgres://orlop:hunter2@127.0.0.1:1/orlop", "--json"]),
  ])
  expect(outcomes.map(({ exitCode }) => exitCode)).toEqual([78, 78, 78, 64])
  expect(outcomes[0].stderr).toContain("percent-encoded")
  expect(outcomes.map(({ stderr }) => stderr).join()).not.toContain("hunter2")
})

it("a server that is down is one JSON error and exit 69, whatever the sslmode", async () => {
  const { exitCode, json } = await listing("postgres://orlop:hunter2@127.0.0.1:1/orlop?sslmode=require")
  expect(exitCode).toBe(69)
  expect(json().message).toMatch(/^postgres:\/\/127\.0\.0\.1:1\/orlop does not answer/)
})

it("a certificate that is missing is for the operator to mend, not to retry", async () => {
  const { exitCode, json } = await listing("postgres://orlop@127.0.0.1:1/orlop?sslrootcert=missing.pem")
  expect([exitCode, json().message]).toEqual([78, expect.stringContaining("missing.pem")])
})

describe.skipIf(!hasPostgres)("on a real server", () => {
  it("a machine that is logged in elsewhere still has its own store in PostgreSQL", async () => {
    const machine = sandbox({ ORLOP_DATABASE_URL: await freshDatabase() })
    await machine.run(["project", "create", "kept"])
    await machine.run(["backend", "use", "hosted"])
    expect((await machine.run(["project", "list", "--local", "--json"])).json().projects).toMatchObject([
      { name: "kept" },
    ])
  })

  it("a database that cannot hold all text is refused before it holds any", async () => {
    const [url, name] = [await freshDatabase(), `latin_${crypto.randomUUID().slice(0, 8)}`]
    await queryPostgres(url, `create database ${name} encoding 'LATIN1' template template0`)
    expect(await listing(new URL(name, url).href)).toMatchObject({
      exitCode: 78,
      stderr: expect.stringContaining("UTF8"),
    })
  })
})
