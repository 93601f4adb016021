import * as Effect from "effect/Effect"
import { expect } from "vitest"
import { nodeCommands } from "../../src/hosts/node/operations.ts"
import { mistakeIn } from "../support/cli.ts"
import { claim, ok, scenario, text } from "./support.ts"

const link = claim("service:a", "DEPENDS_ON", "service:b")

scenario("every graph command answers in the envelope", function* () {
  const answers = new Map()
  const ask = (path, rest = "", input?) => Effect.tap(ok(`${path} ${rest}`, input), (json) => answers.set(path, json))
  const newItem = Effect.map(ask("graph inbox add", "--summary note --file -", link), ({ item }) => item.id)

  const { plan_id } = yield* ask("graph propose", "", link)
  yield* ask("graph commit", plan_id)
  for (const verb of ["mutate", "bulk apply"]) yield* ask(`graph ${verb}`, "", link)
  for (const verb of ["show", "claim", "apply"]) yield* ask(`graph inbox ${verb}`, yield* newItem)
  for (const verb of ["mark-applied", "mark-rejected", "close"])
    yield* ask(`graph inbox ${verb}`, `${yield* newItem} --plan ${plan_id} -m done`)
  yield* ask("graph read", "--view inspection_slice")
  yield* ask("graph neighborhood", "service:a")
  yield* ask("graph export", "memory.json")
  yield* ask("graph import", "memory.json --yes")
  yield* ask("graph repair", "--yes")
  yield* ask("graph accept", "--all")
  yield* ask("graph retract", "service:a -m gone")
  yield* ask("graph forget", "service:a --force -m gone")
  // A template is a batch to give back, and a nudge is a hook's answer.
  const bare = ["graph mutation-template", "graph nudge"]
  for (const path of Object.keys(nodeCommands).filter((each) => /^(graph|timeline) /.test(each)))
    if (!answers.has(path) && !bare.includes(path)) yield* ask(path)

  const { project_id } = answers.get("graph status")
  for (const [command, answer] of answers) {
    expect(answer).toMatchObject({ command, project_id, graph_contract_version: "v1.5", warnings: [], unsupported: [] })
    expect(answer.subgraph_versions.infra_topology, command).toBeGreaterThanOrEqual(command === "graph propose" ? 0 : 1)
    expect(yield* mistakeIn(answer.recommended_next_action)).toBeUndefined()
  }
  expect(new Set(Array.from(answers.values(), ({ request_id }) => request_id)).size).toBe(answers.size)
  expect(answers.get("graph propose").recommended_next_action).toBe(`orlop graph commit ${plan_id}`)
  expect(yield* text("graph status")).toContain(`next: ${answers.get("graph status").recommended_next_action}`)
})

scenario("a field that has no effect is named, and the batch still applies", function* () {
  const batch = { pot_id: "p", idempotency: "k", operations: [{ ...link, enviroment: "staging" }] }
  for (const command of ["mutate", "bulk apply"]) {
    expect((yield* ok(`graph ${command}`, batch)).unsupported).toEqual([
      "the field idempotency is ignored; did you mean idempotency_key?",
      "the field enviroment is ignored; did you mean environment?",
    ])
  }
  expect((yield* ok("graph status")).counts.claims).toBe(1)
})
