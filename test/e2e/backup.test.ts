import { execFileSync } from "node:child_process"
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import Sqlite from "better-sqlite3"
import { describe, expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { freshDatabase, hasPostgres, queryPostgres } from "../support/postgres.ts"

const machine = (env = {}) => {
  const box = sandbox(env)
  const attempt = async (...argv) => {
    const { exitCode, json } = await box.run([...argv, "--json"])
    return { exitCode, ...json() }
  }
  const ok = async (...argv) => {
    const { exitCode, ...answer } = await attempt(...argv)
    expect(exitCode, JSON.stringify(answer)).toBe(0)
    return answer
  }
  const file = join(box.cwd, "all.tgz")
  const backup = async (...flags) => (await ok("backup", file, "--overwrite", ...flags)).file
  const titles = async () => (await ok("task", "list")).tasks.map(({ title }) => title)
  return { ...box, attempt, ok, backup, titles, database: join(box.env.ORLOP_HOME, "orlop.db") }
}

const withSqlite = (path, use) => {
  const database = new Sqlite(path)
  try {
    return use(database)
  } finally {
    database.close()
  }
}

/** Every table but the search index, which the tests ask instead. */
const tablesIn = (database) =>
  database
    .prepare("select name from sqlite_master where type = 'table' and name not glob 'graph_search*' order by rowid")
    .pluck()
    .all()

const contents = (path) =>
  withSqlite(path, (database) =>
    Object.fromEntries(
      tablesIn(database).map((name) => [
        name,
        database
          .prepare(`select * from ${name}`)
          .all()
          .map((row) => JSON.stringify(row))
          .sort(),
      ]),
    ),
  )

/** Gives a row to each table that has none, so that one which is left out of a backup shows. */
const fillEmptyTables = (path) =>
  withSqlite(path, (database) => {
    for (const table of tablesIn(database).filter((name) => !database.prepare(`select 1 from ${name}`).get())) {
      const samples = { INTEGER: 2 ** 40, REAL: 0.1, BLOB: Buffer.from([0, 255, 7]) }
      const columns = database.pragma(`table_info(${table})`)
      const row = Object.fromEntries(columns.map(({ name, type }) => [name, samples[type] ?? `${name} 'é' \\ 😀`]))
      // Every command parses this one.
      if (table === "repository_bindings") row.identity = ""
      for (const { table: parent, from, to } of database.pragma(`foreign_key_list(${table})`))
        row[from] = database.prepare(`select * from ${parent}`).get()[to]
      database.prepare(`insert into ${table} values (${columns.map(() => "?")})`).run(Object.values(row))
    }
  })

const filled = async () => {
  const home = machine()
  const tasks = Array.from({ length: 600 }, (_, n) => ({ key: `k${n}`, title: `Step ${n}`, labels: ["a", "b"] }))
  await home.run(["task", "apply", "-"], { stdin: JSON.stringify({ plan: "p", tasks }) })
  await home.ok("record", "--type", "preference", "--summary", "Decode pictures in tiles")
  fillEmptyTables(home.database)
  return home
}

const withTranscripts = (env = {}) => {
  const home = machine(env)
  cpSync(join(root, "examples/transcripts/claude"), home.env.CLAUDE_CONFIG_DIR, { recursive: true })
  cpSync(join(root, "examples/transcripts/codex"), home.env.CODEX_HOME, { recursive: true })
  return home
}

it("every table of the schema moves to another home, where search works and ids go on", async () => {
  const [from, to] = [await filled(), machine()]
  const file = await from.backup()
  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(readdirSync(from.cwd)).toEqual(["all.tgz"])
  await to.ok("restore", file)
  expect(contents(to.database)).toEqual(contents(from.database))
  expect((await to.ok("search", "tiled picture")).items).toHaveLength(1)
  expect((await to.ok("task", "add", "Next")).id).toBe("default-601")
})

it("a store with a damaged index is still saved whole, and every project can be searched afterwards", async () => {
  const [from, to] = [machine(), machine()]
  const projects = ["shop", "blog"]
  for (const name of projects) {
    await from.ok("project", "create", name)
    await from.ok("record", "--project", name, "--type", "preference", "--summary", "Decode pictures in tiles")
  }
  const before = contents(from.database)
  const [page, size] = withSqlite(from.database, (database) => [
    database.prepare("select rootpage from sqlite_master where name = 'graph_claims_by_key'").pluck().get(),
    database.pragma("page_size", { simple: true }),
  ])
  writeFileSync(from.database, readFileSync(from.database).fill(0xff, (page - 1) * size, page * size))
  await to.ok("restore", await from.backup())
  expect(contents(to.database)).toEqual(before)
  for (const name of projects) expect((await to.ok("search", "--project", name, "tiled picture")).items).toHaveLength(1)
})

describe.skipIf(!hasPostgres)("with PostgreSQL", () => {
  it("every table goes there and comes back the same", async () => {
    const url = await freshDatabase()
    const [from, shared, back] = [await filled(), machine({ ORLOP_DATABASE_URL: url }), machine()]
    await shared.ok("restore", await from.backup())
    expect((await shared.ok("search", "tiled picture")).items).toHaveLength(1)
    await back.ok("restore", await shared.backup())
    expect(contents(back.database)).toEqual(contents(from.database))

    const there = await queryPostgres(url, "select tablename from pg_tables where schemaname = 'orlop'")
    expect(there.map(({ tablename }) => tablename).sort()).toEqual(
      [...Object.keys(contents(from.database)), "graph_search"].sort(),
    )
  })

  it("a home changes its backend in three commands, and keeps its corpus", async () => {
    const home = withTranscripts()
    await home.ok("task", "add", "Moves")
    await home.ok("trace", "materialize")
    const file = await home.backup()
    await home.ok("backend", "use", "postgres")
    expect(await home.attempt("restore", file)).toMatchObject({
      exitCode: 78,
      message: expect.stringContaining("ORLOP_DATABASE_URL"),
    })
    await home.ok("config", "set", "database_url", await freshDatabase())
    expect(await home.ok("restore", file)).toMatchObject({
      store: { location: expect.stringMatching(/^postgres:/) },
      sessions: null,
    })
    expect(await home.titles()).toEqual(["Moves"])
    await home.ok("task", "add", "Later")
    const { set_aside } = await home.ok("restore", file, "--only", "store", "--force", "-m", "a test")
    expect(await home.titles()).toEqual(["Moves"])
    expect((await machine().ok("restore", set_aside[0])).store.rows.tasks).toBe(2)
  })
})

it("the corpus moves with its rules, no key does, and the same transcripts are not counted twice", async () => {
  const [from, to] = [withTranscripts(), machine()]
  await from.ok("config", "set", "trace.exclude", "/srv/secret")
  await from.ok("config", "set", "model.api_key", "not-for-backups")
  await from.ok("trace", "materialize")
  const answers = (home) =>
    Promise.all([
      home.ok("trace", "usage", "--by", "model").then(({ rows }) => rows),
      home.ok("trace", "query", "select session_id, count(*) as n from steps group by 1 order by 1"),
      home.ok("trace", "search", "test"),
    ])
  const before = await answers(from)
  const file = await from.backup()
  expect(execFileSync("tar", ["-xzOf", file], { maxBuffer: 2 ** 28 }).includes("not-for-backups")).toBe(false)
  expect(await to.ok("restore", file)).toMatchObject({ sessions: 9, settings: ["trace.exclude"], set_aside: [] })
  expect(await answers(to)).toEqual(before)

  cpSync(from.env.CLAUDE_CONFIG_DIR, to.env.CLAUDE_CONFIG_DIR, { recursive: true })
  await to.ok("trace", "materialize")
  expect((await answers(to)).slice(0, 2)).toEqual(before.slice(0, 2))
})

it("what is there is replaced only by force, and is then set aside", async () => {
  const [from, to] = [withTranscripts(), machine()]
  await from.ok("task", "add", "Theirs")
  await from.ok("trace", "materialize")
  const file = await from.backup()
  expect(await from.attempt("backup", file)).toMatchObject({ exitCode: 2, error: "would_replace" })
  await to.ok("task", "add", "Mine")
  await to.ok("record", "--type", "preference", "--summary", "Zebras are mine")
  expect(await to.attempt("restore", file)).toMatchObject({ exitCode: 2, missing: ["--force", "-m WHY"] })
  cpSync(from.env.CODEX_HOME, to.env.CODEX_HOME, { recursive: true })
  await to.ok("trace", "materialize")
  expect((await to.attempt("restore", file, "--only", "transcripts")).message).toContain("8 sessions")
  expect(await to.titles()).toEqual(["Mine"])

  const { set_aside } = await to.ok("restore", file, "--force", "-m", "a test")
  expect(await to.titles()).toEqual(["Theirs"])
  expect(readFileSync(join(set_aside[1], "catalog.db")).length).toBeGreaterThan(0)
  await to.ok("restore", set_aside[0], "--force", "-m", "and back")
  expect(await to.titles()).toEqual(["Mine"])
  expect((await to.ok("search", "zebra")).items).toHaveLength(1)
})

it("going back to a backup of the same store does not bring back a revoked key", async () => {
  const [home, other] = [machine(), machine()]
  const names = async ({ ok }) => (await ok("key", "list")).keys.map(({ name }) => name)
  await home.ok("key", "create", "leaked")
  const file = await home.backup()
  await Promise.all([home.ok("key", "rm", "leaked"), home.ok("key", "create", "fresh"), other.ok("task", "add", "Own")])
  await Promise.all([home, other].map(({ ok }) => ok("restore", file, "--force", "-m", "a test")))
  expect(await Promise.all([home, other].map(names))).toEqual([["fresh"], ["leaked"]])
})

it("going back does not bring back a mandate or a mode, and going forward takes the later ones", async () => {
  const [home, other] = [machine(), machine()]
  const bin =
    "--plugin engine.reference-world --target engine.reference-world.warehouse --entity warehouse:bin:reserve --capability warehouse.transfer-bin"
  const engine = (line) => home.ok("engine", ...line.split(" "))
  const grants = ({ database }) => Object.entries(contents(database)).filter(([name]) => name.startsWith("engine_"))
  await engine(`setup ${bin} --template warehouse.reserve-minimum --params {"minimum_count":4} --activate`)
  await engine("autonomy mode delegated")
  const file = await home.backup()
  const granted = grants(home)
  expect((await other.run(["restore", file])).stdout).toContain(
    "as they did at the time of the backup: engine mandates",
  )
  await engine("goals abandon goal-1")
  await engine("autonomy mode paused")
  const withdrawn = grants(home)
  expect(await home.ok("restore", file, "--force", "-m", "a test")).toMatchObject({ engine_kept: true })
  expect([grants(home), grants(other)]).toEqual([withdrawn, granted])
  expect(await other.ok("restore", await home.backup(), "--force", "-m", "a test")).toMatchObject({
    engine_kept: false,
  })
  expect(grants(other)).toEqual(withdrawn)
})

it("going back does not bring back the secret of a webhook that was rotated or removed", async () => {
  const home = machine()
  const add = (...argv) => home.ok("ledger", "sources", "add", ...argv)
  await add("acme/blog")
  await add("acme/shop")
  const file = await home.backup()
  const { secret } = await add("acme/shop", "--rotate")
  withSqlite(home.database, (database) => database.exec("delete from ledger_sources where display_name = 'acme/blog'"))
  expect((await home.ok("restore", file, "--force", "-m", "a test")).webhooks_stopped).toEqual(["acme/blog"])
  const secrets = (database) =>
    database.prepare("select secret from ledger_sources order by display_name").pluck().all()
  expect(withSqlite(home.database, secrets)).toEqual([null, secret])
})

it("a restore that is killed changes nothing, and the next clears its unpacked copy away, but not a live one's", async () => {
  const [from, to] = [machine(), machine()]
  await from.ok("task", "add", "One")
  const file = await from.backup()
  const stagings = () =>
    existsSync(to.env.ORLOP_HOME)
      ? readdirSync(to.env.ORLOP_HOME).filter((name) => existsSync(join(to.env.ORLOP_HOME, name, "contents")))
      : []
  // Nobody writes to the pipe, so this restore stays in the middle of its unpacking.
  execFileSync("mkfifo", [join(to.cwd, "pipe")])
  const stalled = to.start(["restore", "pipe"])
  await expect.poll(stagings, { timeout: 60_000 }).toHaveLength(1)
  await to.attempt("restore", "absent")
  expect(stagings()).toHaveLength(1)
  stalled.child.kill("SIGKILL")
  await stalled.done
  await to.ok("restore", file)
  expect(stagings()).toEqual([])
})

it("the memory backend has nothing to back up, and says so", async () => {
  expect(await machine({ ORLOP_BACKEND: "memory" }).attempt("backup", "all.tgz")).toMatchObject({ exitCode: 64 })
})

it("a file that is cut short, altered, foreign or newer changes nothing", async () => {
  const [from, to] = [machine(), machine()]
  await from.ok("task", "add", "One")
  const bytes = readFileSync(await from.backup())
  const restoring = (content) => {
    writeFileSync(join(to.cwd, "given"), content)
    return to.attempt("restore", "given")
  }
  const repacked = (change) => {
    const folder = join(from.folder, crypto.randomUUID())
    mkdirSync(folder)
    execFileSync("tar", ["-xz", "-C", folder], { input: bytes })
    change(folder)
    return execFileSync("tar", ["-cz", "-C", folder, "."])
  }
  // One changed byte may unpack to the same, where it only points at another run of zeros.
  const altered = bytes.map((byte, at) => (Math.abs(at - bytes.length / 2) < 32 ? ~byte : byte))
  const foreign = repacked((folder) => writeFileSync(join(folder, "manifest.json"), "{}"))
  const hollow = repacked((folder) => writeFileSync(join(folder, "store.db"), ""))
  const garbled = repacked((folder) => writeFileSync(join(folder, "store.db"), "text".repeat(999)))
  for (const bad of [
    bytes.subarray(0, -4),
    altered,
    "",
    "text",
    gzipSync("text".repeat(999)),
    foreign,
    hollow,
    garbled,
  ])
    expect(await restoring(bad)).toMatchObject({ exitCode: 65, error: "invalid_backup" })
  const newer = repacked((folder) =>
    withSqlite(join(folder, "store.db"), (database) => database.exec("insert into migrations values ('9999_later')")),
  )
  expect(await restoring(newer)).toMatchObject({
    exitCode: 78,
    error: "store_newer",
    message: expect.stringContaining("given"),
  })
  expect(await to.attempt("restore", "absent")).toMatchObject({ exitCode: 3 })
  expect(await to.titles()).toEqual([])
  expect(readdirSync(to.env.ORLOP_HOME).filter((name) => /^trace|\.tmp$/.test(name))).toEqual([])
})

it("an older backup is upgraded as it loads, and a link in one is not followed", async () => {
  const [from, to] = [withTranscripts(), machine()]
  await from.ok("task", "add", "Old")
  await from.ok("trace", "materialize")
  const folder = join(from.folder, "unpacked")
  mkdirSync(folder)
  execFileSync("tar", ["-xzf", await from.backup(), "-C", folder])
  withSqlite(join(folder, "store.db"), (database) => {
    for (const name of tablesIn(database).filter((each) => each.startsWith("engine_")))
      database.exec(`drop table ${name}`)
    database.exec("delete from migrations where name like '%engine'")
  })
  symlinkSync(from.cwd, join(folder, "trace/link"))
  execFileSync("tar", ["-czf", join(to.cwd, "old.tgz"), "-C", folder, "."])
  await to.ok("restore", "old.tgz")
  expect(await to.titles()).toEqual(["Old"])
  expect(existsSync(join(to.env.ORLOP_HOME, "trace/link"))).toBe(false)
})
