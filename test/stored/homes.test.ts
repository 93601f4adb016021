import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"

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
})
