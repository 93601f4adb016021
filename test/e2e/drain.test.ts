import { once } from "node:events"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { freshDatabase, hasPostgres } from "../support/postgres.ts"
import { post } from "../support/server.ts"

const TASKS = 5000
const CLIENTS = 64

it.skipIf(!hasPostgres)(
  "64 clients drain 5,000 tasks through two servers on one PostgreSQL, while one server is killed",
  { timeout: 1_200_000 },
  async () => {
    const env = { ORLOP_DATABASE_URL: await freshDatabase() }
    const operator = sandbox(env)
    const orlop = async (argv, stdin?) => {
      const { exitCode, stderr, json } = await operator.run([...argv, "--json"], { stdin })
      expect(exitCode, stderr).toBe(0)
      return json()
    }
    // Every tenth task waits for the one before, so finishing also has to free work for the other server.
    const tasks = Array.from({ length: TASKS }, (_, n) => ({
      key: `k${n}`,
      title: `Task ${n}`,
      after: n % 10 === 9 ? [`k${n - 1}`] : [],
    }))
    await orlop(["task", "apply", "-"], JSON.stringify({ plan: "drain", tasks }))
    const { key } = await orlop(["key", "create", "fleet", "--any-actor"])

    const startServer = async () => {
      const { child, printed } = sandbox(env).start(["serve", "--port", "0", "--json"])
      while (!printed.stdout.endsWith("}\n")) await once(child.stdout, "data")
      return { child, url: JSON.parse(printed.stdout).url, answered: 0 }
    }
    const servers = await Promise.all([startServer(), startServer()])

    const [claims, finishes] = [[], []]
    let cutOff = 0

    const work = async (n) => {
      const actor = `agent${n}`
      let at = n % 2
      /** Asks again under the same request id, of the other server, until one answers. */
      const call = async (verb, input) => {
        const request = { key, body: { ...input, as: actor }, headers: { "idempotency-key": crypto.randomUUID() } }
        for (let tries = 0; tries < 20; tries++, at = 1 - at) {
          const answer = await post(fetch, `${servers[at].url}/v1/task/${verb}`, request).catch(() => void cutOff++)
          if (answer === undefined || answer.status === 503) continue
          servers[at].answered++
          return answer
        }
        throw new Error(`no server answered ${verb}`)
      }
      // Whoever finishes the last blocker comes round again, so nothing is left when all have stopped.
      for (;;) {
        const claim = await call("claim", { next: true })
        if (claim.json.error === "nothing_ready") return
        expect(claim, JSON.stringify(claim.json)).toMatchObject({ status: 200, json: { claim: { actor } } })
        claims.push(`${claim.json.id} ${actor}`)
        const done = await call("done", { id: claim.json.id })
        expect(done, JSON.stringify(done.json)).toMatchObject({ status: 200, json: { status: "done" } })
        if (finishes.push(claim.json.id) === TASKS * 0.4) servers[0].child.kill("SIGKILL")
      }
    }
    await Promise.all(Array.from({ length: CLIENTS }, (_, n) => work(n)))

    expect(servers[0].child.signalCode).toBe("SIGKILL")
    expect(servers[0].answered).toBeGreaterThan(0)
    expect(cutOff).toBeGreaterThanOrEqual(CLIENTS / 2)
    expect(claims).toHaveLength(TASKS)
    expect(new Set(finishes).size).toBe(TASKS)

    const { events } = await orlop(["task", "log", "--since", "0"])
    const recorded = (status) =>
      events
        .filter(({ type, data }) => type !== "created" && data.set?.status === status)
        .map(({ task, actor }) => `${task} ${actor}`)
        .sort()
    expect(recorded("in_progress")).toEqual(claims.sort())
    expect(recorded("done")).toEqual(claims)
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1))
    expect((await orlop(["task", "list", "--status", "done"])).total).toBe(TASKS)
  },
)
