import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { assert, describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { isUnder } from "../../src/hosts/cli/commands.ts"
import { commandParameters, globalFlags, spellingsOf } from "../../src/hosts/cli/flags.ts"
import { renames } from "../../src/hosts/cli/renames.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { version } from "../../src/platform/mod.ts"
import { answer, mistakeIn, orlop } from "../support/cli.ts"
import { allCommands } from "../support/commands.ts"
import { root } from "../support/data.ts"

const commands = await Effect.runPromise(allCommands)
const flagsOf = (command) => [...commandParameters(command), ...globalFlags].flatMap(spellingsOf)

/** Spellings that break the naming rules, and stay because users bring them from another tool. */
const FIXED_ELSEWHERE = [
  "source status",
  "source remove",
  "setup --yes",
  "run --yes",
  "sync init --yes",
  "skills status",
  "skills remove",
  "trace status",
  "trace cron status",
  "trace materialize --force",
  "graph status",
  "auth status",
  "cloud status",
  "ledger status",
  "backend status",
  "daemon status",
  "engine status",
  "engine autonomy status",
  "engine learning status",
  "engine store status",
  "engine yolo status",
  "project reset --confirm",
  "graph import --yes",
  "graph repair --yes",
]

/** Flags that make a command end, where it would otherwise run until it is stopped. */
const ENDING_FLAGS = {
  "engine run": ["--once"],
  serve: ["--port=-1"],
  ui: ["--project=none"],
  "daemon run": ["--port=-1"],
  "daemon start": ["--port=-1"],
  "daemon restart": ["--port=-1"],
}

const filesUnder = (folder: string, extension: string) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((name) => name.endsWith(extension) && !name.includes("node_modules"))
    .map((name) => join(folder, name))

describe.each(commands)("orlop $path", (command) => {
  const parameters = commandParameters(command)
  const flags = flagsOf(command)

  it("is named and described by the rules", () => {
    expect(command.path).toMatch(/^[a-z]+([ -][a-z]+)*$/)
    expect(command.description).toMatch(/^[a-z][^\n]{10,110}[^.]$/)
    for (const { field, description } of parameters) expect(description, field).toMatch(/^\S[^\n]*[^.]$/)
    for (const flag of flags) expect(flag).toMatch(/^(-[a-z]|--[a-z]+(-[a-z0-9]+)*)$/)
    expect(new Set(flags).size).toBe(flags.length)

    const [verb, group] = command.path.split(" ").reverse()
    if (group) expect(verb.split("-")).not.toContain(verb.includes("-") ? group : "")
    const breaches = [
      ...(group && ["status", "remove", "delete"].includes(verb) ? [command.path] : []),
      ...flags.filter((flag) => ["--confirm", "--yes"].includes(flag)).map((flag) => `${command.path} ${flag}`),
      ...(flags.includes("--force") && !flags.includes("-m") ? [`${command.path} --force`] : []),
    ]
    expect(breaches.filter((breach) => !FIXED_ELSEWHERE.includes(breach))).toEqual([])
    if (command.effect === "destroys") assert(flags.some((flag) => /^--(force|write|confirm|yes)$/.test(flag)))
  })

  it.effect("answers --json with JSON, whether it succeeds or not, and refuses an unknown flag", () =>
    Effect.gen(function* () {
      const words = command.path.split(" ")
      const bare = yield* orlop([...words, ...(ENDING_FLAGS[command.path] ?? [])])
      expect(bare.exitCode, JSON.stringify(bare.json)).not.toBe(1)
      if (parameters.some(({ required }) => required)) expect(bare.exitCode).toBe(64)
      expect(yield* orlop([...words, "--bogus"])).toMatchObject({ exitCode: 64, json: { error: "usage" } })
      expect((yield* runCli([...words, "--help"])).stdout).toContain(command.description)
    }).pipe(Effect.provide(layerTest())),
  )
})

it.effect("`commands` lists each command once, and root help fits one screen", () =>
  Effect.gen(function* () {
    const paths = (yield* answer(["commands"])).commands.map(({ path }) => path)
    expect(paths).toEqual([...new Set(commands.map(({ path }) => path))])
    const help = (yield* runCli(["--help"])).stdout.trimEnd().split("\n")
    expect(help.length).toBeLessThanOrEqual(24)
    expect(Math.max(...help.map((line) => line.length))).toBeLessThanOrEqual(80)
  }).pipe(Effect.provide(layerTest())),
)

it("the version is the package's", () => {
  expect(version).toBe(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version)
})

it.each(renames)("the old spelling $from names a replacement that exists", ({ kind, to, within }) => {
  const exists =
    kind === "command"
      ? ({ path }) => isUnder(path, to)
      : (each) => (within ?? each.path) === each.path && flagsOf(each).includes(to)
  assert(commands.some(exists))
})

it("every hint in the source names a real command and its real flags", () => {
  const hints = [...filesUnder("src", ".ts"), ...filesUnder("src", ".tsx")].flatMap((file) =>
    Array.from(readFileSync(join(root, file), "utf8").matchAll(/(?<![\w` ]\w|`)\bcommand`([^`]*)`/g), ([, text]) => ({
      file,
      text,
    })),
  )
  expect(hints.length).toBeGreaterThan(20)
  for (const { file, text } of hints) {
    const [literal, ...afterValues] = text.split(/\$\{/)
    const start = literal.replace(/(^| )-.*/, "").trim()
    // Where a value stands for the verb, any command under the literal words may be meant.
    const candidates = commands.filter(
      ({ path }) => isUnder(start, path) || (afterValues.length > 0 && `${path} `.startsWith(start)),
    )
    const flags = text.replace(/\$\{[^}]*\}|"[^"]*"|'[^']*'/g, "").match(/(?<=^| )--?[a-z][\w-]*/g) ?? []
    assert(
      candidates.some((each) => flags.every((flag) => flagsOf(each).includes(flag))),
      `${file}: orlop ${text}`,
    )
  }
})

it.effect("every command in the docs parses", () =>
  Effect.gen(function* () {
    const pages = ["README.md", "CHANGELOG.md", ...filesUnder("docs", ".md"), ...filesUnder("examples", ".md")]
    let checked = 0
    for (const page of pages.filter((name) => !name.startsWith("docs/reference/commands/"))) {
      const text = readFileSync(join(root, page), "utf8").replaceAll("\\\n", " ")
      const blocks = Array.from(text.matchAll(/^ *```(?:sh|console)\n(.*?)```/gms), ([, block]) => block).join("")
      for (const [line] of blocks.matchAll(/(?<=^ *|^\$ |[|&] |[$<]\(|=\S+ )orlop .*/gm)) {
        assert.isUndefined(yield* mistakeIn(line), `${page}: ${line}`)
        checked++
      }
      // Prose names a command without all of its arguments.
      for (const [, line] of text.matchAll(/`(orlop [^`\n]+)`/g)) {
        expect((yield* mistakeIn(line)) ?? "", `${page}: ${line}`).not.toMatch(/unknown|unexpected/)
      }
    }
    expect(checked).toBeGreaterThan(0)
  }),
)
