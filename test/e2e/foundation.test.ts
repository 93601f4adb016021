import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import Database from "better-sqlite3"
import { describe, expect, it } from "vitest"
import { bin, sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { makeRepository } from "../support/git.ts"

const inShell = ({ cwd, env }, script) =>
  spawnSync("bash", ["-c", `orlop() { "$0" "${bin}" "$@"; }; ${script}`, process.execPath], {
    cwd,
    env,
    encoding: "utf8",
  })

describe("the process", () => {
  it("takes a closed pipe for no error", async () => {
    const { child, done } = sandbox().start(["completions", "bash"])
    child.stdout.destroy()
    expect(await done).toMatchObject({ exitCode: 0, stderr: "" })
  })

  it.skipIf(!fs.existsSync("/dev/full"))("fails when its answer cannot be written", () => {
    expect(inShell(sandbox(), "orlop --version >/dev/full")).toMatchObject({
      status: 78,
      stderr: "error: the command ran, but its answer was not written: the disk is full; free some space\n",
    })
  })

  it("says so when the current folder has been deleted", () => {
    const { status, stderr } = inShell(sandbox(), 'rmdir "$PWD"; orlop project list --json')
    expect([status, JSON.parse(stderr).error]).toEqual([1, "io_failed"])
  })

  it("exits with the code of each error's class", async () => {
    const { run } = sandbox()
    const lines = ["migrate --check", "use nothing", "project --bogus", "config set prices 7", "migrate"]
    const codes = []
    for (const line of lines) codes.push((await run(line.split(" "))).exitCode)
    expect(codes).toEqual([2, 3, 64, 65, 0])
  })
})

describe("the store", () => {
  it("is created once by processes that race, which then share one project", async () => {
    const { run, cwd } = sandbox()
    makeRepository(cwd)
    const racers = Array.from({ length: 10 }, (_, n) => run(["source", "add", "url", `https://example.com/${n}`]))
    expect((await Promise.all(racers)).map(({ stderr }) => stderr)).toEqual(Array(10).fill(""))
    expect((await run(["project", "list", "--json"])).json().projects).toHaveLength(1)
    expect((await run(["source", "list", "--json"])).json().sources).toHaveLength(11)
  })

  it("is private whatever the umask, and nothing is written outside it", () => {
    const box = sandbox()
    const { status } = inShell(box, "umask 0; orlop project create shop && orlop config set prices {}")
    expect(status).toBe(0)
    const stored = ["", ...fs.readdirSync(box.env.ORLOP_HOME, { recursive: true })]
    expect(stored).toEqual(expect.arrayContaining(["orlop.db", "config.json"]))
    expect(stored.filter((name) => fs.statSync(join(box.env.ORLOP_HOME, name)).mode & 0o077)).toEqual([])
    expect([...fs.readdirSync(box.env.HOME), ...fs.readdirSync(box.cwd)]).toEqual([])
  })

  it("is left untouched when it is newer or damaged, with exit 78", async () => {
    const { run, env } = sandbox()
    const file = join(env.ORLOP_HOME, "orlop.db")
    const expectRefusal = async (error) => {
      const before = fs.readFileSync(file)
      const result = await run(["project", "create", "shop", "--json"])
      expect([result.exitCode, result.json().error]).toEqual([78, error])
      expect(fs.readFileSync(file).equals(before)).toBe(true)
    }
    await run(["migrate"])
    new Database(file).exec("insert into migrations values ('9999_future')").close()
    await expectRefusal("store_newer")
    fs.writeFileSync(file, "not a database ".repeat(100))
    await expectRefusal("store_damaged")
  })

  it("names ORLOP_HOME when that is not a folder", async () => {
    const { run, env } = sandbox()
    fs.writeFileSync(env.ORLOP_HOME, "")
    expect(await run(["project", "list"])).toMatchObject({
      exitCode: 78,
      stderr: expect.stringContaining("ORLOP_HOME"),
    })
  })
})

describe("the code cache", () => {
  /** A copy of the bin without the cache that it ships with. */
  const uncached = () => {
    const box = sandbox()
    const copy = join(box.folder, "dist")
    for (const name of ["orlop.cjs", "chunks"])
      fs.cpSync(join(root, "dist", name), join(copy, name), { recursive: true })
    fs.symlinkSync(join(root, "node_modules"), join(box.folder, "node_modules"))
    const cache = join(box.env.ORLOP_HOME, "code-cache")
    const list = async () => {
      const result = await box.run(["project", "list", "--json"], { bin: join(copy, "orlop.cjs") })
      expect(result).toMatchObject({ exitCode: 0, stderr: "", stdout: '{\n  "projects": []\n}\n' })
    }
    const files = () => fs.readdirSync(cache).map((name) => join(cache, name))
    return { ...box, cache, list, files }
  }

  it("is not made where the shipped one fits", async () => {
    const { run, env } = sandbox()
    await run(["project", "list", "--json"])
    expect(fs.readdirSync(env.ORLOP_HOME)).toEqual(["orlop.db"])
  })

  it("is made when missing, reused, and made again when stale", async () => {
    const { cache, list, files } = uncached()
    const times = () => files().map((file) => fs.statSync(file).mtimeMs)
    await list()
    const made = times()
    expect(made.length).toBeGreaterThan(1)
    await list()
    expect(times()).toEqual(made)

    for (const file of files()) fs.truncateSync(file, 100)
    fs.writeFileSync(join(cache, "main-older.cjs.11-x64"), "")
    await list()
    expect(files().map((file) => fs.statSync(file).size > 100)).toEqual(made.map(() => true))
  })

  it("is made again when it is damaged within, which V8 would not notice", async () => {
    const { list, files } = uncached()
    await list()
    const damaged = files().map((file) => {
      const bytes = fs.readFileSync(file).fill(0x55, 200, 400)
      fs.writeFileSync(file, bytes)
      return bytes
    })
    await list()
    expect(files().filter((file, at) => fs.readFileSync(file).equals(damaged[at]))).toEqual([])
  })

  it("costs only time when it cannot be written", async () => {
    const { env, cache, list } = uncached()
    fs.mkdirSync(env.ORLOP_HOME)
    fs.writeFileSync(cache, "")
    await list()
  })
})
