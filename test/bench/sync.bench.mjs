// `orlop sync` at 10,000 tasks and 10,000 claims, through a bare repository on disk.
import { readdirSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { bareNode, machine, median, orlop, report, run, runWithMemory } from "./harness.mjs"

const COUNT = 10_000
const ROUNDS = 15

const git = (...args) => ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args]
const host = machine()
const remote = join(host.folder, "remote.git")
run(host, git("init", "--bare", "-b", "main", remote))
// Every push then stays one pack, whose size is what was sent.
for (const setting of ["receive.unpackLimit=1", "receive.autogc=false"])
  run(host, git("-C", remote, "config", ...setting.split("=")))

const clone = () => {
  const place = machine()
  run(place, git("clone", remote, "shop"))
  return { ...place, cwd: join(place.cwd, "shop") }
}
const json = (place, ...args) => JSON.parse(run(place, orlop(...args, "--json")).stdout)
const packed = () => {
  const folder = join(remote, "objects/pack")
  const packs = readdirSync(folder).filter((name) => name.endsWith(".pack"))
  return packs.reduce((bytes, name) => bytes + statSync(join(folder, name)).size, 0)
}

const ada = clone()
const tasks = Array.from({ length: COUNT }, (_, at) => ({
  id: `shop-${at + 1}`,
  title: `Task ${at + 1}: make the checkout handle case ${at + 1}`,
  description: "Say what is wrong, how to see it, and what should happen instead. ".repeat(3).trim(),
  dependencies: at % 3 === 2 ? [{ depends_on_id: `shop-${at}`, type: "blocks" }] : [],
}))
run(ada, orlop("task", "import", "-"), tasks.map((each) => JSON.stringify(each)).join("\n"))
const claims = Array.from({ length: COUNT }, (_, at) => ({
  op: "assert_claim",
  subject: `bug_pattern:case-${at}`,
  predicate: "REPRODUCES",
  object: `service:part-${at % 50}`,
  description: `The checkout fails in case ${at}, when the basket holds ${at % 97} items and a coupon has expired`,
}))
writeFileSync(join(ada.folder, "claims.ndjson"), claims.map((each) => JSON.stringify(each)).join("\n"))
run(ada, orlop("graph", "bulk", "apply", "--file", join(ada.folder, "claims.ndjson")))

const first = run(ada, orlop("sync", "init", "--yes"))
const whole = packed()
report("the first sync init", first.ms / 1000, { unit: "s", note: `${(whole / 1e6).toFixed(1)} MB sent` })

const bo = clone()
const joined = runWithMemory(bo, orlop("sync", "init", "--yes"))
report("joining", joined.ms / 1000, { unit: "s", atMost: 10, note: `${joined.megabytes.toFixed(0)} MB of memory` })
const held = [json(bo, "task", "list").tasks.length, json(bo, "graph", "status").counts.claims]
if (held.some((count) => count !== COUNT)) throw new Error(`the clone that joined holds ${held}`)
run(ada, orlop("sync"))

/** A fetch that finds nothing, and a push of one small commit, to the same remote. */
const plain = clone()
const bareGit = (round) => {
  writeFileSync(join(plain.cwd, "file"), `${round}`)
  run(plain, git("add", "file"))
  run(plain, git("commit", "-m", "change"))
  return run(plain, git("fetch")).ms + run(plain, git("push", "origin", "HEAD:main")).ms
}

const changes = {
  "a note": (round) => orlop("task", "note", `shop-${round + 1}`, `Seen in round ${round}`),
  "a dependency": (round) => orlop("task", "dep", `shop-${3 * round + 1000}`, "shop-1"),
  "a memory": (round) => orlop("record", "--type", "workflow", "--summary", `Deploy step ${round} needs a ticket`),
}
for (const [name, change] of Object.entries(changes)) {
  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    const [floor, node] = [bareGit(`${name} ${round}`), run(ada, bareNode).ms]
    run(ada, change(round))
    const before = packed()
    const sending = run(ada, orlop("sync")).ms
    return { floor, node, sending, bytes: packed() - before, receiving: run(bo, orlop("sync")).ms }
  })
  const usual = (field) => median(rounds.map((round) => round[field]))
  for (const side of ["sending", "receiving"])
    report(`${side} ${name}, less git's own time / node -e 0`, (usual(side) - usual("floor")) / usual("node"), {
      atMost: 6,
      note: `(${usual(side).toFixed(0)} ms - ${usual("floor").toFixed(0)} ms) / ${usual("node").toFixed(0)} ms`,
    })
  report("  bytes that the remote stored", usual("bytes"), { unit: "B", atMost: whole / 100 })
}
