import { once } from "node:events"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { drain } from "../support/drain.mjs"
import { freshDatabase, hasPostgres } from "../support/postgres.ts"

it.skipIf(!hasPostgres)(
  "64 clients drain 5,000 tasks through two servers on one PostgreSQL, while one server is killed",
  { timeout: 2_400_000 },
  async () => {
    const env = { ORLOP_DATABASE_URL: await freshDatabase() }
    const operator = sandbox(env)
    const { key } = (await operator.run(["key", "create", "fleet", "--json"])).json()
    // Each has a home of its own, so the database is all that they share.
    const servers = [0, 1].map(() => sandbox(env).start(["serve", "--port", "0", "--json"]))
    for (const { child, printed } of servers) while (!printed.stdout.includes("}")) await once(child.stdout, "data")
    const urls = servers.map(({ printed }) => JSON.parse(printed.stdout).url)

    const kill = () => servers[0].child.kill("SIGKILL")
    const { faults, resent } = await drain({ urls, key, tasks: 5000, clients: 64, kill })

    expect(faults).toEqual([])
    expect(servers[0].child.signalCode).toBe("SIGKILL")
    expect(resent).toBeGreaterThanOrEqual(32)
    expect((await operator.run(["task", "list", "--status", "done", "--json"])).json().total).toBe(5000)
  },
)
