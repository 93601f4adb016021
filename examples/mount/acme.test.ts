import { join } from "node:path"
import { expect, it } from "vitest"
import { sandbox } from "../../test/support/binary.ts"

const bin = join(import.meta.dirname, "acme.mjs")

/** The app and the `orlop` bin, on one scratch machine. */
const machine = async () => {
  const { run } = sandbox()
  await run(["project", "create", "shop", "--use"])
  return { orlop: (...argv) => run(argv), acme: (...argv) => run(argv, { bin }) }
}

const printed = ({ exitCode, stdout, stderr }) => ({ exitCode, stdout, stderr })

it("the app's own command sees what the mounted ones wrote", async () => {
  const { acme, orlop } = await machine()
  const added = await acme("orlop", "task", "add", "--json", "--", "--wizard")
  expect(added.json()).toMatchObject({ id: "shop-1", title: "--wizard" })
  expect(printed(await acme("standup"))).toEqual({ exitCode: 0, stdout: "Up next: --wizard\n", stderr: "" })

  expect((await acme("orlop", "task", "done", "shop-1", "--as", "ada", "-m", "--help")).stdout).not.toContain("Usage")
  expect((await orlop("task", "show", "shop-1", "--json")).stdout).toContain('"--help"')
})

it("the app's help names Orlop in one line", async () => {
  const { stdout } = await (await machine()).acme("--help")
  expect(stdout).toContain("standup")
  expect(stdout).toContain("`orlop help` lists its commands")
  expect(stdout).not.toContain("task add")
})

it.each([
  ["task add --help", 0],
  ["--json task show shop-9", 3],
  ["task add --bogus", 64],
])("orlop %s prints what the bin prints, and exits %i", async (line, exitCode) => {
  const { acme, orlop } = await machine()
  const argv = line.split(" ")
  expect(printed(await acme("orlop", ...argv))).toEqual({ ...printed(await orlop(...argv)), exitCode })
})

it("--verbose logs on stderr, whatever logger the app has", async () => {
  const { stdout, stderr } = await (await machine()).acme("orlop", "project", "list", "--json", "--verbose")
  expect(JSON.parse(stdout).projects).toHaveLength(1)
  expect(stderr).toContain("opening")
})

it("a mounted command that is interrupted does not exit as if it were done", async () => {
  const { child, printed, done } = sandbox().start(["orlop", "serve", "--port", "0"], { bin })
  await expect.poll(() => printed.stdout, { timeout: 60_000 }).toContain("Listening")
  child.kill("SIGINT")
  expect((await done).exitCode).toBe(130)
})
