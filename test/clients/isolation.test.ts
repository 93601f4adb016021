import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished, vi } from "vitest"
import { bin } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { clients, codex, machineWith } from "./support/mod.ts"

const read = (path: string) => readFileSync(join(root, path), "utf8")

it.each(clients)("the only client on a machine with $name is the installed copy", async (client) => {
  const machine = await machineWith(client)
  const names = ["orlop", ...clients.map(({ program }) => program)].join(" ")
  const found = await machine.sh(`for name in ${names}; do command -v $name || true; done | xargs realpath`)
  expect(found.trim().split("\n")).toEqual([bin, expect.stringContaining(join(root, "test/clients/node_modules/"))])
})

it("a client inherits no variable, and starts with no home outside its machine", async () => {
  onTestFinished(vi.unstubAllEnvs)
  vi.stubEnv("OPENAI_API_KEY", "inherited")
  const machine = await machineWith(codex)
  expect(await machine.sh("env")).not.toContain("inherited")
  expect(() => machine.exec("true", [], { env: { CODEX_HOME: process.env.CODEX_HOME } })).toThrow(/CODEX_HOME is not/)
})

it("nothing starts outside the namespace that the tests made", async () => {
  onTestFinished(vi.unstubAllEnvs)
  const machine = await machineWith(codex)
  vi.stubEnv("ORLOP_TEST_LOOPBACK", "another")
  expect(() => machine.exec("true", [])).toThrow(/no network/)
  await expect(machineWith(codex)).rejects.toThrow(/no network/)
})

it("the docs name the pinned versions", () => {
  for (const [name, version] of Object.entries(JSON.parse(read("test/clients/package.json")).dependencies))
    expect(read("docs/contributing/clients.md").replace(/ +/g, " ")).toContain(`\`${name}\` | ${version} |`)
})
