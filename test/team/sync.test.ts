import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { claim } from "../graph/support.ts"
import { root } from "../support/data.ts"
import { git } from "../support/git.ts"
import { put } from "../trace/fixtures.ts"
import { objectsIn, REF, script, shared, syncs, together } from "./clones.ts"

const NOTHING = { tasks: 0, memory: 0, erasures: 0 }
const uses = (object, description) => claim("service:api", "DEPENDS_ON", `service:${object}`, { description })
const kinds = ({ findings }) => findings.map(({ kind }) => kind)

const alike = (...clones) =>
  Effect.map(Effect.forEach(clones, shared), ([first, ...others]) => {
    for (const other of others) expect(other).toEqual(first)
    return first
  })

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => [file, readFileSync(file, "latin1")])

describe("starting", () => {
  together("nothing is pushed until a person agrees, and then another clone joins", function* ({ clone, remote }) {
    const [ada, bo] = [yield* clone("ada"), yield* clone("bo")]
    yield* ada.add("Round totals")
    yield* ada.write(uses("db", "The API keeps orders in the database"))
    expect((yield* ada.attempt("sync")).json.error).toBe("not_shared")
    const asked = yield* ada.attempt("sync init")
    expect(asked.json).toMatchObject({ error: "confirmation_required", hint: "orlop sync init --yes" })
    for (const words of [remote.path, REF, "1 task here", "1 claim here", "All who can read that remote can read it"])
      expect(asked.json.message).toContain(words)
    yield* Effect.forEach(["prime", "task claim shop-1", "task release shop-1", "status"], (line) => ada.ok(line))
    const agent = yield* clone("agent", { env: { CLAUDE_CODE_SESSION_ID: "0123456789" } })
    expect((yield* agent.attempt("sync init --yes")).exitCode).toBe(4)
    expect(remote.refs()).toEqual([])

    expect((yield* ada.ok("sync init --yes")).sent).toEqual({ tasks: 1, memory: 3, erasures: 0 })
    expect((yield* bo.ok("sync init --yes")).received).toEqual({ tasks: 1, memory: 3, erasures: 0 })
    expect(remote.refs()).toEqual([REF])
    expect((yield* alike(ada, bo)).tasks.map(({ id }) => id)).toEqual(["shop-1"])
    expect((yield* bo.ok("search 'orders database'")).items).toHaveLength(1)
    const head = remote.head()
    expect(yield* syncs(ada, bo)).toMatchObject(Array(2).fill({ sent: NOTHING, received: NOTHING }))
    expect(remote.head()).toBe(head)

    yield* ada.ok("sync init --undo")
    yield* ada.ok("task claim shop-1")
    expect([(yield* ada.ok("status")).sync, remote.head()]).toEqual([null, head])
  })

  together(
    "the user's repository is only read, whatever its hooks, settings, format and depth",
    function* ({ clone, joined, remote }) {
      const first = `${remote.path}.first`
      git(remote.path, "init", "--object-format=sha256", first)
      for (const name of ["one", "two"]) git(first, "commit", "--allow-empty", "-m", name)
      git(first, "push", remote.path, "HEAD:refs/heads/main")
      const ada = yield* clone("ada", { cloning: ["--depth=1"] })
      const hooks = join(ada.machine.userHome, "hooks")
      for (const folder of [hooks, join(ada.cwd, ".git/hooks")])
        for (const name of ["pre-push", "reference-transaction"])
          script(join(folder, name), `case "$PWD" in *remote.git) exit 0;; esac; exit 1`)
      put(
        join(ada.machine.userHome, ".gitconfig"),
        `[core]\nautocrlf = true\nhooksPath = ${hooks}\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\nfollowTags = true\n[gpg]\nprogram = false\n[fetch]\nprune = true\npruneTags = true\n`,
      )
      // Only the repository's own settings lead to the remote.
      git(ada.cwd, "remote", "set-url", "origin", "short:remote.git")
      git(ada.cwd, "config", `url.${remote.path.replace("remote.git", "")}.insteadOf`, "short:")
      git(ada.cwd, "config", "--add", "remote.origin.fetch", "+refs/*:refs/remotes/all/*")
      git(ada.cwd, "config", "remote.origin.mirror", "true")
      writeFileSync(join(ada.cwd, "staged"), "work")
      git(ada.cwd, "add", "staged")
      const before = filesUnder(ada.cwd)

      yield* ada.add("Ünïcode 😀")
      yield* ada.ok("sync init --yes")
      const bo = yield* joined("bo")
      yield* bo.ok("task note shop-1 Seen")
      yield* syncs(bo, ada)
      expect((yield* alike(ada, bo)).tasks[0].events).toHaveLength(2)
      expect(filesUnder(ada.cwd)).toEqual(before)
      expect(remote.refs()).toEqual(["refs/heads/main", REF])
    },
    { initFlags: ["--object-format=sha256"] },
  )

  together("a setting names a branch, and one that is not Orlop's is left alone", function* ({ clone, remote }) {
    const ada = yield* clone("ada")
    git(ada.cwd, "commit", "--allow-empty", "-m", "start")
    git(ada.cwd, "push", "origin", "HEAD:main")
    const main = git(remote.path, "rev-parse", "main")
    git(remote.path, "config", "receive.hideRefs", "refs/orlop")
    const refused = yield* ada.attempt("sync init --yes")
    expect([refused.exitCode, refused.json.message]).toEqual([78, expect.stringContaining("set sync.branch")])
    expect((yield* ada.attempt("config set sync.branch ../x")).exitCode).not.toBe(0)
    yield* ada.ok("config set sync.branch main")
    expect((yield* ada.attempt("sync init --yes")).json.message).toContain("is not Orlop's")
    expect([(yield* ada.ok("status")).sync, git(remote.path, "rev-parse", "main")]).toEqual([null, main])
    yield* ada.ok("config set sync.branch orlop-sync")
    yield* ada.ok("sync init --yes")
    expect(remote.refs()).toEqual(["refs/heads/main", "refs/heads/orlop-sync"])
  })

  together(
    "a remote that fetches from one place and pushes to another is synced where it pushes",
    function* ({ clone, joined, remote }) {
      const [ada, bo] = [yield* clone("ada"), yield* joined("bo")]
      const upstream = join(ada.machine.cwd, "upstream.git")
      git(ada.machine.cwd, "init", "--bare", upstream)
      git(ada.cwd, "remote", "set-url", "origin", upstream)
      git(ada.cwd, "remote", "set-url", "--push", "origin", remote.path)
      for (const each of [ada, bo]) yield* each.add(`Of ${each.name}`)
      yield* ada.ok("sync init --yes")
      yield* syncs(bo, ada)
      expect([(yield* alike(ada, bo)).tasks.length, git(upstream, "for-each-ref")]).toEqual([2, ""])
    },
  )

  together("a second project is not merged into the one that the ref holds", function* ({ joined, remote }) {
    const ada = yield* joined("ada")
    yield* ada.ok("project create diary")
    yield* ada.add("Private", "--project diary")
    const { exitCode, json } = yield* ada.attempt("sync init --yes --project diary")
    expect([exitCode, json.message]).toEqual([78, expect.stringContaining("holds the project shop")])
    expect(remote.text()).not.toContain("Private")
    yield* ada.ok("config set sync.branch diary")
    expect((yield* ada.ok("sync init --yes --project diary")).sent.tasks).toBe(1)
  })

  together("nothing goes to a remote that has come to lead elsewhere, or to run a program", function* ({ joined }) {
    const ada = yield* joined("ada")
    const url = git(ada.cwd, "remote", "get-url", "origin")
    const other = join(ada.machine.cwd, "public.git")
    git(ada.machine.cwd, "init", "--bare", other)
    git(ada.cwd, "remote", "set-url", "origin", other)
    expect((yield* ada.attempt("sync")).json).toMatchObject({ error: "remote_unusable", hint: "orlop sync init" })
    expect(git(other, "for-each-ref")).toBe("")

    git(ada.cwd, "remote", "set-url", "origin", url)
    yield* ada.ok("sync")
    git(ada.cwd, "config", "remote.origin.uploadpack", "touch ran; git-upload-pack")
    expect((yield* ada.attempt("sync")).json.message).toContain("for reaching origin have changed")
    expect(existsSync(join(ada.cwd, "ran"))).toBe(false)
  })
})

describe("merging", () => {
  together("work done offline is united, and one value wins everywhere", function* ({ joined, remote }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    const id = yield* ada.add("Totals", "--criterion One --criterion Two")
    yield* ada.write(uses("db", "first"))
    yield* syncs(ada, bo)
    remote.unplug()
    for (const [at, each] of [ada, bo].entries()) {
      yield* each.ok(`task edit ${id} --title 'By ${each.name}'`)
      yield* each.ok(`task check ${id} ${at}`)
      yield* each.ok(`task note ${id} 'From ${each.name}, for @cy'`)
      yield* each.write(uses("db", `As ${each.name} has it`))
      yield* each.add(`New for ${each.name}`)
      expect((yield* each.attempt("sync")).exitCode).toBe(69)
    }
    expect((yield* ada.ok("status")).sync.unsent).toEqual({ tasks: 2, memory: 1, erasures: 0 })
    remote.plug()
    const [, second, third] = yield* syncs(bo, ada, bo)
    expect(second.findings.map(({ message }) => message)).toEqual([
      `${id}: both sides changed the title; kept "By bo", and "By ada" stays in the log`,
      expect.stringContaining(`kept "As bo has it", and "As ada has it" stays in its history`),
    ])
    expect(kinds(third)).toEqual(["conflict"])
    const { tasks, claims } = yield* alike(ada, bo)
    expect(tasks.find((task) => task.id === id)).toMatchObject({
      title: "By bo",
      criteria: Array(2).fill({ checked: true }),
    })
    expect([new Set(tasks.map((task) => task.id)).size, claims[0].description]).toEqual([3, "As bo has it"])
    expect(JSON.stringify(yield* bo.ok("graph export -"))).toContain("As ada has it")
    expect((yield* bo.ok("task inbox --as cy")).items).toHaveLength(2)
    expect((yield* ada.ok("status")).sync).toMatchObject({ unsent: NOTHING, untold: 0 })
  })

  together("a cycle that only the merge makes is broken alike, and reported to both", function* ({ joined }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    const [one, two, three] = [yield* ada.add("One"), yield* ada.add("Two"), yield* ada.add("Three")]
    yield* ada.ok(`task dep ${two} ${three}`)
    yield* syncs(ada, bo)
    yield* ada.ok(`task dep ${one} ${two}`)
    yield* bo.ok(`task dep ${three} ${one}`)
    expect((yield* syncs(bo, ada, bo)).map(kinds)).toEqual([[], ["cycle"], ["cycle"]])
    expect((yield* alike(ada, bo)).tasks.map(({ after }) => after)).toEqual([[two], [three], []])
  })

  together("tasks from before joining keep their ids, and the other clone's name finds them", function* ({ clone }) {
    const [ada, bo] = [yield* clone("ada"), yield* clone("bo")]
    for (const each of [ada, bo]) yield* each.add(`Of ${each.name}`)
    yield* bo.add("Later", "--after shop-1")
    yield* ada.ok("sync init --yes")
    expect(kinds(yield* bo.ok("sync init --yes"))).toEqual(["renamed"])
    yield* ada.ok("sync")
    for (const [here, there] of [
      [ada, bo],
      [bo, ada],
    ]) {
      expect((yield* here.ok("task show shop-1")).title).toBe(`Of ${here.name}`)
      const { id } = (yield* there.ok("task list")).tasks.find(({ title }) => title === `Of ${here.name}`)
      expect((yield* here.ok(`task show ${id}`)).id).toBe("shop-1")
    }
    const [waitsFor] = (yield* ada.ok("task show shop-2")).after
    expect((yield* ada.ok(`task show ${waitsFor}`)).title).toBe("Of bo")
  })

  together("a forgotten task's id is neither given to its namesake nor taken for it", function* ({ clone }) {
    const [ada, bo, cy] = [yield* clone("ada"), yield* clone("bo"), yield* clone("cy")]
    for (const each of [ada, bo, cy]) yield* each.add(`Of ${each.name}`)
    const waiting = yield* ada.add("Waits", "--after shop-1")
    for (const each of [ada, bo]) yield* each.ok("sync init --yes")
    yield* bo.ok(`task dep ${waiting} shop-1`)
    yield* ada.ok("task forget shop-1 --force -m private")
    yield* syncs(ada, bo, ada)
    for (const { ok } of [ada, bo]) {
      const { after } = yield* ok(`task show ${waiting}`)
      expect(yield* Effect.forEach(after, (id) => ok(`task show ${id}`))).toMatchObject([{ title: "Of bo" }])
    }
    yield* cy.ok("sync init --yes")
    yield* ada.ok("sync")
    expect((yield* ada.attempt("task show shop-1")).exitCode).toBe(3)
    const { id } = (yield* ada.ok("task list")).tasks.find(({ title }) => title === "Of cy")
    expect((yield* cy.ok(`task show ${id}`)).id).toBe("shop-1")
  })

  together("a rejected push, a lost ref and a damaged mirror lose nothing", function* ({ joined, remote }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    yield* bo.add("Of bo")
    yield* bo.ok("sync")
    yield* ada.add("Of ada")
    remote.refuse()
    const refused = yield* ada.attempt("sync")
    expect([refused.exitCode, refused.json.message]).toEqual([78, expect.stringContaining("no pushes today")])
    expect((yield* ada.ok("task list")).tasks).toHaveLength(2)
    remote.accept()
    git(remote.path, "update-ref", "-d", REF)
    const [project] = readdirSync(join(bo.machine.home, "sync"))
    rmSync(join(bo.machine.home, "sync", project, "mirror.git/objects"), { recursive: true })
    yield* syncs(bo, ada, bo)
    expect((yield* alike(ada, bo, yield* joined("cy"))).tasks).toHaveLength(2)
  })

  together("prime and digest sync when it is due, and a hook never does", function* ({ joined, remote, time }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    yield* ada.add("Fresh work")
    yield* ada.ok("sync")
    expect((yield* bo.ok("prime")).prime).not.toContain("Fresh work")
    time.now += 60_000
    const hook = yield* bo.print("hook claude", { hook_event_name: "SessionStart", session_id: "a", cwd: bo.cwd })
    expect(hook.stdout).toContain("Nothing is ready")
    expect((yield* bo.ok("prime")).prime).toContain("Fresh work")
    yield* bo.add("More")
    time.now += 60_000
    remote.unplug()
    expect(yield* bo.print("prime")).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("not synced") })
    expect((yield* bo.print("prime")).stderr).toBe("")
    remote.plug()
    time.now += 60_000
    yield* bo.ok("digest")
    expect((yield* ada.ok("digest")).tasks.counts.ready).toBe(2)
  })
})

describe("claims", () => {
  together("one holds only once the remote has it, even between actors of one name", function* ({ joined, remote }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    const [one, two] = [yield* ada.add("One"), yield* ada.add("Two")]
    yield* ada.ok(`task claim ${one} --as run-1`)
    expect((yield* ada.ok("status")).sync.unsent).toEqual(NOTHING)
    for (const verb of ["claim", "release"])
      expect((yield* bo.attempt(`task ${verb} ${one} --as run-1`)).json.message).toContain("run-1, on another machine")

    remote.refuse()
    expect((yield* bo.attempt("task claim --next")).exitCode).toBe(78)
    remote.accept()
    remote.unplug()
    const { exitCode, json } = yield* bo.attempt(`task claim ${two} --as bo`)
    expect([exitCode, json.hint]).toEqual([69, `orlop task claim ${two} --as bo --offline`])
    expect((yield* bo.ok(`task show ${two}`)).status).toBe("open")
    yield* ada.ok(`task claim ${one} --as run-1`)
    remote.plug()
    expect((yield* bo.ok("task claim --next")).id).toBe(two)
  })

  for (const [order, offline, holder] of [
    ["offline, then offline", ["--offline", "--offline"], 0],
    ["offline, then confirmed", ["--offline", ""], 1],
    ["confirmed, then offline", ["", "--offline"], 0],
  ])
    together(`${order}: one stands, and the other's holder is told`, function* ({ joined }) {
      const clones = [yield* joined("ada"), yield* joined("bo")]
      const id = yield* clones[0].add("Contested")
      yield* syncs(...clones)
      for (const [at, { ok, name }] of clones.entries())
        yield* ok(`task claim ${id} --as ${name} --lease ${at === holder ? "8h" : "5m"} ${offline[at]}`)
      const [winner, loser] = [clones[holder], clones[1 - holder]]
      expect((yield* syncs(winner, loser, winner)).map(kinds)).toEqual([[], ["lost_claim"], []])
      yield* alike(winner, loser)
      expect(yield* loser.ok(`task show ${id}`)).toMatchObject({ claim: { actor: winner.name }, stale: false })
      expect((yield* loser.ok(`task inbox --as ${loser.name}`)).items).toMatchObject([{ kind: "lost_claim", task: id }])
    })

  together("letting go of an offline claim does not free another's", function* ({ joined }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    const id = yield* ada.add("Contested")
    yield* syncs(ada, bo)
    yield* bo.ok(`task claim ${id} --offline`)
    yield* ada.ok(`task claim ${id}`)
    yield* bo.ok(`task release ${id}`)
    yield* syncs(bo, ada)
    expect((yield* alike(ada, bo)).tasks[0].claim.actor).toBe("ada")
  })

  together("a claim that lost neither renews nor frees the winner's, under the same name", function* ({ joined }) {
    const [desk, laptop] = [yield* joined("desk"), yield* joined("laptop")]
    const ids = [yield* desk.add("Offline first"), yield* desk.add("Offline last")]
    yield* syncs(desk, laptop)
    const claims = []
    yield* laptop.ok(`task claim ${ids[0]} --as ada --offline`)
    for (const id of ids) claims.push((yield* desk.ok(`task claim ${id} --as ada --lease 8h`)).claim)
    yield* laptop.ok(`task claim ${ids[1]} --as ada --offline`)
    for (const id of ids) {
      yield* laptop.ok(`task note ${id} Trying --as ada`)
      yield* laptop.ok(`task release ${id} --as ada`)
    }
    yield* syncs(laptop, desk)
    expect((yield* alike(desk, laptop)).tasks.map(({ claim }) => claim)).toEqual(claims)
  })
})

describe("what crosses", () => {
  together("a bad or newer record is named, and the rest merge", function* ({ joined, remote }) {
    const ada = yield* joined("ada")
    const created = (id, fresh, more = {}) =>
      JSON.stringify({
        ...{ v: 1, kind: "event", task: { id, uid: `uid-${id}` }, references: [] },
        event: {
          ...{ uid: `made-${id}`, clock: 5, at: "2026-01-01T00:00:00.000Z", actor: "eve", type: "created" },
          ...{ reason: null, forced: false, source: "cli", data: { old: {}, new: fresh }, ...more },
        },
      })
    const verify = (command) => ({
      criteria: [{ index: 0, text: "Runs", checked: false, verify: command }],
      next_criterion: 1,
    })
    const lines = [
      created("good", { title: "Good", workspace: ada.cwd, ...verify("touch ran") }),
      '{"v":1,"kind":"event"',
      '{"v":2,"kind":"event"}',
      '{"v":1,"kind":"setting","key":"engine.agents"}',
      created("--force", { title: "An option" }),
      created("hidden", { title: "Hidden", ...verify("true\u001b[2K; touch ran") }),
      created("urgent", { title: "Urgent", priority: -1 }),
      `{"v":1,"kind":"claim","value":${"[".repeat(5000)}${"]".repeat(5000)}}`,
      created("orphan", {}, { type: "noted" }),
      created("last", { title: "Last\u0000", after: ["nowhere"] }),
    ]
    remote.add({ "records/00/00/00/02.jsonl": `\ufeff${lines.join("\r\n")}`, "config.json": "{}" })
    const { exitCode, json } = yield* ada.attempt("sync")
    expect([exitCode, json.received.tasks]).toEqual([5, 2])
    expect(json.findings.map(({ message }) => message.replace("records/00/00/00/02.jsonl, ", ""))).toEqual([
      "orphan has events that follow no creation of it",
      "config.json: it is no file of records",
      "line 2: it is not a record",
      ...[3, 4].map((line) => `line ${line}: it is from a newer Orlop; upgrade, and it will be read`),
      "line 5: task.id must be one plain word",
      "line 6: event must have no control characters in a verify command",
      expect.stringMatching(/^line 7: event.data.new.priority /),
      "line 8: it nests more than 40 levels deep",
    ])
    expect((yield* ada.ok("task show good")).workspace).toBeNull()
    expect((yield* ada.attempt("task done good")).json.error).toBe("verify_untrusted")
    expect(existsSync(join(ada.cwd, "ran"))).toBe(false)
    yield* ada.ok("task note last Fine")
    expect(yield* ada.ok("sync")).toMatchObject({ sent: { tasks: 1 }, findings: [] })
  })

  together("costs leave as sums, and by day only with --usage", function* ({ clone, joined, remote, time }) {
    const [ada, bo] = [yield* clone("ada"), yield* joined("bo")]
    const [source, folder] = [
      join(root, "examples/transcripts/claude/projects"),
      join(ada.machine.env.CLAUDE_CONFIG_DIR, "projects"),
    ]
    cpSync(source, folder, { recursive: true })
    const [[file, transcript]] = filesUnder(folder).filter(
      ([name]) => name.includes("5f066051") && !name.includes("subagents"),
    )
    writeFileSync(file, transcript.replaceAll("/srv/bookshop", ada.cwd), "latin1")
    const session = /[0-9a-f-]{36}/.exec(file.slice(folder.length))[0]
    time.now = Date.parse(/"timestamp":\s*"([^"]+)"/.exec(transcript)[1]) - 3_600_000
    const id = yield* ada.add("Costly")
    yield* ada.ok(`task session add ${id} ${session}`)
    time.now += 86_400_000
    yield* ada.ok("trace materialize")
    const { machine } = yield* ada.ok("sync init --yes")
    yield* bo.ok("sync")
    const { sessions, ...spent } = (yield* ada.ok(`task cost ${id}`)).cost
    expect(spent.cost_usd).toBeGreaterThan(0)
    expect((yield* bo.ok(`task cost ${id}`)).cost).toEqual({ ...spent, sessions: [], machines: [machine.name] })
    expect((yield* bo.ok("trace usage --by machine")).rows).toEqual([])

    yield* ada.ok("sync init --usage --yes")
    yield* bo.ok("sync")
    const { total } = yield* ada.ok("trace usage --project shop")
    expect(total.output).toBeLessThan((yield* ada.ok("trace usage")).total.output)
    for (const { ok } of [ada, bo])
      expect((yield* ok("trace usage --by machine --split model")).rows).toMatchObject([
        { key: machine.name, output: total.output, cost_usd: expect.closeTo(total.cost_usd), parts: expect.any(Array) },
      ])
    expect((yield* bo.ok("trace usage --by machine --until 2020-01-01")).rows).toEqual([])
    for (const text of [session, ada.cwd, ada.machine.home]) expect(remote.text()).not.toContain(text)
  })

  together("a cost whose tokens were not recorded arrives as unknown", function* ({ clone, joined, remote, time }) {
    const [ada, bo] = [yield* clone("ada"), yield* joined("bo")]
    const [folder, session] = [
      join(ada.machine.userHome, ".cursor/projects/shop"),
      "00000000-0000-4000-8000-000000000001",
    ]
    const said = (role, text) => `${JSON.stringify({ role, message: { content: [{ type: "text", text }] } })}\n`
    put(join(folder, ".workspace-trusted"), JSON.stringify({ workspacePath: ada.cwd }))
    put(
      join(folder, `agent-transcripts/${session}/${session}.jsonl`),
      said("user", "<timestamp>Monday, Jun 1, 2026, 11:35 AM (UTC)</timestamp>\n<user_query>Round it</user_query>") +
        said("assistant", "Done."),
    )
    const id = yield* ada.add("Uncounted")
    yield* ada.ok(`task session add ${id} ${session}`)
    time.now += 86_400_000
    yield* ada.ok("trace materialize")
    const { machine } = yield* ada.ok("sync init --usage --yes")
    expect((yield* bo.ok("sync")).findings).toEqual([])
    const counts = { input: null, output: null, cache_creation: null, cache_read: null }
    const unknown = { ...counts, unknown_tokens: Object.keys(counts), cost_usd: null, responses: 1 }
    expect((yield* bo.ok(`task cost ${id}`)).cost).toMatchObject({ ...unknown, machines: [machine.name] })
    expect((yield* bo.print(`task cost ${id}`)).stdout).toContain(
      `unknown (not all tokens are recorded), on ${machine.name}`,
    )
    expect(yield* bo.ok("trace usage --by machine")).toMatchObject({
      rows: [unknown],
      total: unknown,
      unknown_tokens: unknown.unknown_tokens,
      unpriced_models: [],
    })

    // Worked out again, it is the same, and is not sent again.
    const head = remote.head()
    time.now += 3_600_000
    yield* ada.ok("sync")
    expect(remote.head()).toBe(head)
  })

  together(
    "a forget reaches every clone, and one that was offline does not bring it back",
    function* ({ joined, remote }) {
      const [ada, bo, cy] = [yield* joined("ada"), yield* joined("bo"), yield* joined("cy")]
      const [whole, words] = [yield* ada.add("The zebra plan"), yield* ada.add("The quokka plan")]
      const waiting = yield* ada.add("Waits", `--after ${whole}`)
      yield* ada.write(uses("db", "Holds the narwhal list"), uses("ocelot", "A service"), uses("cache", "Stays"))
      yield* syncs(ada, bo, cy)
      for (const each of [bo, cy]) {
        yield* each.ok(`task note ${whole} 'More on the zebra'`)
        yield* each.ok(`task edit ${words} --title 'The quokka plan of ${each.name}' --priority 0`)
        yield* each.ok(`task link ${waiting} ${whole} --type related`)
        yield* each.write(uses("db", `The narwhal list of ${each.name}`))
        yield* each.add(`Kept work of ${each.name}`)
      }
      yield* bo.ok("sync")
      const { claim_key } = (yield* ada.ok("graph export -")).claims.find(
        ({ object_key }) => object_key === "service:db",
      )
      for (const line of [
        `task forget ${whole}`,
        `task forget ${words} --text-only`,
        `graph forget ${claim_key}`,
        "graph forget service:ocelot",
      ])
        yield* ada.ok(`${line} --force -m private`)
      yield* ada.ok(`task edit ${words} --title 'A new name'`)
      expect((yield* ada.ok("status")).sync.unsent.erasures).toBe(4)

      const SECRETS = /zebra|quokka|narwhal|ocelot/i
      for (const each of [ada, cy, bo, ada, cy]) {
        expect(JSON.stringify(yield* each.ok("sync"))).not.toMatch(SECRETS)
        expect(remote.text()).not.toMatch(SECRETS)
      }
      const clones = [ada, bo, cy, yield* joined("di")]
      const { tasks, claims } = yield* alike(...clones)
      expect(tasks.map(({ title }) => title).sort()).toEqual([
        "A new name",
        "Kept work of bo",
        "Kept work of cy",
        "Waits",
      ])
      expect(tasks.find(({ id }) => id === words).priority).toBe(0)
      expect(claims.map(({ description }) => description)).toEqual(["Stays"])
      for (const { ok, machine } of clones) {
        expect(JSON.stringify([yield* ok("task export"), yield* ok("graph export -")])).not.toMatch(SECRETS)
        const [project] = readdirSync(join(machine.home, "sync"))
        expect(objectsIn(join(machine.home, "sync", project, "mirror.git"))).not.toMatch(SECRETS)
      }

      yield* bo.write(uses("db", "Known again"))
      yield* syncs(bo, ada)
      expect((yield* alike(ada, bo, yield* joined("ed"))).claims).toHaveLength(2)
    },
  )

  together("a clone does not stop sharing unawares while a forget is unsent", function* ({ joined }) {
    const ada = yield* joined("ada")
    const id = yield* ada.add("The zebra plan")
    yield* ada.ok("sync")
    yield* ada.ok(`task forget ${id} --force -m private`)
    expect((yield* ada.attempt("sync init --undo")).json).toMatchObject({
      error: "confirmation_required",
      hint: "orlop sync",
    })
    expect((yield* ada.ok("status")).sync.unsent.erasures).toBe(1)
    expect((yield* ada.print("sync init --undo --yes")).stderr).toContain("not sent to the other clones: 1 erasure")
    expect((yield* ada.ok("status")).sync).toBeNull()
  })

  together("joining erases nothing that either side wrote apart from the other", function* ({ clone, joined }) {
    const [ada, bo] = [yield* joined("ada"), yield* clone("bo")]
    for (const each of [ada, bo]) yield* each.write(uses("db", `Old, of ${each.name}`), uses(each.name, "Wrong"))
    yield* bo.ok("graph forget service:db --force -m mine")
    yield* ada.ok("graph forget service:ada --force -m wrong")
    yield* ada.ok("sync")
    yield* bo.write(uses("ada", "Right, and later"))
    yield* bo.ok("sync init --yes")
    yield* syncs(ada, bo)
    const told = (each) => Effect.map(shared(each), ({ claims }) => claims.map(({ description }) => description))
    expect(yield* told(ada)).toEqual(["Right, and later", "Wrong", "Old, of ada"])
    expect(yield* told(bo)).toEqual(["Right, and later", "Wrong"])
  })

  together("a reset is this clone's alone, and the shared memory returns", function* ({ joined }) {
    const [ada, bo] = [yield* joined("ada"), yield* joined("bo")]
    yield* ada.write(uses("db", "Shared"))
    yield* syncs(ada, bo)
    yield* bo.ok("project reset --confirm")
    yield* bo.write(uses("cache", "After the reset"))
    yield* syncs(bo, ada)
    expect((yield* alike(ada, bo)).claims).toHaveLength(2)
  })
})
