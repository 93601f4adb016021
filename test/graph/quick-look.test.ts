import { expect } from "vitest"
import { claim, ok, scenario, write } from "./support.ts"

const unsure = (name, more = {}) => claim(`service:${name}`, "DEPENDS_ON", "service:base", { confidence: 0.1, ...more })

scenario("a quick look examines the latest changes, and says how many it left out", function* () {
  yield* write(unsure("old"))
  yield* write(unsure("new"))
  expect(yield* ok("graph quality summary --latest 1000")).toMatchObject({ total: 2, unexamined: 0 })
  expect(yield* ok("graph quality summary --latest 2")).toMatchObject({
    unexamined: 3,
    findings: [{ kind: "low-confidence", entity_keys: ["service:base", "service:new"] }],
  })
})

scenario("an entity whose claims are older than a quick look is no orphan", function* () {
  yield* write(unsure("old"))
  yield* write(
    ...["old", "lone"].map((name) => ({ op: "upsert_entity", subject: { key: `service:${name}`, summary: name } })),
  )
  expect((yield* ok("graph quality summary --latest 2")).findings).toMatchObject([
    { kind: "orphan-entities", entity_keys: ["service:lone"] },
  ])
})

scenario("status says how far back memory reaches", function* () {
  expect((yield* ok("graph status")).first_valid_at).toBeNull()
  yield* write(unsure("new"), claim("service:a", "OWNED_BY", "team:b", { valid_from: "2020-02-03T00:00:00Z" }))
  expect((yield* ok("graph status")).first_valid_at).toBe("2020-02-03T00:00:00.000Z")
})
