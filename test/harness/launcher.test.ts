import { readFileSync, symlinkSync } from "node:fs"
import { expect, it } from "vitest"
import { ancestorKeys, fromListing } from "../../src/harness/hooks/ancestors.ts"
import { bin, sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"
import { filesIn } from "./support.ts"

it("the launcher holds none of Effect, which every idle hook would wait for", () => {
  expect(readFileSync(bin, "utf8")).not.toContain("effect/")
})

it("the launcher leaves by itself when a file that memory says nothing of is read", async () => {
  const { run, folder, cwd } = sandbox()
  const files = filesIn(folder)
  makeRepository(cwd)
  const rule = (summary, path) =>
    run(["record", "--type", "preference", "--summary", summary, "--scope", `path:${path}`])
  // It has no chunks beside it, so it fails if it loads anything.
  const alone = files.write("alone/orlop.cjs", readFileSync(bin))
  const read = (file_path, launcher = bin) => {
    const event = { hook_event_name: "PreToolUse", session_id: "s", cwd, tool_name: "Read", tool_input: { file_path } }
    return run(["hook", "claude"], { stdin: JSON.stringify(event), bin: launcher })
  }
  const isIdle = async (file) => (await read(file, alone)).stderr === ""
  await rule("Never edit a merged migration", "db")
  await rule("Name each query", "*.sql")
  files.write("work/db/a.ts", "")
  symlinkSync("db", files.at("work/link"))
  expect((await read("src/a.ts")).stdout).toBe("")
  expect(await Promise.all(["src/b.ts", "db/a.ts", "link/a.ts", "src/a.sql"].map(isIdle))).toEqual([
    true,
    false,
    false,
    false,
  ])
  await rule("Handlers return Result", "src")
  expect((await read("src/b.ts")).stdout).toContain("Handlers return Result")
})

it("the launcher bundles no Effect", () => {
  expect(readFileSync(bin, "utf8")).not.toContain("effect/")
})

it("a process's ancestors are read from ps, without the shell that starts a hook", () => {
  const listing = [
    "    1     0 Mon Jan  5 08:00:00 2026     /sbin/launchd",
    "  410     1 Mon Jan  5 09:00:01 2026     node /usr/local/bin/gemini",
    " 4100   410 Mon Jan  5 09:00:02 2026     bash -c orlop hook gemini",
  ].join("\n")
  expect(ancestorKeys(4100, fromListing(listing))).toEqual(["410-MonJan50900012026", "1-MonJan50800002026"])
})
