import { createHash } from "node:crypto"
import { expect, it, onTestFinished, vi } from "vitest"
import { sha256 } from "../../src/platform/mod.ts"

it("a text and its bytes have one hash, with or without a runtime's own", () => {
  const text = "naïve 😀 \ud800"
  const expected = createHash("sha256").update(text).digest("hex")
  expect([sha256(text), sha256(Buffer.from(text)), sha256(text, 12)]).toEqual([
    expected,
    expected,
    expected.slice(0, 12),
  ])
  const absent = vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined)
  onTestFinished(() => absent.mockRestore())
  expect(sha256(Buffer.from(text))).toBe(expected)
})
