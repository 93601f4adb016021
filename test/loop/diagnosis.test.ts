import { describe, expect, it } from "vitest"
import { diagnoseCommand } from "../../src/loop/diagnosis.ts"
import { failureIn } from "../../src/loop/nudges/failure.ts"

/** Each makes a tool's output from a file without its extension, a line, and the thing that is wrong. */
const outputs = {
  "pytest's summary": (f, n, x) => `FAILED ${f}.py::test_${n} - KeyError: '${x}'\n1 failed in 0.${n}s`,
  "pytest, of any class": (f, n, x) =>
    `${f}.py:${n}: in load\nE   django.core.exceptions.ImproperlyConfigured: no ${x}`,
  "Python, of any class": (f, n, x) => `  File "${f}.py", line ${n}\ndjango.core.exceptions.Unset: Set ${x} first`,
  "rustc's types": (f, n, x) =>
    `error[E0308]: mismatched types\n --> ${f}.rs:${n}:5\n  | ^ expected \`u32\`, found \`${x}\``,
  "go.sum": (f, n, x) =>
    `${f}.go:${n}:2: missing go.sum entry for module providing package a.io/${x} (imported by a.io/m${n}x); to add:\n\tgo get a.io/m${n}x`,
  "Node's require": (f, _, x) => `Error: Cannot find module './generated/${x}'\nRequire stack:\n- ${f}.js`,
  "Node's open": (f, _, x) => `Error: ENOENT: no such file or directory, open '${f}/${x}.json'`,
  "a refused connection": (_, __, x) => `Error: connect ECONNREFUSED 127.0.0.1:${x === "alpha" ? 5432 : 6379}`,
  "Jest's resolver": (f, _, x) =>
    ` FAIL  ${f}.test.js\n  ● Test suite failed to run\n\n    Cannot find module '${x}' from '${f}.js'`,
  "Jest's plain message": (f, _, x) => ` FAIL  ${f}.test.js\n  ● ${f} › works\n\n    ${x} must be set to connect`,
  "a Go test": (f, n, x) => `--- FAIL: Test${n} (0.00s)\n    ${f}_test.go:${n}: pq: relation "${x}" does not exist`,
  "a Rust panic": (f, n, x) =>
    `---- t${n} stdout ----\nthread 't${n}' panicked at ${f}.rs:${n}:9:\n${x} must be set: NotPresent`,
  webpack: (f, n, x) => `ERROR in ${f}.js ${n}:0-20\nModule not found: Error: Can't resolve '${x}' in '${f}'`,
  "npm's peers": (_, n, x) => `npm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! peer ${x}@"^${n}" from b`,
  RSpec: (f, n, x) =>
    `  1) ${f} works\n  Failure/Error: call${n}\n\n  NameError:\n    uninitialized constant ${x}\n  # ${f}_spec.rb:${n}`,
  Ruby: (f, n, x) => `${f}.rb:${n}:in 'm${n}': undefined method '${x}' for nil (NoMethodError)\n\tfrom a.rb:1:in 'b'`,
  javac: (f, n, x) => `${f}.java:${n}: error: cannot find symbol\n    ${x} a;\n    ^\n  symbol:   class ${x}\n1 error`,
  "a C header": (f, n, x) => `${f}.c:${n}:10: fatal error: ${x}.h: No such file or directory`,
  make: (_, n, x) => `Makefile:${n}: *** ${x} is not set.  Stop.`,
  bash: (f, n, x) => `${f}.sh: line ${n}: ${x}: unbound variable`,
  Terraform: (f, n, x) =>
    `│ Error: Unsupported argument\n│   on ${f}.tf line ${n}:\n│ An argument named "${x}" is not expected here.`,
  Elixir: (f, n, x) => `** (UndefinedFunctionError) function ${x}.run/1 is undefined\n  ${f}.ex:${n}`,
}

it.each(Object.entries(outputs))("a lesson from %s fits that error elsewhere, and no other", (_, output) => {
  const { signature, isGuess } = diagnoseCommand("make", output("/home/ada/shop/orders", 12, "alpha"))
  expect(isGuess).toBeUndefined()
  expect(failureIn(output("/srv/copy/billing", 873, "alpha"), "make").causes).toContain(signature)
  expect(failureIn(output("/home/ada/shop/orders", 12, "gamma"), "make").causes).not.toContain(signature)
})

it("a comparison is told apart by its test", () => {
  const signatureIn = (test) =>
    diagnoseCommand("go test", `--- FAIL: ${test} (0.00s)\n    a_test.go:3: the sum is wrong: got 3, want 4`).signature
  expect(signatureIn("TestSum")).not.toBe(signatureIn("TestTax"))
})

it("a query may give the command before the error", () => {
  const error = "error[E0432]: unresolved import `serde`"
  expect(failureIn(`cargo build --release ${error}`, undefined).causes).toContain(error)
})

describe("a signature that would mislead", () => {
  const causesOf = (...lines) => failureIn(lines.join("\n"), "make check").causes
  const LOGGED = ["error: Item 3 failed", "error: All fail"]

  it("is not a line that a passing test logged", () => {
    expect(causesOf(...LOGGED, " 9 pass", " 0 fail", "fatal: the hook has no config")).toEqual([
      "fatal: the hook has no config",
    ])
    expect(causesOf(...LOGGED, "error: expect(received).toBe(expected)", "(fail) cart > sums [3.1ms]")[0]).toBe(
      "cart > sums: error: expect(received).toBe(expected)",
    )
    expect(causesOf("Error: Item 3 failed", " FAIL  a.test.ts > sums", "TypeError: sum is not a function")).toEqual([
      "TypeError: sum is not a function",
    ])
  })

  it("is the same under any runner's prefix", () => {
    for (const prefix of ["[lint:go] ", "web:build: ", "@shop/web build: ", "packages/web test: "])
      expect(causesOf(`${prefix}sh: tsc: command not found`, `${prefix}ERROR task failed`)).toEqual([
        "tsc: command not found",
      ])
  })

  it.each([
    (source) => `× Formatter would have printed the following content:\n  1  1 │ ${source}`,
    (source) => `  3:1  error  Replace \`${source}\` with \`x\`  prettier/prettier`,
    (source) => `[warn] ${source}.ts\n[warn] Code style issues found in ${source}. Run Prettier with --write to fix.`,
  ])("holds none of the source that a formatter quotes: %#", (complaint) => {
    expect(causesOf(complaint("one"))).toHaveLength(1)
    expect(causesOf(complaint("one"))).toEqual(causesOf(complaint("other")))
  })

  it.each([
    [[...LOGGED, " 9 pass", " 1 fail", 'error: script "test" exited with code 1']],
    [["[lint:go] ERROR task failed"]],
    [["mise ERROR task failed", "mise ERROR Run with --verbose or MISE_VERBOSE=1 for more information"]],
    [["Hold on, we need the icon in the other repo too"]],
    [["husky - pre-commit script failed (code 1)"]],
    [["CONFLICT (content): Merge conflict in a.ts", "error: could not apply 1a2b3c4... Fix"]],
    [["AssertionError: expected 1 to be 2"]],
    [["E       assert 1 == 2"]],
  ])("names no cause, and so matches nothing: %j", (lines) => expect(causesOf(...lines)).toEqual([]))
})
