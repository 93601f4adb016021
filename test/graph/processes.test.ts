import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import Database from "better-sqlite3"
import { expect, it } from "vitest"
import { sandbox } from "../support/binary.ts"
import { argvOf } from "../support/cli.ts"
import { bug, claim } from "./support.ts"

const shell = () => {
  const box = sandbox()
  const start = (line, json?) => box.start(argvOf(`orlop --json ${line}`), { stdin: json && JSON.stringify(json) })
  const ok = async (line, json?) => {
    const result = await start(line, json).done
    expect(result.exitCode, `${line}: ${result.stderr}`).toBe(0)
    return result.json()
  }
  const file = join(box.env.ORLOP_HOME, "orlop.db")
  const bytes = () =>
    readdirSync(box.env.ORLOP_HOME)
      .filter((name) => name.startsWith("orlop.db"))
      .map((name) => readFileSync(join(box.env.ORLOP_HOME, name), "latin1").toLowerCase())
      .join()
  return { ...box, start, ok, file, bytes }
}

const bugs = (count) =>
  Array.from({ length: count }, (_, at) => bug(`b${at}`, `Report ${at} ${"of some length ".repeat(40)}`))

const killWhen = async ({ child, done }, isTime) => {
  while (child.exitCode === null && !isTime()) await setTimeout(1)
  child.kill("SIGKILL")
  await done
}

it("racing commits of one plan apply it once", async () => {
  const { ok } = shell()
  const { plan_id } = await ok("graph propose", bugs(3))
  const receipts = await Promise.all(Array.from({ length: 5 }, () => ok(`graph commit ${plan_id}`)))
  expect(receipts.filter(({ already_committed }) => !already_committed)).toHaveLength(1)
  expect(new Set(receipts.map(({ mutation_id }) => mutation_id)).size).toBe(1)
  expect(await ok("graph status")).toMatchObject({ counts: { claims: 3 }, subgraph_versions: { debugging: 1 } })
})

it("a kill during a commit leaves all of the plan or none, and a rerun finishes it", async () => {
  const { ok, start, file } = shell()
  const { plan_id } = await ok("graph propose", bugs(2000))
  // The log fills only once the commit has begun to write.
  await killWhen(
    start(`graph commit ${plan_id}`),
    () => statSync(`${file}-wal`, { throwIfNoEntry: false })?.size > 100_000,
  )
  expect([0, 2000]).toContain((await ok("graph status")).counts.claims)
  await ok(`graph commit ${plan_id}`)
  expect(await ok("graph status")).toMatchObject({ counts: { claims: 2000 }, subgraph_versions: { debugging: 1 } })
})

it("a kill during a bulk apply leaves whole plans, and a rerun finishes the job", async () => {
  const { ok, start, cwd } = shell()
  writeFileSync(join(cwd, "bugs.json"), JSON.stringify(bugs(1000)))
  const line = "graph bulk apply --file bugs.json --chunk-size 10"
  await killWhen(start(`${line} --manifest done.json`), () => existsSync(join(cwd, "done.json")))
  const { claims } = (await ok("graph status")).counts
  expect(claims > 0 && claims % 10 === 0, `${claims} claims`).toBe(true)
  const { chunks } = await ok(line)
  expect(chunks.filter(({ status }) => status === "already_applied")).toHaveLength(claims / 10)
  expect(await ok("graph status")).toMatchObject({ counts: { claims: 1000 }, subgraph_versions: { debugging: 100 } })
  expect((await ok("graph quality projection-drift")).status).toBe("ok")
})

it("forget leaves no byte of an entity or a claim in the files", async () => {
  const { ok, bytes, file } = shell()
  const wrong = claim("service:api", "USES", "datastore:pg", { description: "Holds the zqclaim records" })
  const { diff } = await ok("graph mutate", [wrong, ...bugs(20), claim("service:api", "OWNED_BY", "team:zqteam")])
  // Another reader keeps the log in place, as a server would.
  const reader = new Database(file)
  reader.prepare("select count(*) from projects").get()
  const { entity_key } = await ok(
    "record --type fix --summary 'Restart zqfix daily' --root-cause zqcause --failed-attempt zqattempt",
  )
  await ok(`graph retract ${entity_key} -m wrong`)
  await ok("graph mutate --approved-by ada", {
    ...claim("service:api", "OWNED_BY", "team:zqteam"),
    op: "supersede_claim",
    superseded_by: "team:web",
    reason: "team:zqteam is gone",
  })
  const waiting = await ok("graph propose", { ...wrong, confidence: 0.5 })
  await ok("graph inbox add --summary 'Check team:zqteam' --file -", wrong)
  const words = ["zqclaim", "zqteam", "zqfix", "zqcause", "zqattempt"]
  expect(words.filter((word) => bytes().includes(word))).toEqual(words)

  for (const key of [diff.claim_keys[0], "team:zqteam", entity_key]) await ok(`graph forget ${key} --force -m private`)
  // The index stores only the end of a term that shares its start with another.
  expect(words.filter((word) => bytes().includes(word.slice(1)))).toEqual([])
  reader.close()
  expect((await ok(`graph history --plan ${waiting.plan_id}`)).entries[0].action).toBe("abandoned")
  expect((await ok("search report")).items).toHaveLength(10)
})

it("no way of writing lets a secret reach the files", async () => {
  const { ok, start, bytes } = shell()
  const secret = `ghp_${"Zq7".repeat(12)}`
  const leaky = bug("leak", `Push fails with ${secret}`)
  expect(
    (await ok(`record --type preference --summary '${secret} opens CI' --source-ref https://ci:${secret}@ci.test`))
      .redacted,
  ).toBe(true)
  await Promise.all([
    ok("graph propose", {
      ...leaky,
      subject: { key: `bug_pattern:${secret}`, properties: { password: "Zq7Zq7-hunter" } },
    }),
    ok("graph bulk apply", [leaky]),
    ok(`graph inbox add --summary ${secret} --evidence ${secret} --file -`, leaky),
    ok("graph import - --yes", {
      format_version: "1",
      claims: [{ subject_key: "service:a", predicate: "USES", object_key: "datastore:b", fact: secret }],
    }),
    start("graph propose", { ...leaky, predicate: secret }).done,
  ])
  expect(bytes()).toContain("push fails with [redacted]")
  expect(bytes()).not.toContain("zq7zq7")
})

it("the memory backend keeps nothing, and leaves the file as it was", async () => {
  const { ok, run } = shell()
  await ok("record --type fix --summary 'Close the stream'")
  expect(await ok("backend use memory")).toEqual({ backend: "memory", source: "config file", durable: false })
  expect((await ok("search stream")).items).toEqual([])
  await ok("backend use sqlite")
  const [search, doctor, mistyped] = await Promise.all([
    ok("search stream"),
    ok("backend doctor"),
    run(["search", "stream"], { env: { ORLOP_BACKEND: "sqlight" } }),
  ])
  expect([search.items.length, doctor.ready, mistyped.exitCode]).toEqual([1, true, 78])
})
