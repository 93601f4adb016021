import { expect, it } from "vitest"
import { redactSecrets } from "../../src/model/secrets.ts"
import { redactedArguments } from "../../src/trace/convert/arguments.ts"

it.each([
  [{ password: 48151623 }, "48151623"],
  [{ command: ["mysql", "--password", "correcthorse"] }, "correcthorse"],
  [{ password: "correcthorse\nbatterystaple" }, "batterystaple"],
  [{ password: "\r\ncorrecthorse\r\n" }, "correcthorse"],
  [{ "postgres://app:correcthorse@db": true }, "correcthorse"],
])("a secret is found under its name: %j", (input, secret) => {
  expect(JSON.stringify(redactedArguments(input, redactSecrets))).not.toContain(secret)
})

it("ordinary arguments stay as they are", () => {
  const input = {
    max_tokens: 4096,
    limit: 20,
    script: 'export TOKEN="$SAVED"',
    command: ["git", "--author", "someone"],
    content: 'say "hi"\nsecond line',
  }
  expect(redactedArguments(input, redactSecrets)).toEqual(input)
})
