import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { diagnose, isRefusal } from "../../../src/trace/rules/failure-signature.ts"

const signature = (text, command = "make check") => diagnose({ tool: "Bash", text, command }).signature

const pytest = (test, error, file = "tests/test_cart.py") => `Exit code 1
============================= test session starts ==============================
platform linux -- Python 3.12.3, pytest-8.4.1
${file}::test_error_page PASSED
=================================== FAILURES ===================================
_________________________________ ${test} _________________________________
    def ${test}():
>       check()
E       ${error}
${file}:14: AssertionError
FAILED ${file}::${test} - ${error}
========================= 1 failed, 3 passed in 0.41s ==========================`

/** Each output is made at two places, and must give the one signature. */
const outputs = [
  [(d, n) => pytest("test_total", `assert ${n} == 4`, `${d}/test_x.py`), "test_total: assert N == N"],
  [(d) => pytest(`test_${d.length}`, "KeyError: 'sku'"), "KeyError: 'sku'"],
  [
    (d, n) => `${d}/a.ts(${n},5): error TS2304: Cannot find name 'cart'.\nFound ${n} errors.`,
    "error TS2304: Cannot find name 'cart'",
  ],
  [
    (d, n) => `\x1b[96m${d}/a.ts\x1b[0m:${n}:5 - \x1b[91merror\x1b[0m TS2304: Cannot find name 'cart'.\r\n`,
    "error TS2304: Cannot find name 'cart'",
  ],
  [(d, n) => `${d}/m.c:${n}:3: error: 'x' undeclared\nmake: *** [Makefile:${n}: all] Error 1`, "error: 'x' undeclared"],
  [
    (d, n) =>
      `warning: unused import\nerror[E0308]: mismatched types\n --> ${d}/l.rs:${n}:1\nerror: could not compile \`a\``,
    "error[E0308]: mismatched types",
  ],
  [
    (d, n) =>
      `---- adds stdout ----\nthread 'adds' panicked at ${d}/l.rs:${n}:9:\nattempt to divide by zero\nerror: test failed`,
    "adds: thread 'adds' panicked at <path>: attempt to divide by zero",
  ],
  [(d, n) => `# shop\n${d}/main.go:${n}:2: undefined: total`, "make check: undefined: total"],
  [
    (d, n) => `--- FAIL: TestSum (0.0${n}s)\n    sum_test.go:${n}: got ${n}, want 4\nFAIL\nFAIL\t${d}\t0.${n}s`,
    "TestSum: got N, want N",
  ],
  [
    (d, n) => ` FAIL  ${d}/a.test.ts > cart > adds\nAssertionError: expected ${n} to be 4\n Tests  1 failed`,
    "cart > adds: AssertionError: expected N to be N",
  ],
  [
    (d, n) =>
      `FAIL ${d}/a.test.js\n  ● cart › adds\n\n    expect(received).toBe(expected)\n    > ${n} | throw new Error("x")`,
    "cart › adds: expect(received).toBe(expected)",
  ],
  [
    (d, n) =>
      `node:internal/modules/cjs/loader:${n}\n  throw err;\nError: Cannot find module '@shop/cart'\n    at ${d}/a.js:${n}:1`,
    "Error: Cannot find module '@shop/cart'",
  ],
  [
    (d, n) =>
      `Traceback (most recent call last):\n  File "${d}/a.py", line ${n}\nKeyError: 1\n\nDuring handling of the above exception, another exception occurred:\n\nValueError: no such cart ${n}`,
    "ValueError: no such cart N",
  ],
  [
    (d, n) => `${d}/a.js\n  ${n}:7  error  'x' is not defined  no-undef\n\n✖ ${n} problems`,
    "error 'x' is not defined no-undef",
  ],
  [
    (d) =>
      `npm error code E404\nnpm error 404 Not Found - GET https://example.com/lft\nnpm error 404  'lft@*' is not in this registry.\nnpm error A complete log of this run can be found in: ${d}/x.log`,
    "npm error N 'lft@*' is not in this registry",
  ],
  [
    (_, n) => `Error: listen EADDRINUSE: address already in use :::30${n}`,
    "Error: listen EADDRINUSE: address already in use :::N",
  ],
  [(_, n) => `fatal: bad object ${n}fe9a01c`, "fatal: bad object <id>"],
  [(d) => `cat: ${d}/notes: No such file or directory`, "cat: <path>: No such file or directory"],
]

describe("diagnose", () => {
  it.each(outputs.map(([output, expected]) => [expected, output]))("finds %s", (expected, output) => {
    expect(signature(output("/home/ada/shop/src", 12))).toBe(expected)
    expect(signature(output("packages/web", 907))).toBe(expected)
    expect(signature(output("C:\\Users\\bo\\new", 3))).toBe(expected)
  })

  it("keeps different failures apart", () => {
    const texts = [
      pytest("test_total", "assert 3 == 4"),
      pytest("test_tax", "assert 3 == 4"),
      pytest("test_total", "KeyError: 'sku'"),
      pytest("test_total", "KeyError: 'price'"),
      "not ok 1 - adds\n  ---\n  error: '1 == 2'",
      "not ok 1 - subtracts\n  ---\n  error: '1 == 2'",
      "✖ adds (1.2ms)\n  AssertionError [ERR_ASSERTION]: 1 == 2",
      "✖ subtracts (1.2ms)\n  AssertionError [ERR_ASSERTION]: 1 == 2",
      "tar: This does not look like a tar archive\ntar: Exiting with failure status due to previous errors",
      "tar: Skipping to next header\ntar: Exiting with failure status due to previous errors",
      "Error: Cannot find module 'lodash/fp'",
      "Error: Cannot find module 'react-dom/client'",
      "TypeError: response.json is not a function",
      "TypeError: console.log is not a function",
      "curl: (22) The requested URL returned error: 403",
      "curl: (22) The requested URL returned error: 404",
    ]
    expect(new Set(texts.map((text) => signature(text))).size).toBe(texts.length)
  })

  it.each([
    "Exit code 127\n/bin/bash: line 1: pytest: command not found",
    "zsh:1: command not found: pytest",
    "(eval):1: command not found: pytest",
    "sh: 1: pytest: not found",
    "Chunk ID: 3a3b13\nWall time: 0.1 seconds\nProcess exited with code 127\nOutput:\nbash: pytest: command not found",
    "Exit code 127\n\n[stderr]\nbash: pytest: command not found\n\n[error] tool reported failure",
  ])("reads the same through any shell and harness: %j", (text) => {
    expect(signature(text)).toBe("pytest: command not found")
  })

  it("gives the telling lines as written", () => {
    const text = "Checking…\nsrc/a.c:3:1: error: no x\nsrc/b.c:9:1: error: no y\n2 errors generated."
    expect(diagnose({ tool: "Bash", text }).lines).toEqual(["src/a.c:3:1: error: no x", "src/b.c:9:1: error: no y"])
  })

  it("ignores the input that an editing tool quotes", () => {
    const text = "<tool_use_error>String to replace not found in file.\nString: TypeError: x</tool_use_error>"
    expect(diagnose({ tool: "Edit", text }).signature).toBe("Edit: String to replace not found in file")
  })

  it.each([
    ["cd app && CI=1 git diff --quiet | head", "git diff"],
    ["/bin/zsh -lc 'rg --files'", "rg"],
    ["npm run lint", "npm run lint"],
    ["", "Bash"],
  ])("names a silent failure of %j after its command", (command, name) => {
    expect(signature("Exit code 1", command)).toBe(`${name} failed with no message`)
  })

  it.each(["a", "a/", "1.", " ", "_ ", "a:1", "Error", "\n", "E  assert\n"])(
    "finds the cause in megabytes of %j",
    (unit) => {
      const filler = `${unit.repeat(400)}\n`.repeat(8000)
      expect(diagnose({ tool: "Bash", text: `E   KeyError: 'sku'\n${filler}` }).signature).toBe("KeyError: 'sku'")
    },
  )

  it("gives one short line for any text", () => {
    fc.assert(
      fc.property(fc.array(fc.string({ size: "large" })), (lines) => {
        expect(signature(lines.join("\n"))).toMatch(/^.{1,200}$/)
      }),
      { seed: 1 },
    )
  })
})

describe("isRefusal", () => {
  it.each([
    "The user doesn't want to proceed with this tool use. The tool use was rejected.",
    "[Request interrupted by user for tool use]",
    "exec command rejected by user",
    "Wall time: 3.1 seconds\naborted by user",
    "<tool_use_error>Sibling tool call errored</tool_use_error>",
  ])("knows %j", (text) => expect(isRefusal(text)).toBe(true))

  it.each(["Exit code 1\nE   assert 'rejected by user' in log", "Aborted (core dumped)", "Permission denied", ""])(
    "takes %j for a failure",
    (text) => expect(isRefusal(text)).toBe(false),
  )
})
