import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { isCheck, isDeploy, outcomeOf } from "../../src/loop/commands.ts"
import { filesEditedBy } from "../../src/loop/edits.ts"
import { correctionsIn } from "../../src/loop/lessons/corrections.ts"
import { spoken, stagesOf, workOf } from "../../src/loop/lessons/remedies/stages.ts"
import { failureIn } from "../../src/loop/nudges/failure.ts"
import { holds } from "../support/property.ts"

const eol = fc.constantFrom("\n", "\r\n")
const name = fc.stringMatching(/^[a-z]{3,8}$/)

describe("a shell command", () => {
  const quoted = ["'a; npm test'", '"b && \\"c\\" | d"', "X='e f'", "$(pwd)/g", "h\\;", "i#j", "'(k)'", "<(l)"]
  const stage = fc.tuple(name, fc.array(fc.constantFrom("-q", "src/a.ts", ...quoted), { maxLength: 3 }))
  const stages = fc.array(
    stage.map(([program, words]) => [`x${program}`, ...words]),
    { minLength: 1, maxLength: 4 },
  )
  const between = fc.constantFrom(" && ", ";", "\n", " | tail -1; ", " 2>&1 && \\\n", " # don't\n")

  it("is read as the stages and words that it was made of, and says the same when it is told", () =>
    holds(stages, between, (made, separator) => {
      const line = made.map((words) => words.join(" ")).join(separator)
      expect(workOf(stagesOf(line))).toEqual(made)
      expect(stagesOf(spoken(stagesOf(line)))).toEqual(stagesOf(line))
    }))

  it("is a check or a deployment by what one of its stages runs, and never by what is quoted", () => {
    const part = fc.constantFrom(
      "npm test",
      "CI=1 npx vitest",
      "helm upgrade a",
      "ls",
      "echo '; helm install'",
      'echo "a\npytest"',
      "cat <<< 'tsc'",
    )
    holds(fc.array(part, { maxLength: 4 }), fc.constantFrom(" && ", "; ", "\n"), (parts, separator) => {
      const line = parts.join(separator)
      expect(isCheck(line)).toBe(parts.some((each) => /^(npm|CI)/.test(each)))
      expect(isDeploy(line)).toBe(parts.includes("helm upgrade a"))
    })
  })

  it("passes a check by its exit code only where nothing after the check can have given that", () => {
    const after = fc.array(fc.constantFrom(" && ls", " &&\nls", " \\\n--all", "; ls", "\nls", " | tail", " || true"), {
      maxLength: 3,
    })
    holds(after, (parts) => {
      const isOwn = parts.every((each) => /^ (&&|\\)/.test(each))
      expect(outcomeOf(`npm test${parts.join("")}`, 0, "1 failed")).toBe(isOwn ? "passed" : "failed")
    })
  })
})

it("a patch names the files that it changes", () => {
  const lines = fc.array(fc.oneof(fc.string({ minLength: 1 }), fc.constant("*** Add File: no")), { maxLength: 3 })
  const change = fc.record({ path: name.map((each) => `src/a ${each}.ts`), before: lines, after: lines })
  holds(fc.array(change, { maxLength: 3 }), eol, (changes, end) => {
    const body = changes.flatMap(({ path, before, after }) => [
      `*** Update File: ${path}`,
      "@@",
      " -same",
      ...before.map((line) => `-${line}`),
      ...after.map((line) => `+${line}`),
    ])
    expect(filesEditedBy({ input: ["*** Begin Patch", ...body, "*** End Patch"].join(end) })).toEqual(
      changes.map(({ path }) => path),
    )
  })
})

it("a patch that moves a file changes it under both names", () =>
  expect(filesEditedBy({ input: "*** Update File: a.ts\r\n*** Move to: db/a.ts\r\n@@\r\n+x" })).toEqual([
    "a.ts",
    "db/a.ts",
  ]))

it("a patch may add a file of millions of lines", () =>
  expect(filesEditedBy({ input: `*** Add File: a\n${"+x\n".repeat(5_000_000)}` })).toEqual(["a"]))

it("a failure's signature follows what is missing, and not where, in what colour or after what noise", () => {
  const noise = fc.array(fc.constantFrom("", "✓ adds", "warning: unused", "    at run (a.js:1:2)", "Exit code 1"))
  const printing = fc.tuple(name, noise, eol, fc.constantFrom("", "\x1b[31m"))
  const signatureOf = (missing, [folder, lines, end, colour]) =>
    failureIn(
      [...lines, `${colour}Error: Cannot find module '/srv/${folder}/${missing}.js'`, ...lines].join(end),
      "node a.js",
    ).causes[0]
  holds(name, printing, printing, (missing, one, other) => {
    expect(signatureOf(missing, one)).toBe(signatureOf(missing, other))
    expect(signatureOf(missing, one)).not.toBe(signatureOf(`${missing}x`, one))
  })
})

it("a choice between tools is one rule however it is put, and none once it is only for now", () => {
  const forms = ["use A, not B", "Use `A` instead of `B` here", "don’t use B, use A", "we always use A rather than B"]
  holds(
    fc.shuffledSubarray(["npm", "pnpm", "yarn", "bun"], { minLength: 2 }),
    fc.constantFrom(...forms),
    fc.constantFrom("", "No, ", "Thanks.\r\nPlease ", "OK — "),
    fc.constantFrom("", ".", "!", " for now", "?"),
    ([chosen, dropped], form, opening, ending) => {
      const text = opening + form.replace("A", chosen).replace("B", dropped) + ending
      const rules = correctionsIn([{ kind: "person", text }]).map(({ rule }) => rule)
      expect(rules).toEqual(/now|\?/.test(ending) ? [] : [`Use ${chosen}, not ${dropped}.`])
    },
  )
})
