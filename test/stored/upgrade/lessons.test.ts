// The archive has ten short transcripts, and the store of 0.2.0 after `learn --all`. Four lessons were then accepted, two
// rejected and two forgotten, and a task was added whose title is like the accepted edit's error.
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, it } from "vitest"
import { failure } from "../../loop/support.ts"
import { sandbox } from "../../support/binary.ts"

it("the lessons of 0.2.0 keep their verdicts, and an edit is found but never told", async () => {
  const { folder, cwd, run } = sandbox()
  execFileSync("tar", ["xzf", join(import.meta.dirname, "lessons-0.2.0.tar.gz"), "-C", folder])
  const inShop = async (argv, stdin?) => (await run([...argv, "--project", "shop"], { stdin })).stdout
  const told = (command, output) => inShop(["hook", "claude"], JSON.stringify({ cwd, ...failure(command, output) }))

  const { lessons, withdrawn } = (await run(["learn", "--all", "--json"])).json()
  expect(lessons.flatMap(({ sessions }) => sessions).sort()).toEqual(["fmt", "py"])
  expect(withdrawn).toBe(1)

  expect(await told("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432")).toContain("docker compose up -d")
  expect(await told("git push", " ! [rejected]  main -> main (fetch first)")).toContain("git pull --rebase")
  expect(await told("npm test", "TypeError: Cannot read properties of undefined (reading 'rows')")).toBe("")
  expect(await inShop(["task", "claim", "shop-1"])).toMatch(/^shop-1(?!.*src\/db\.ts)/s)
  expect(await inShop(["prime"])).toMatch(/^# Orlop(?!.*src\/db\.ts)/s)
  expect(await inShop(["search", "reading rows"])).toContain("src/db.ts")
})
