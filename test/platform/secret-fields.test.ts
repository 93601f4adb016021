import { expect, it } from "vitest"
import { redactJson } from "../../src/graph/operations/redaction.ts"
import { redactValue } from "../../src/platform/redaction/values.ts"
import { redactSecrets } from "../support/secrets.ts"

it.each([
  [{ password: 48151623 }, "48151623"],
  [{ command: ["mysql", "--password", "correcthorse"] }, "correcthorse"],
  [{ password: "correcthorse\nbatterystaple" }, "batterystaple"],
  [{ password: "\r\ncorrecthorse\r\n" }, "correcthorse"],
  [{ command: ["redis-cli", "-h", "db", "-a", "correct horse"] }, "horse"],
  [{ env: [{ name: "DB_PASSWORD", value: "correcthorse" }] }, "correcthorse"],
  [{ Value: "correcthorse", Name: "/shop/db/password" }, "correcthorse"],
  [{ user: { "client-key-data": "TFMwdExTMUNSVWRKVGlC1" } }, "TFMwdExT"],
  [{ key: "base64:TFMwdExTMUNSVWRKVGlC1TFMwdExTMUNSVWRKVGlC1" }, "TFMwdExT"],
  [{ "postgres://app:correcthorse@db": true }, "correcthorse"],
])("a secret is found under its name: %j", (input, secret) => {
  expect(JSON.stringify(redactValue(input, redactSecrets))).not.toContain(secret)
})

it("memory keeps no secret that a name beside it tells of", () => {
  const batch = { properties: { env: [{ name: "DB_PASSWORD", value: "correcthorse" }] } }
  expect(redactJson(redactSecrets, batch)).toEqual({
    properties: { env: [{ name: "DB_PASSWORD", value: "[redacted]" }] },
  })
})

it("ordinary arguments stay as they are", () => {
  const input = {
    max_tokens: 4096,
    limit: 20,
    cost_per_token: 0.0000025,
    entity_key: "code:auth-token:src/v2/session.ts",
    env: [{ name: "PORT", value: "8080abc1" }],
    script: 'export TOKEN="$SAVED"',
    command: ["git", "--author", "someone"],
    content: 'say "hi"\nsecond line',
  }
  expect(redactValue(input, redactSecrets)).toBe(input)
})

it("a text that is JSON stays JSON", () => {
  const { cell } = redactValue({ cell: JSON.stringify({ password: 48151623, next: "kept" }) }, redactSecrets)
  expect(JSON.parse(cell)).toEqual({ password: "[redacted]", next: "kept" })
})
