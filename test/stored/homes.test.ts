import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"

const releases = readdirSync(import.meta.dirname).flatMap((name) => /^(.+)\.tar\.gz$/.exec(name)?.[1] ?? [])

it.each(releases)("a home made by %s opens whole, and can be worked on", async (release) => {
  const machine = sandbox()
  execFileSync("tar", ["xzf", join(import.meta.dirname, `${release}.tar.gz`), "-C", machine.folder])
  const ask = async (...argv) => {
    const result = await machine.run(["--json", ...argv])
    expect(result.exitCode, `${argv.join(" ")}: ${result.stderr}`).toBe(0)
    return result.json()
  }

  for (const { argv, answer } of JSON.parse(readFileSync(join(import.meta.dirname, `${release}.json`), "utf8"))) {
    expect(await ask(...argv), argv.join(" ")).toMatchObject(answer)
  }
  expect((await ask("task", "claim", "--next")).id).toBe("shop-2")
  expect((await ask("search", "ECONNREFUSED")).items).toHaveLength(1)
  expect(await ask("trace", "materialize")).toMatchObject({ sessions: 9 })
  expect(await ask("trace", "search", "idempotency", "--mode", "lexical")).toHaveLength(1)
  expect((await ask("trace", "usage")).total.responses).toBeGreaterThan(40)
  await ask("engine", "run", "--once")
  const { checks } = (await machine.run(["--json", "doctor"])).json()
  expect(checks.find(({ name }) => name === "tasks")).toMatchObject({ status: "ok" })
})

it.each(releases)("a corpus made by %s is rebuilt from its segments alone, with the same figures", async (release) => {
  const figures = async (losesCatalog: boolean) => {
    const { folder, run } = sandbox()
    execFileSync("tar", ["xzf", join(import.meta.dirname, `${release}.tar.gz`), "-C", folder])
    if (losesCatalog) {
      rmSync(join(folder, "orlop/trace/catalog.db"))
      expect((await run(["--json", "trace", "usage"])).json().error).toBe("catalog_lost")
      await run(["trace", "materialize"])
    }
    const { sessions } = (await run(["--json", "trace", "list"])).json()
    const { total } = (await run(["--json", "trace", "usage"])).json()
    return { total, sessions: sessions.map(({ session_id, agent, steps }) => [session_id, agent, steps]) }
  }
  const whole = await figures(false)
  expect(whole.sessions).toHaveLength(9)
  expect(await figures(true)).toEqual(whole)
})

it("a project that 0.3.0 shared through git can be joined, and added to", async () => {
  const { folder, run } = sandbox()
  execFileSync("tar", ["xzf", join(import.meta.dirname, "0.3.0.tar.gz"), "-C", folder, "remote.git"])
  const cwd = makeRepository(join(folder, "cafe"), join(folder, "remote.git"))
  const ask = async (...argv) => (await run(["--json", ...argv], { cwd })).json()

  await ask("sync", "init", "--yes")
  expect(await ask("task", "show", "cafe-1")).toMatchObject({ title: "Write the menu", status: "done" })
  expect(JSON.stringify(await ask("graph", "rules"))).toContain("Prices include tax")
  expect(await ask("task", "claim", "--next")).toMatchObject({ id: "cafe-2" })
})
