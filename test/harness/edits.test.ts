import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { parse } from "jsonc-parser"
import { parse as parseToml } from "smol-toml"
import { describe, expect, it } from "vitest"
import { protocols } from "../../src/harness/agents/mod.ts"
import { instructionsEdit } from "../../src/harness/edits/instructions.ts"
import { editOf } from "./support.ts"

const fileOf = (text) => ({ text, memo: {} })
const add = (edit, file) => Either.getOrThrowWith(edit.add(file), (why) => new Error(why))
const remove = (edit, file) => Either.getOrThrowWith(edit.remove(file), (why) => new Error(why))

const read = (text = "") => {
  const errors = []
  const value = parse(text.replace(/^\uFEFF/, ""), errors, { allowTrailingComma: true, allowEmptyContent: true })
  expect(errors, text).toEqual([])
  return value ?? {}
}

const isSubsequence = (part, whole) => [...whole].reduce((at, c) => (c === part[at] ? at + 1 : at), 0) === part.length

/** Adds, checks that nothing was lost and that a second time changes nothing, and undoes. */
const roundTrip = (edit, text) => {
  const added = add(edit, fileOf(text))
  expect(added.text).not.toBe(text)
  expect(add(edit, added)).toEqual(added)
  expect(isSubsequence((text ?? "").replace(/\s/g, ""), added.text)).toBe(true)
  expect(remove(edit, added)).toEqual(fileOf(text))
  return added.text
}

const gap = fc.constantFrom("", "", " ", "\n  ", "\r\n\t", " // a, } note\n", "/* ], */", "\n\n", " // old\r")
const container = (open, close, members) =>
  fc.tuple(members, fc.infiniteStream(gap), fc.boolean()).map(([texts, gaps, trailing]) => {
    const next = () => gaps.next().value
    const comma = trailing && texts.length > 0 ? "," : ""
    return open + texts.map((text) => next() + text + next()).join(",") + comma + next() + close
  })
const objectOf = (fields) =>
  container(
    "{",
    "}",
    fc
      .shuffledSubarray(Object.keys(fields))
      .chain((keys) => fc.tuple(...keys.map((key) => fields[key].map((value) => `"${key}": ${value}`)))),
  )
const groups = container("[", "]", fc.array(fc.constant('{"hooks":[{"command":"./a // b"}]}'), { maxLength: 2 }))
const settings = fc
  .tuple(
    fc.constantFrom("", "\uFEFF", "// mine\n"),
    objectOf({
      model: fc.constant('"opus"'),
      big: fc.constant("1.50e400"),
      hooks: objectOf({ SessionStart: groups, sessionStart: groups, PreToolUse: groups, Notification: groups }),
      mcpServers: objectOf({ other: fc.constant("{}") }),
    }),
    gap,
  )
  .map((parts) => parts.join(""))

describe("JSON settings", () => {
  const claude = editOf("claude", "hooks")

  it("keep every value and comment, and come back byte for byte, however they are laid out", () => {
    fc.assert(
      fc.property(settings, fc.constantFrom("claude", "cursor"), (text, agent) => {
        const [before, after] = [read(text), read(roundTrip(editOf(agent, "hooks"), text))]
        expect([after.model, after.mcpServers]).toEqual([before.model, before.mcpServers])
        for (const { event } of protocols[agent].events) {
          expect(after.hooks[event].slice(0, -1)).toEqual(before.hooks?.[event] ?? [])
          expect(JSON.stringify(after.hooks[event].at(-1))).toContain(`orlop hook ${agent}`)
        }
        expect(read(roundTrip(editOf(agent, "mcp"), text)).mcpServers.orlop.args[0]).toBe("mcp")
      }),
      { seed: 6, numRuns: 150 },
    )
  })

  it.each([undefined, "", "\n", "\uFEFF", "// only this", "{}", "{ }\n", '{"hooks":{}}'])("may be %j", (text) => {
    for (const agent of ["claude", "cursor"]) expect(read(roundTrip(editOf(agent, "hooks"), text)).hooks).toBeDefined()
  })

  it.each([
    ["\t", "\n"],
    ["    ", "\r\n"],
  ])("are added to with their own indent %j and line end %j", (indent, eol) => {
    const format = (value) => `${JSON.stringify(value, null, indent)}\n`.replaceAll("\n", eol)
    const text = roundTrip(claude, format({ hooks: { PreToolUse: [{ hooks: [] }] }, model: "opus" }))
    expect(text).toBe(format(JSON.parse(text)))
  })

  it("keep what a person added since, even inside Orlop's own group", () => {
    const added = add(claude, fileOf(undefined))
    const edited = JSON.parse(added.text)
    edited.hooks.PreToolUse[0].hooks.unshift({ command: "say done" })
    edited.hooks.SessionStart.push({ hooks: [{ command: "date" }] })
    const { text } = remove(claude, { ...added, text: JSON.stringify({ ...edited, model: "opus" }) })
    expect(JSON.parse(text)).toEqual({
      hooks: {
        SessionStart: [{ hooks: [{ command: "date" }] }],
        PreToolUse: [{ matcher: expect.any(String), hooks: [{ command: "say done" }] }],
      },
      model: "opus",
    })
  })

  it("lose the hooks of a copy of Orlop that has moved, and keep one that a person wrapped", () => {
    const wrapped = '{"hooks":{"PreToolUse":[{"hooks":[{"command":"ORLOP_PROJECT=a orlop hook claude"}]}]}}'
    const old = add(editOf("claude", "hooks", ["/old/node", "/it's here/dist/orlop.cjs"]), fileOf(wrapped))
    const renewed = add(claude, old)
    expect(renewed.text).not.toContain("/old/node")
    expect(read(renewed.text).hooks.PreToolUse).toHaveLength(1)
    expect(remove(claude, renewed).text).toBe(wrapped)
  })

  it("are edited where the agent will look when a key is repeated", () => {
    expect(JSON.parse(roundTrip(claude, '{"hooks":{},"hooks":{"PreToolUse":[]}}')).hooks.PreToolUse).toHaveLength(1)
  })

  it.each([
    ['{\n"a": 1\n"b": 2}', "is not valid JSON (line 3: comma expected)"],
    ["[]", "needs a JSON object at its top, and has a JSON array"],
    ['{"hooks":{"PreToolUse":{}}}', "needs a JSON array at hooks.PreToolUse, and has a JSON object"],
  ])("are refused as %j", (text, why) => {
    expect(claude.add(fileOf(text))).toEqual(Either.left(why))
  })

  it("keep an MCP server that a person has tuned", () => {
    const file = fileOf('{"mcpServers":{"orlop":{"command":"orlop","args":["mcp"],"env":{}}}}')
    const edit = editOf("cursor", "mcp")
    expect([add(edit, file), remove(edit, file)]).toEqual([file, file])
  })
})

describe("Codex's config.toml", () => {
  const edit = editOf("codex", "mcp")

  it.each([undefined, "", '# mine\r\nmodel = "o3"', '[mcp_servers.docs]\ncommand = "docs"\n\n'])(
    "may be %j",
    (text) => {
      expect(parseToml(roundTrip(edit, text)).mcp_servers.orlop).toEqual({
        command: "orlop",
        args: ["mcp"],
        env_vars: expect.arrayContaining(["ORLOP_HOME", "ORLOP_PROJECT", "ORLOP_ACTOR"]),
      })
    },
  )

  it("keeps a table that came after Orlop's", () => {
    const added = add(edit, fileOf("a = 1\n"))
    expect(remove(edit, { ...added, text: `${added.text}\n[b]\nc = 2\n` }).text).toBe("a = 1\n\n[b]\nc = 2\n")
  })

  it("is refused if it is broken", () => {
    expect(edit.add(fileOf("a = 1\nb = "))).toEqual(Either.left("is not valid TOML (line 2)"))
  })
})

describe("an instruction file", () => {
  const edit = instructionsEdit("Costs $& more")

  it.each([undefined, "", "\n", "# Rules", "# Rules\r\n", "a\n\n\n", "See `<!-- orlop:start -->`\n"])(
    "may be %j",
    (text) => {
      expect(roundTrip(edit, text)).toContain("Costs $& more")
    },
  )

  it("changes only between the markers", () => {
    const around = (body) => `top\n<!-- orlop:start -->\n${body}\n<!-- orlop:end -->\nbottom`
    expect(add(edit, fileOf(around("old"))).text).toBe(around("Costs $& more"))
    expect(Either.isLeft(edit.add(fileOf("<!-- orlop:start -->\nmy own words\n")))).toBe(true)
  })
})
