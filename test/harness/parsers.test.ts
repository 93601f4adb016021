import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { parse as parseToml, stringify as tomlOf } from "smol-toml"
import { describe, expect, it } from "vitest"
import { stringify as yamlOf } from "yaml"
import { AGENT_NAMES } from "../../src/harness/agents/mod.ts"
import { instructionsEdit } from "../../src/harness/edits/instructions.ts"
import { occasionsOf, receive } from "../../src/harness/hooks/events.ts"
import { ruleFor, rulesIn } from "../../src/harness/scan/codeowners.ts"
import { readManifest } from "../../src/harness/scan/manifests.ts"
import { commandsIn, skillOf } from "../../src/harness/skills/skill.ts"
import { holds } from "../support/property.ts"
import { editOf } from "./support.ts"

const eol = fc.constantFrom("\n", "\r\n")
const mark = fc.constantFrom("", "\uFEFF")
const name = fc.stringMatching(/^[a-z][a-z0-9]{0,5}$/)
const fileOf = (text) => ({ text, memo: {} })

/** Some of these lines, as one editor or another saves them. */
const savedFrom = (lines, ends = eol) =>
  fc
    .tuple(mark, lines, ends, fc.nat(2))
    .map(([first, some, end, last]) => ({ text: first + some.join(end) + end.repeat(last), end }))

/** Adds to a file's end with its own line ends, does so once, and gives back every byte. */
const addedTo = (edit, { text, end }) => {
  const added = Either.getOrThrow(edit.add(fileOf(text)))
  expect(added.text.startsWith(text)).toBe(true)
  if (text.includes(end)) expect(new Set(added.text.match(/\r\n?|\n/g))).toEqual(new Set([end]))
  expect(edit.add(added)).toEqual(Either.right(added))
  expect(edit.remove(added)).toEqual(Either.right(fileOf(text)))
  return added.text
}

it("the managed block comes and goes from any Markdown", () => {
  const line = fc.constantFrom("", "  ", "# Rules", "```", "Not `<!-- orlop:end -->`", "<!-- orlop:start --> no", "é")
  holds(savedFrom(fc.array(line), fc.constantFrom("\n", "\r\n", "\r")), (saved) => {
    expect(addedTo(instructionsEdit("body"), saved)).toMatch(/-->\s+body\s+<!--/)
  })
})

describe("Codex's table", () => {
  const parts = ["# mine", 'model = "o3" # why', "", "[mcp_servers.docs]", "[mcp_servers.orlop2]", "[[a.b]]"]

  it("comes and goes from any TOML, for Orlop at any path", () =>
    holds(savedFrom(fc.subarray(parts)), fc.string(), (saved, folder) => {
      const script = `/${folder}/orlop.cjs`
      const { mcp_servers } = parseToml(addedTo(editOf("codex", "mcp", ["/node", script]), saved).replace("\uFEFF", ""))
      expect(mcp_servers.orlop).toMatchObject({ command: "/node", args: [script, "mcp"] })
    }))

  const moved = editOf("codex", "mcp", ["/node", "/orlop.cjs"])

  it("is still Orlop's after a formatter", () => {
    const file = fileOf('a = 1\n\n[mcp_servers.orlop] \ncommand="orlop"\nargs = [\n  "mcp",\n] \n')
    expect(Either.getOrThrow(moved.remove(file)).text).toBe("a = 1\n")
    expect(parseToml(Either.getOrThrow(moved.add(file)).text).mcp_servers.orlop.command).toBe("/node")
  })

  it("is left alone once it has a comment, and does not stop setup", () => {
    const file = fileOf('[mcp_servers.orlop]\ncommand = "orlop" # mine\nargs = ["mcp"]\n')
    expect([moved.add(file), moved.remove(file)]).toEqual([Either.right(file), Either.right(file)])
  })
})

it("JSON settings may nest 200 levels deep", () => {
  const nested = (levels) => fileOf(`{"a":"[[",/* [ */"b":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`)
  const { add } = editOf("claude", "hooks")
  expect(Either.isRight(add(nested(200)))).toBe(true)
  for (const levels of [201, 100_000])
    expect(add(nested(levels))).toEqual(Either.left("nests more than 200 levels deep"))
})

describe("a skill", () => {
  const skillWith = (text) => skillOf([{ path: "SKILL.md", text, executable: false }])
  const words = fc.array(fc.constantFrom("use", "when:", "#1", "---", '"é"', "'", "1.10", "null"), { minLength: 1 })

  it("gives back what a YAML writer put in its front matter", () =>
    holds(mark, eol, name, words, fc.constantFrom("1.10", "2"), (first, end, id, some, version) => {
      const description = some.join(" ")
      const text = `${first}---\n${yamlOf({ name: id, description, version })}---\nText\n---\nname: no\n`
      expect(Either.getOrThrow(skillWith(text.replaceAll("\n", end)))).toMatchObject({ id, description, version })
    }))

  it.each([
    ["\n---\nname: a\ndescription: Use when: ever\n---\n", '(line 4: a value that holds ": " needs quotes)'],
    [`---\nname: a\n${"b: c\n".repeat(5000)}---\n`, "has over 20,000 characters of front matter"],
    [`---\nname: ${"[".repeat(19_000)}\n---\n`, "is not valid YAML"],
  ])("is refused with the reason: %#", (text, why) =>
    expect(Either.getOrThrow(Either.flip(skillWith(text)))).toContain(why),
  )

  it("teaches the commands of its shell blocks, and no others", () => {
    const before = fc.constantFrom("", "  ", "$ ", "A=1 B=2 ", "ls | ", "cd a && ", "# ", "echo ")
    const block = fc.record({ language: fc.constantFrom("sh", "console", "json"), before, word: name })
    holds(fc.array(block), eol, (blocks, end) => {
      const text = blocks
        .flatMap((each) => ["Run orlop so:", `\`\`\`${each.language}`, `${each.before}orlop \\`, each.word, "```"])
        .join(end)
      const taught = blocks.filter((each) => each.language !== "json" && !/^(#|echo)/.test(each.before))
      expect(commandsIn({ files: [{ path: "a.md", text }] })).toEqual(taught.map(({ word }) => `orlop  ${word}`))
    })
  })
})

it("each kind of package manifest gives what it needs to run, and not what it only mentions", () => {
  const table = (names) => Object.fromEntries(names.map((each) => [each, "1"]))
  const writers = {
    "package.json": (needs, other) =>
      JSON.stringify({ dependencies: table(needs), devDependencies: table([other]) }, null, 1),
    "Cargo.toml": (needs, other) =>
      tomlOf({ package: {}, dependencies: table(needs), "dev-dependencies": table([other]) }),
    "pyproject.toml": (needs) => tomlOf({ project: { dependencies: needs.map((each) => `${each}[x] >=1; a == "b"`) } }),
    "requirements.txt": (needs, other) =>
      `# ${other}\n-r ${other}\n${needs.map((each) => `${each}==1 \\\n  --hash=a`).join("\n")}`,
    "go.mod": (needs, other) =>
      `exclude ${other} v1.0.0\nrequire (\n${needs.map((each) => `\t${each} v1.0.0\n`).join("")}\t${other} v1.0.0 // indirect\n)\nreplace (\n\t${other} v1.0.0 => ../a\n)`,
    Gemfile: (needs, other) =>
      `${needs.map((each) => `gem("${each}") # no group\n`).join("")}gem '${other}', group: :test`,
  }
  const names = fc.uniqueArray(
    name.map((each) => `${each}.io`),
    { minLength: 1 },
  )
  holds(fc.constantFrom(...Object.keys(writers)), names, eol, (file, [other, ...needs], end) => {
    const text = writers[file](needs, other).replaceAll("\n", end)
    expect(Either.getOrThrow(readManifest(file, text)).dependencies).toEqual(needs)
  })
})

it("CODEOWNERS gives a folder to the last rule for it or a folder above", () => {
  const folder = fc
    .array(fc.constantFrom("a", "ab", "my docs"), { minLength: 1, maxLength: 3 })
    .map((all) => all.join("/"))
  const rule = fc.record({ folder, owners: fc.subarray(["@ada", "@acme/web", "bo@example.com"]) })
  holds(fc.array(rule), folder, fc.constantFrom("\n", "\r\n", "\r", "\n \n"), (rules, asked, end) => {
    const text = rules
      .map((each) => `/${each.folder.replaceAll(" ", "\\ ")}/\t${each.owners.join(" ")} # @not`)
      .join(end)
    const last = rules.findLast((each) => `${asked}/`.startsWith(`${each.folder}/`))
    expect(ruleFor(rulesIn(text), asked)?.owners).toEqual(last?.owners)
  })
})

describe("a hook's event", () => {
  const harness = fc.constantFrom(...AGENT_NAMES)
  const event = { hook_event_name: "PostToolUse", session_id: "s", tool_name: "Bash" }

  it("is the same failure in each harness's spelling", () => {
    const spellings = [
      (stdout, exit_code) => ({ stdout, exit_code }),
      (output, exit_code) => JSON.stringify({ output, metadata: { exit_code } }),
      (aggregated_output, exitCode) => ({ aggregated_output, exitCode }),
    ]
    holds(
      fc.constantFrom("claude", "cursor", "opencode"),
      mark,
      fc.constantFrom(...spellings),
      fc.string(),
      fc.string(),
      (whose, first, spell, command, output) => {
        const json = JSON.stringify({ ...event, tool_input: { command }, tool_response: spell(output, 2) })
        expect(occasionsOf(receive(whose, first + json))[0]).toEqual({ kind: "failed", command, output })
      },
    )
  })

  it("with any JSON for its fields is nothing, or holds only text", () => {
    const any = fc.jsonValue({ maxDepth: 1 })
    const inside = (...keys) =>
      fc.oneof(any, fc.dictionary(fc.constantFrom(...keys), fc.oneof(any, name), { minKeys: 1 }))
    const payload = fc.record({
      hook_event_name: fc.constantFrom("PreToolUse", "PostToolUse", "PostToolUseFailure", "AfterTool"),
      tool_name: fc.constantFrom("Bash", "Edit", "Read"),
      tool_input: inside("command", "file_path", "edits"),
      tool_response: inside("stdout", "llmContent", "exit_code", "metadata"),
      error: any,
    })
    holds(harness, payload, (whose, fields) =>
      occasionsOf(receive(whose, JSON.stringify(fields)))
        .flatMap(Object.values)
        .flat()
        .every((value) => typeof value === "string"),
    )
  })
})
