import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { diagnoseCommand } from "../../src/loop/diagnosis.ts"
import { portsIn } from "../../src/loop/error-numbers.ts"
import { failureIn } from "../../src/loop/nudges/failure.ts"
import { failure, repository } from "./support.ts"

/** A symptom as it was recorded, the same error on another day, and another error that reads almost alike. */
const errors = [
  ["ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:%", 5432, 6379],
  ["connect ECONNREFUSED 127.0.0.1:3000", "Error: connect ECONNREFUSED ::1:%", 3000, 8080],
  [
    "listen EADDRINUSE: address already in use :::3000",
    "Error: listen EADDRINUSE: address already in use :::%",
    3000,
    9229,
  ],
  ["dial tcp db:5432: connect: connection refused", "error: dial tcp db:%: connect: connection refused", 5432, 4222],
  [
    "server at localhost, port 5432 failed: Connection refused",
    'psql: error: connection to server at "localhost" (::1), port % failed: Connection refused',
    5432,
    5433,
  ],
  ["ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:%", 5432, 54322],
  ["ECONNREFUSED 127.0.0.1:41873", "Error: connect ECONNREFUSED 127.0.0.1:%", 39012, 5432],
  [
    "Connect call failed ('127.0.0.1', 5432)",
    "ConnectionRefusedError: [Errno 111] Connect call failed ('127.0.0.1', %)",
    5432,
    6379,
  ],
  [
    "Can't reach database server at `localhost`:`5432`",
    "Error: P1001: Can't reach database server at `localhost`:`%`",
    5432,
    3306,
  ],
  ["Request failed with status code 401", "AxiosError: Request failed with status code %", 401, 503],
  [
    "The requested URL returned error: 403",
    "fatal: unable to access 'https://a.example/': The requested URL returned error: %",
    403,
    502,
  ],
  ["sqlplus import stopped with ORA-00942", "error: sqlplus import stopped with ORA-%", "00942", "01017"],
  ["worker container exited with code 137", "Error: worker container exited with code %", 137, 2],
]

it.effect.each(errors)("a fix for `%s` is told for that number and no other", ([symptom, output, same, other]) =>
  Effect.gen(function* () {
    const shop = yield* repository()
    yield* shop.run("record", "--type", "fix", "--summary", "The remedy", "--symptom", symptom)
    expect(yield* shop.told(failure("./run", output.replace("%", other)))).toBe("")
    expect(yield* shop.told(failure("./run", output.replace("%", same)))).toContain("The remedy")
  }).pipe(Effect.provide(layerTest())),
)

it.each(errors.slice(0, 5))("a lesson from `%s` fits that port only", (_, output, same, other) => {
  const { signature } = diagnoseCommand("./run", output.replace("%", same))
  expect(failureIn(output.replace("%", same), "./run").causes).toContain(signature)
  expect(failureIn(output.replace("%", other), "./run").causes).not.toContain(signature)
})

it("lines, times and ports that the system picked are not ports that an error is about", () => {
  expect(portsIn("src/db.ts:120: connection refused at 12:30:45 (pool.js:44:10) from 127.0.0.1:51234")).toEqual([])
  expect(portsIn("connect ECONNREFUSED http://db.internal:5432/ and [::1]:6379")).toEqual(["5432", "6379"])
})
