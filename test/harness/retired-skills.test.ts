import { existsSync, readdirSync, renameSync } from "node:fs"
import { expect } from "@effect/vitest"
import { fingerprint } from "../../src/harness/skills/skill.ts"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"
import { onMachine } from "./support.ts"

const TEN =
  "cli graph repo-baseline source-ingestion preferences infrastructure change-timeline debug-memory tasks traces"
    .split(" ")
    .map((name) => `orlop-${name}`)
const THREE = ["orlop-memory", "orlop-tasks", "orlop-transcripts"]

const FOLDERS = {
  global: ["claude", "home/.agents", "home/.cursor", "home/.config/opencode"].map((top) => `${top}/skills`),
  project: [".claude", ".agents", ".cursor", ".opencode"].map((top) => `work/${top}/skills`),
}

/** A folder of skills as 0.1.0 and 0.2.0 left it. */
const installOld = (files, folder = "claude/skills", ids = TEN) => {
  const entries = ids.map((id) => {
    const text = `---\nname: ${id}\nversion: 1.0.0\ndescription: Old\n---\n`
    files.write(`${folder}/${id}/SKILL.md`, text)
    return [id, { version: "1.0.0", by_setup: true, files: { "SKILL.md": fingerprint(text) } }]
  })
  files.write(`${folder}/.orlop-skills.json`, JSON.stringify(Object.fromEntries(entries)))
}

const skillsIn = (files, folder = "claude/skills") =>
  readdirSync(files.at(folder)).filter((name) => !name.startsWith("."))

const run = (line: string) => runCli(argvOf(`orlop ${line}`))

for (const [scope, folders] of Object.entries(FOLDERS))
  for (const mover of ["skills update", "setup"])
    onMachine(
      `${mover} moves every agent's ${scope} skills over, and setup --remove still takes them`,
      function* (files) {
        const place = `--agent all --scope ${scope}`
        for (const folder of folders) installOld(files, folder)
        expect((yield* run(`${mover} ${place}`)).exitCode).toBe(0)
        for (const folder of folders) expect(skillsIn(files, folder), folder).toEqual(THREE)
        const { skills } = yield* answer(argvOf(`orlop skills status ${place}`))
        expect(skills.map(({ state }) => state)).toEqual(Array(15).fill("installed"))

        yield* run(`setup --remove ${place}`)
        expect(folders.flatMap((folder) => skillsIn(files, folder))).toEqual([])
      },
    )

onMachine("an update installs only what replaces the skills that are there", function* (files) {
  installOld(files, "claude/skills", ["orlop-traces"])
  yield* run("skills update --agent claude")
  expect(skillsIn(files)).toEqual(["orlop-transcripts"])
})

onMachine("an edited skill and the user's own files stay, and the output says what to do", function* (files) {
  installOld(files)
  for (const id of ["orlop-graph", "orlop-traces"]) files.write(`claude/skills/${id}/SKILL.md`, "my own words")
  files.write("claude/skills/orlop-cli/notes.md", "mine")
  const { exitCode, stdout } = yield* run("skills update --agent claude")
  expect(exitCode).toBe(5)
  expect(stdout).toMatch(/kept your notes\.md in \S+orlop-cli, which is no longer a skill/)
  expect([files.read("claude/skills/orlop-graph/SKILL.md"), skillsIn(files, "claude/skills/orlop-cli")]).toEqual([
    "my own words",
    ["notes.md"],
  ])

  const removal = /orlop skills remove orlop-graph .*/.exec(stdout)[0]
  expect((yield* run("skills status --agent claude")).stdout).toContain(removal)
  yield* answer(argvOf(removal))
  renameSync(files.at("claude/skills/orlop-traces"), files.at("claude/skills/our-traces"))
  expect((yield* run("skills update --agent claude")).exitCode).toBe(0)
  expect(skillsIn(files)).toEqual(["orlop-cli", ...THREE, "our-traces"])
  expect(Object.keys(files.json("claude/skills/.orlop-skills.json")).sort()).toEqual(THREE)
})

onMachine("a skill of a retired name that Orlop did not install is left alone", function* (files) {
  files.write("claude/skills/orlop-cli/SKILL.md", "my own words")
  yield* run("setup --agent claude")
  expect(skillsIn(files)).toEqual(["orlop-cli", ...THREE])
})

onMachine("doctor and skills status point at retired skills, wherever they are", function* (files) {
  yield* run("setup --agent claude")
  yield* run("skills remove --all --agent claude")
  installOld(files)
  installOld(files, "work/.cursor/skills")
  const { json } = yield* orlop(["doctor"])
  expect(json.checks.find(({ name }) => name === "Claude Code")).toMatchObject({
    detail: expect.stringContaining("9 retired"),
    hint: "orlop skills update --agent claude",
  })
  expect((yield* run("skills status --agent claude")).stdout).toMatch(
    /orlop-cli +retired.*--agent cursor.*orlop skills update --agent claude/s,
  )

  const { elsewhere } = yield* answer(["skills", "update", "--agent", "claude"])
  expect(elsewhere).toHaveLength(1)
  expect((yield* answer(argvOf(elsewhere[0]))).elsewhere).toEqual([])
  expect(skillsIn(files, "work/.cursor/skills")).toEqual(THREE)
})

onMachine("a shared folder is moved over for the agent that is set up, and no other", function* (files) {
  yield* run("setup --agent codex --scope project")
  installOld(files, "work/.agents/skills")
  const { elsewhere } = yield* answer(["skills", "status", "--agent", "claude"])
  expect(elsewhere).toEqual([expect.stringMatching(/^orlop skills update --agent codex --path /)])
})

onMachine("a retired name installs its successor, and never removes it", function* (files) {
  expect((yield* run("skills install orlop-graph --agent claude")).stdout).toContain("orlop-memory has replaced")
  expect(yield* run("skills remove orlop-graph --agent claude")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("orlop skills remove orlop-memory --agent claude"),
  })
  expect(existsSync(files.at("claude/skills/orlop-memory/references/graph.md"))).toBe(true)
})
