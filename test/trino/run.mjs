// Publishes from two machines, and checks on a real Trino that the totals are the sum of theirs.
// TRINO_HOME is the unpacked server. Java and Python must be on PATH.
import assert from "node:assert/strict"
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

const root = join(import.meta.dirname, "../..")
const { TRINO_HOME, PATH } = process.env
assert(TRINO_HOME, "set TRINO_HOME to an unpacked Trino server, such as conda-forge's trino-server")
const data = process.env.ORLOP_TEST_DATA ?? join(root, "../shared/data")
const scratch = mkdtempSync(join(tmpdir(), "orlop-trino-"))
const shared = join(scratch, "shared")

const freePort = async () => {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address()
  await once(probe.close(), "close")
  return port
}
const port = await freePort()
const url = `http://127.0.0.1:${port}`

const startTrino = () => {
  const files = {
    // A time zone far from UTC shows up any shift in the timestamps.
    "jvm.config": "-Xmx2G\n-XX:TieredStopAtLevel=1\n-Duser.timezone=Asia/Kolkata",
    "node.properties": `node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\nplugin.dir=${scratch}/plugin`,
    "config.properties": `coordinator=true\nhttp-server.http.port=${port}\ndiscovery.uri=${url}`,
    "catalog/hive.properties": `connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir=file://${scratch}/metastore`,
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, "etc", name)), { recursive: true })
    writeFileSync(join(scratch, "etc", name), `${text}\n`)
  }
  mkdirSync(join(scratch, "plugin"))
  symlinkSync(join(TRINO_HOME, "plugin/hive"), join(scratch, "plugin/hive"))
  const folders = ["--etc-dir", join(scratch, "etc"), "--data-dir", join(scratch, "data")]
  return spawn("python3", [join(TRINO_HOME, "bin/launcher.py"), "run", ...folders], {
    env: { PATH, HOME: scratch },
    stdio: ["ignore", "ignore", "pipe"],
  })
}

const machine = (name, transcripts) => {
  const home = join(scratch, name)
  const env = { PATH, USER: name, HOME: home, ORLOP_HOME: join(home, "orlop"), ORLOP_TRINO_URL: url }
  Object.assign(env, { CLAUDE_CONFIG_DIR: join(home, "claude"), CODEX_HOME: join(home, "codex") })
  for (const [agent, folder] of transcripts.filter(([, each]) => existsSync(each)))
    cpSync(folder, join(home, agent), { recursive: true })
  return (...argv) => {
    const options = { cwd: home, env, stdio: "pipe", encoding: "utf8", maxBuffer: 2 ** 28 }
    return JSON.parse(
      execFileSync(process.execPath, [join(root, "dist/orlop.cjs"), "--json", "trace", ...argv], options),
    )
  }
}

const TOTALS = [
  "count(*) as sessions, sum(step_count) as steps, sum(total_cost_usd) as cost from sessions",
  "count(*) as steps, sum(prompt_tokens) as input, sum(completion_tokens) as output, sum(cached_tokens) as cached from steps",
  "count(*) as records from messages",
  "count(*) as calls from tool_calls join steps using (session_id, step_id)",
  "count(*) as results, count_if(is_error) as failed from tool_results",
  "count(*) as events from session_events",
].map((rest) => `select ${rest}`)

const trino = startTrino()
let log = ""
trino.stderr.on("data", (text) => {
  log += text
})
try {
  const examples = join(root, "examples/transcripts")
  const one = machine("one", [
    ["claude", join(examples, "claude")],
    ["codex", join(data, "transcripts/codex")],
  ])
  const two = machine("two", [
    ["codex", join(examples, "codex")],
    ["claude", join(data, "transcripts/claude")],
  ])
  const onTrino = (sql) => one("query", "--engine", "trino", sql)
  const checkTotals = (...machines) => {
    for (const sql of TOTALS) {
      const [[together], apart] = [onTrino(sql), machines.map((each) => each("query", sql)[0])]
      for (const [name, value] of Object.entries(together)) {
        const sum = apart.reduce((total, row) => total + row[name], 0)
        assert(Math.abs(value - sum) < 1e-6, `${name} is ${value} on Trino and ${sum} on the machines`)
      }
      console.log(" ", JSON.stringify(together))
    }
  }
  for (const each of [one, two]) each("materialize")
  one("publish", shared)

  for (let waited = 0; !log.includes("SERVER STARTED"); waited++) {
    assert(trino.exitCode === null && waited < 600, `Trino did not start:\n${log.slice(-3000)}`)
    await sleep(1000)
  }
  one("ddl", shared, "--create")
  const times = "select session_id, started_at, ended_at from sessions order by 1"
  assert.deepEqual(onTrino(times), one("query", times))

  console.log("a second machine joins")
  assert(two("publish", shared).sessions > 0)
  checkTotals(one, two)

  console.log("a session is forgotten")
  const [{ session_id }] = one("query", "select session_id from sessions order by step_count desc limit 1")
  one("forget", session_id, "--force", "-m", "test")
  assert.equal(one("publish", shared).withdrawn, 1)
  assert.deepEqual(onTrino(`select count(*) as n from steps where session_id = '${session_id}'`), [{ n: 0 }])
  checkTotals(one, two)

  for (const [sql, status] of [
    ["select from", 64],
    ["select * from nowhere", 65],
    ["drop table steps", 2],
  ])
    assert.throws(() => onTrino(sql), { status })
  console.log("ok")
} finally {
  if (trino.exitCode === null && trino.kill()) await once(trino, "exit")
  rmSync(scratch, { recursive: true, force: true })
}
