import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { services, steps } from "../src/catalogue.ts"
import { methodName } from "../src/contract/mod.ts"
import { topics } from "../src/hosts/cli/topics.ts"
import { nodeCommands } from "../src/hosts/node/operations.ts"

it("each line loads the operation of its path, and only a step is marked as one", async () => {
  for (const [path, { load }] of Object.entries({ ...nodeCommands, ...steps })) {
    const operation = await load()
    expect([operation.path, operation.isStep === true]).toEqual([path, path in steps])
  }
})

it("no path is in two services, and no two commands are one method", () => {
  const paths = Object.values(services).flatMap(({ derived }) => Object.keys(derived.operations))
  expect(new Set(paths).size).toBe(paths.length)
  const methods = Object.entries(services).flatMap(([name, { derived }]) =>
    Object.keys(derived.operations).map((path) => `${name}.${methodName(name, path)}`),
  )
  // `orlop use` is short for `orlop project use`.
  expect(methods.filter((method, at) => methods.indexOf(method) !== at)).toEqual(["Project.use"])
})

it("the root help names no word that starts no command", () => {
  const words = Object.keys(nodeCommands).map((path) => path.split(" ")[0])
  expect(words).toEqual(expect.arrayContaining(Object.values(topics).flatMap(Object.keys)))
})

it.effect("every method is an Effect that reaches its own operation", () =>
  Effect.gen(function* () {
    for (const [name, service] of Object.entries(services)) {
      for (const path of Object.keys(service.derived.operations)) {
        const reached = []
        const recording = service.derived.implement((called) => Effect.sync(() => reached.push(called)))
        yield* Effect.provideService(service[methodName(name, path)](), service, recording)
        expect(reached.map((each) => each.replace(/^project use$/, "use"))).toEqual([
          path.replace(/^project use$/, "use"),
        ])
      }
    }
  }),
)
