import { existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "@effect/vitest"
import { shippedSkills } from "../../src/harness/mod.ts"
import { commandsIn } from "../../src/harness/skills/skill.ts"
import { answer, argvOf, mistakeIn, orlop } from "../support/cli.ts"
import { root } from "../support/data.ts"
import { git, makeRepository } from "../support/git.ts"
import { onMachine } from "./support.ts"

const skills = (...argv) => ["skills", ...argv, "--agent", "claude"]
const skillText = (name, body = "Ship on Tuesdays.") =>
  `---\nname: ${name}\nversion: 1.10\ndescription: How we ship\n---\n${body}\n`

const stateOf = function* (id) {
  return (yield* answer(skills("status"))).skills.find((skill) => skill.id === id)?.state
}

onMachine("every command that the shipped skills teach parses, and every batch in them commits", function* () {
  const shipped = yield* shippedSkills
  expect(shipped.map(({ id }) => id)).toEqual(["orlop-memory", "orlop-tasks", "orlop-transcripts"])
  const texts = shipped.flatMap(({ files }) => files.map(({ text }) => text))
  for (const skill of shipped) {
    expect(commandsIn(skill).length, skill.id).toBeGreaterThan(3)
    for (const line of commandsIn(skill)) expect(yield* mistakeIn(line), line).toBeUndefined()
  }
  const prose = [...texts, readFileSync(join(root, "src/harness/assets/instructions.md"), "utf8")].join("")
  for (const [, line] of prose.matchAll(/`(orlop [^`\n]+)`/g))
    expect((yield* mistakeIn(line)) ?? "", line).not.toMatch(/unknown|unexpected/)
  const batches = [...prose.matchAll(/```json\n(.*?)```/gs)]
  expect(batches).toHaveLength(4)
  for (const [, stdin] of batches) expect((yield* answer(["graph", "mutate"], { stdin })).status).toBe("committed")
})

onMachine("each SKILL.md is short and links to all of its skill's other files, and no link is broken", function* () {
  for (const { id, files } of yield* shippedSkills) {
    const linksIn = ({ path, text }) => [...text.matchAll(/\]\((.*?)\)/g)].map(([, to]) => join(dirname(path), to))
    const [main, ...references] = files
    expect([main.path, main.text.length < 3000], id).toEqual(["SKILL.md", true])
    expect(linksIn(main).sort()).toEqual(references.map(({ path }) => path))
    expect(linksIn(main)).toEqual(expect.arrayContaining(references.flatMap(linksIn)))
  }
})

onMachine("a reference file that is lost comes back, and one that is edited is kept", function* (files) {
  const file = "claude/skills/orlop-memory/references/fixes.md"
  yield* answer(skills("install"))
  const original = files.read(file)
  rmSync(files.at(file))
  expect(yield* stateOf("orlop-memory")).toBe("outdated")
  yield* answer(skills("update"))
  expect(files.read(file)).toBe(original)

  files.write(file, "my own words")
  expect(yield* stateOf("orlop-memory")).toBe("modified")
  for (const argv of [skills("update"), skills("remove", "--all")]) expect((yield* orlop(argv)).exitCode).toBe(5)
  expect(files.read(file)).toBe("my own words")
  yield* answer(skills("remove", "--all", "--overwrite"))
  expect(existsSync(files.at("claude"))).toBe(false)
})

onMachine("add refuses a wrong command in a reference file", function* (files) {
  files.write("source/SKILL.md", skillText("ship"))
  files.write("source/references/CLAIM.MD", "```sh\norlop task claim --nxt\n```")
  const { json } = yield* orlop(skills("add", files.at("source"), "--write"))
  expect(json.missing).toEqual([expect.stringContaining("unknown flag --nxt")])
})

onMachine("the memory commands that they teach run as written", function* () {
  yield* answer([
    "record",
    "--type",
    "service_note",
    "--summary",
    "Billing charges cards",
    "--scope",
    "service:billing",
  ])
  const runnable = (yield* shippedSkills)
    .flatMap(commandsIn)
    .filter((line) => /^orlop (graph|record|search|resolve|timeline|source) /.test(line))
    .filter((line) => !/ ([A-Z_]+_ID|(FIX_)?KEY|[A-Z]+\.\w*json)\b/.test(line))
  expect(runnable.length).toBeGreaterThan(30)
  for (const line of runnable) yield* answer(argvOf(line))
})

onMachine("a skill is missing, installed, outdated or modified, and an edit by hand is never lost", function* (files) {
  const file = "claude/skills/orlop-memory/SKILL.md"
  expect(yield* stateOf("orlop-memory")).toBe("missing")
  yield* answer(skills("install", "orlop-memory"))
  const original = files.read(file)
  files.write(file, original.replaceAll("\n", "\r\n"))
  expect(yield* stateOf("orlop-memory")).toBe("installed")

  files.write("orlop/skills/orlop-memory/SKILL.md", skillText("orlop-memory"))
  expect(yield* stateOf("orlop-memory")).toBe("outdated")
  expect((yield* answer(skills("update"))).skills).toMatchObject([{ id: "orlop-memory", outcome: "updated" }])
  rmSync(files.at("orlop/skills"), { recursive: true })

  files.write(file, "my own words")
  expect(yield* stateOf("orlop-memory")).toBe("modified")
  for (const argv of [skills("update", "--all"), skills("remove", "--all")]) {
    expect((yield* orlop(argv)).exitCode).toBe(5)
    expect(files.read(file)).toBe("my own words")
  }
  yield* answer(skills("update", "--overwrite"))
  expect(files.read(file)).toBe(original)

  files.write("claude/skills/orlop-memory/notes.md", "mine")
  yield* answer(skills("remove", "orlop-memory"))
  expect([existsSync(files.at(file)), files.read("claude/skills/orlop-memory/notes.md")]).toEqual([false, "mine"])
})

onMachine("--path means a repository's skills, and mistakes are named", function* (files) {
  yield* answer(["skills", "install", "--agent", "codex", "--scope", "global", "--path", "."])
  expect(files.read("work/.agents/skills/orlop-tasks/SKILL.md")).toContain("name: orlop-tasks")
  expect(files.read("work/AGENTS.md")).toContain("orlop prime")
  expect((yield* orlop(skills("install", "orlop-task"))).json.message).toContain("did you mean orlop-tasks")
  expect((yield* orlop(skills("remove", "nope"))).exitCode).toBe(3)
  expect((yield* orlop(skills("remove"))).exitCode).toBe(64)
})

onMachine("a manifest cannot name a file outside its skill", function* (files) {
  const entry = { version: "1", by_setup: true, files: { "../../../README.md": "0" } }
  files.write("work/.claude/skills/.orlop-skills.json", JSON.stringify({ mine: entry }))
  files.write("work/README.md", "read me")
  expect((yield* orlop(skills("remove", "--all", "--overwrite", "--path", "."))).exitCode).toBe(65)
  expect(files.read("work/README.md")).toBe("read me")
})

onMachine("a skill whose lines end in a lone CR is read as any other", function* (files) {
  files.write("source/ship/SKILL.md", skillText("ship").replaceAll("\n", "\r"))
  expect((yield* answer(skills("add", files.at("source")))).found).toMatchObject([{ id: "ship", version: "1.10" }])
})

onMachine("add previews a folder, and installs only what was previewed", function* (files) {
  files.write("source/ship/SKILL.md", `\uFEFF${skillText("ship").replaceAll("\n", "\r\n")}`)
  files.write("source/ship/scripts/go.sh", "echo go", 0o755)
  files.write("source/ship/logo.png", Buffer.from([0x89, 0xff]))
  symlinkSync(files.write("home/private.txt", "private"), files.at("source/ship/link.md"))
  const before = files.snapshot()
  const add = skills("add", files.at("source"))
  const { written, digest, found } = yield* answer(add)
  expect([written, files.snapshot()]).toEqual([false, before])
  expect(found).toMatchObject([{ id: "ship", version: "1.10", left_out: ["link.md", "logo.png"] }])

  files.write("source/ship/scripts/go.sh", "echo changed")
  expect((yield* orlop([...add, "--write", "--digest", digest])).json.error).toBe("skill_changed")
  yield* answer([...add, "--write"])
  expect(statSync(files.at("claude/skills/ship/scripts/go.sh")).mode & 0o100).toBe(0o100)
  expect((yield* answer(["skills", "list"])).skills.at(-1)).toMatchObject({ id: "ship", origin: "added" })
  expect(yield* stateOf("ship")).toBe("installed")

  yield* answer(skills("remove", "ship", "--forget"))
  expect([existsSync(files.at("claude")), yield* stateOf("ship")]).toEqual([false, undefined])
})

onMachine("add clones a git URL, and refuses a skill that is malformed or teaches a wrong command", function* (files) {
  const source = makeRepository(files.at("source"))
  files.write("source/skills/ship/SKILL.md", skillText("ship"))
  git(source, "add", ".")
  git(source, "commit", "-m", "Add a skill")
  expect((yield* answer(skills("add", `file://${source}#main`, "--write"))).skills).toMatchObject([
    { outcome: "installed" },
  ])
  expect((yield* orlop(skills("add", `file://${source}#nope`))).json.error).toBe("git_refused")

  for (const [text, words] of [
    [skillText("ship", "```bash\nid=$(orlop task claim \\\n --nxt) 2>&1\n```"), "unknown flag --nxt"],
    [skillText("../up"), "needs a name"],
    [skillText("orlop-memory"), "shipped skill"],
    [skillText("orlop-cli"), "retired skill"],
    ["Ship on Tuesdays.", "front matter"],
  ]) {
    const { exitCode, json } = yield* orlop(skills("add", files.write("bad/SKILL.md", text), "--write"))
    expect([exitCode, JSON.stringify(json)]).toEqual([65, expect.stringContaining(words)])
  }
})

onMachine("a skill with endless commands is refused before any is parsed", function* (files) {
  for (const block of ["orlop task list;".repeat(50_000), `orlop task add ${"a".repeat(4000)}`]) {
    const file = files.write("long/SKILL.md", `---\nname: long\ndescription: Long\n---\n\`\`\`sh\n${block}\n\`\`\``)
    expect(yield* orlop(["skills", "add", file])).toMatchObject({
      exitCode: 65,
      json: { message: expect.stringContaining("over the limit") },
    })
  }
})
