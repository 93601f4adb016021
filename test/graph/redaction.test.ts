import { expect, it } from "vitest"
import { redactJson } from "../../src/graph/operations/redaction.ts"
import { redactSecrets } from "../support/secrets.ts"

const ADDRESS = "postgres://app:correcthorse@db/shop"

it("redacts a copy, and leaves the caller's batch as it was", () => {
  const batch = { operations: [{ description: "Money is in cents" }, { evidence: [{ source_ref: ADDRESS }] }] }
  const before = structuredClone(batch)
  expect(redactJson(redactSecrets, batch)).toEqual({
    operations: [before.operations[0], { evidence: [{ source_ref: "postgres://app:[redacted]@db/shop" }] }],
  })
  expect(batch).toEqual(before)
})

it("lets no secret through in an object that writes itself as text", () => {
  const batch = { properties: { database: new URL(ADDRESS) } }
  expect(JSON.stringify(redactJson(redactSecrets, batch))).not.toContain("correcthorse")
})
