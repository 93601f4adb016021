import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { ok } from "../graph/support.ts"
import { sandbox } from "../support/binary.ts"
import { newKey, scenario, testServer } from "../support/server.ts"

scenario(
  "a server reads dates in its caller's zone, which travels only with a request that holds a time",
  function* () {
    const zones = []
    const wrap = (handler) => (request) => {
      zones.push(JSON.parse(decodeURIComponent(request.headers.get("orlop-caller"))).time_zone)
      return handler(request)
    }
    const { url, there } = yield* testServer({}, { wrap })
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/)
    const env = { ORLOP_URL: url, ORLOP_API_KEY: yield* there(newKey("ada")) }
    const from = (TZ: string, line: string, files = {}) =>
      Effect.promise(async () => {
        const { cwd, run } = sandbox({ ...env, TZ })
        for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text)
        return (await run([...line.split(" "), "--json"])).json()
      })

    yield* from("Asia/Tokyo", "task add Now")
    expect(new Set(zones)).toEqual(new Set([undefined]))
    expect((yield* from("America/New_York", "task add A --defer 2099-07-01")).defer_until).toBe(
      "2099-07-01T04:00:00.000Z",
    )
    expect((yield* from("JST-9", "task add B --defer 2099-07-01")).defer_until).toBe("2099-06-30T15:00:00.000Z")
    const plan = "plan: p\ntasks:\n  - { key: c, title: C, defer: 2099-01-01 }\n"
    const { ids } = yield* from("America/New_York", "task apply plan.yaml", { "plan.yaml": plan })
    expect((yield* there(ok(`task show ${ids.c}`))).defer_until).toBe("2099-01-01T05:00:00.000Z")

    yield* there(ok("record --type preference --summary Zebras"))
    const { item } = yield* there(ok("graph inbox add --summary Later"))
    // This clock time has passed in Tokyo, and is still to come in New York.
    const clock = item.created_at.slice(0, 16)
    for (const [zone, since, asOf] of [
      ["Asia/Tokyo", 1, 0],
      ["America/New_York", 0, 1],
    ]) {
      expect((yield* from(zone, `graph inbox list --since ${clock}`)).items).toHaveLength(since)
      expect((yield* from(zone, `search zebras --as-of ${clock}`)).items).toHaveLength(asOf)
    }
  },
)
