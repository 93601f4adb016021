import { execFileSync } from "node:child_process"
import { mkdirSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { folderKey, isInFolder, tidyFolder } from "../../src/platform/folders.ts"
import { query } from "../../src/store/mod.ts"
import { gitClueIn } from "../../src/trace/convert/git-clues.ts"
import { Corpus, inCorpus, listSessions } from "../../src/trace/mod.ts"
import { answer } from "../support/cli.ts"
import { hasPublicData, publicData } from "../support/data.ts"
import { git, makeRepository } from "../support/git.ts"
import { holds } from "../support/property.ts"
import { append, claude, codex, onMachine, orderedId, sync } from "./fixtures.ts"

let calls = 0
const ran = (command, output, failed = false) => claude.run(`call${++calls}`, command, output, failed)
const aFix = () => [
  ...ran("npm test", "Error: the client has not been generated", true),
  ...ran("npm run generate", "ok"),
  ...ran("npm test", "ok"),
]

const scenario = (name, body) =>
  it.effect(
    name,
    onMachine((machine) => {
      const at = (path) => join(machine.cwd, path)
      let rollouts = 0
      return Effect.gen(() =>
        body({
          ...machine,
          at,
          /** A Claude Code session in a folder. */
          work: (id, cwd, { records = [], ...fields } = {}) =>
            machine.session(
              id,
              [...aFix(), ...records].map((record) => ({ ...record, cwd, ...fields })),
            ),
          codexIn: (cwd, git) => {
            const id = orderedId(++rollouts)
            machine.rollout(id, [codex.meta(id, { cwd, git }), codex.context(), codex.say("assistant", "Done.")])
            return id
          },
          /** A repository with a project of its name. */
          project: (name, remote?) => {
            const cwd = makeRepository(at(name), remote)
            git(cwd, "commit", "--allow-empty", "-m", name)
            return Effect.as(answer(["task", "add", "One"], { cwd }), cwd)
          },
        }),
      )
    }),
  )

const sessionsOf = (project) =>
  Effect.map(answer(["trace", "list", "--project", project]), ({ sessions }) =>
    sessions.map(({ session_id }) => session_id).sort(),
  )
const projects = Effect.map(answer(["project", "list"]), ({ projects }) => projects.map(({ name }) => name))
const rows = Effect.map(answer(["trace", "usage", "--by", "project"]), ({ rows }) => rows.map(({ key }) => key).sort())

/** Makes a worktree, runs `body` in it and removes it. */
const inWorktree = (repository, folder, flags, body = () => Effect.void) =>
  Effect.gen(function* () {
    git(repository, "worktree", "add", ...flags, folder)
    yield* body()
    git(repository, "worktree", "remove", "--force", folder)
  })

describe("a session in a worktree that was removed before it was read", () => {
  scenario("is in its project for the digest, usage, learn and forget", function* ({ at, work, project }) {
    const shop = yield* project("shop")
    yield* answer(["task", "claim", "shop-1"], { cwd: shop })
    const { workspace } = yield* answer(["task", "workspace", "add", "shop-1"], { cwd: shop })
    yield* answer(["task", "workspace", "release", "shop-1"], { cwd: shop })
    yield* inWorktree(shop, at("fix-login"), [])
    work("main", shop)
    work("orlop", workspace)
    work("claude", join(shop, ".claude/worktrees/brave-otter/src"))
    work("plain", at("fix-login"), { gitBranch: "fix-login" })
    work("stranger", at("blog"), { gitBranch: "main" })

    expect((yield* answer(["digest"], { cwd: shop })).activity.sessions).toBe(4)
    expect(yield* rows).toEqual([at("blog"), "shop"])
    expect((yield* answer(["learn"], { cwd: shop })).sessions).toBe(4)
    const { forgotten } = yield* answer(["trace", "forget", "--project", "shop", "--force", "-m", "over"])
    expect(forgotten.toSorted()).toEqual(["claude", "main", "orlop", "plain"])
  })

  scenario("is found by what Orlop, git or another session saw there", function* ({ at, env, work, project }) {
    mkdirSync(env.ORLOP_HOME, { recursive: true })
    const [shop] = [yield* project("shop"), yield* project("blog")]
    const stdin = JSON.stringify({ session_id: "s", cwd: at("a"), hook_event_name: "SessionStart", source: "startup" })
    yield* inWorktree(shop, at("a"), ["--detach"], () => runCli(["hook", "claude"], { stdin }))
    yield* inWorktree(shop, at("b"), ["--detach"], () => answer(["task", "list"], { cwd: at("b") }))
    work("earlier", at("c"))
    yield* inWorktree(shop, at("c"), ["--detach"], sync)
    git(shop, "worktree", "add", "--detach", at("d"))
    rmSync(at("d"), { recursive: true })
    work("maker", shop, { records: ran("git worktree add -b topic ../e && cd ../e", "Preparing worktree") })
    const worktreeSession = { originalCwd: shop, worktreePath: at("f") }
    work("enterer", shop, { records: [{ type: "worktree-state", worktreeSession }] })
    for (const name of "abcdefg") work(name, at(`${name}/src`))
    expect(yield* sessionsOf("shop")).toEqual(["a", "b", "c", "d", "e", "earlier", "enterer", "f", "maker"])
    expect(yield* sessionsOf("blog")).toEqual([])
  })

  scenario("is found by its remote, commits, branch or name", function* ({ at, env, work, codexIn, project }) {
    const [shop] = [yield* project("shop", "git@example.com:team/shop.git"), yield* project("blog")]
    const byRemote = codexIn(at("a"), { repository_url: "https://example.com/team/shop" })
    const byCommit = codexIn(at("b"), { commit_hash: git(shop, "rev-parse", "HEAD") })
    const byName = codexIn(join(env.CODEX_HOME, "worktrees/1f3a/shop"), undefined)
    yield* inWorktree(shop, at("c"), ["--detach"], () =>
      Effect.sync(() => {
        const output = git(at("c"), "commit", "--allow-empty", "-m", "Fix it")
        work("committed", at("c"), { records: ran("git commit -m 'Fix it'", output) })
      }),
    )
    yield* inWorktree(shop, at("d"), ["-b", "feature/cart"])
    work("timely", at("d"), { gitBranch: "feature/cart", timestamp: new Date().toISOString() })
    work("named", at("shop-rate-limit"), { gitBranch: "feature/rate-limit" })
    expect(yield* sessionsOf("shop")).toEqual([byRemote, byCommit, byName, "committed", "named", "timely"])
  })

  scenario("is never given to a repository on a guess", function* ({ at, env, work, codexIn, project }) {
    const [shop, blog] = [yield* project("shop", "git@example.com:team/shop.git"), yield* project("blog")]
    const now = () => new Date(Date.now() + 5000).toISOString()
    git(shop, "branch", "old-idea")
    work("long-ago", at("a"), { gitBranch: "old-idea", timestamp: "2020-01-01T00:00:00Z" })
    for (const each of [shop, blog]) git(each, "branch", "upgrade")
    work("in-both", at("b"), { gitBranch: "upgrade", timestamp: now() })
    git(shop, "checkout", "-b", "same-feature")
    work("taken", at("shop-admin"), { gitBranch: "same-feature", timestamp: now() })
    work("trunk", at("shop-docs"), { gitBranch: "main", timestamp: now() })
    work("visitor", at("c"), { records: ran(`cd ${shop} && git log --oneline`, git(shop, "log", "--oneline")) })
    work("same-name", at("elsewhere/shop"), { gitBranch: "main" })
    codexIn(join(env.CODEX_HOME, "worktrees/1f3a/shop"), { repository_url: "https://example.com/others/shop" })
    codexIn(join(shop, "vendor/parser"), { repository_url: "https://example.com/others/parser" })
    for (const each of [shop, blog])
      yield* inWorktree(each, at("reused"), ["--detach"], () => answer(["task", "list"], { cwd: at("reused") }))
    work("reused", at("reused"))
    expect([yield* sessionsOf("shop"), yield* sessionsOf("blog")]).toEqual([[], []])
  })

  scenario("joins its repository once Orlop has been there", function* ({ at, work }) {
    const shop = makeRepository(at("shop"))
    yield* inWorktree(shop, at("fix-login"), [])
    work("a", at("fix-login"), { gitBranch: "fix-login" })
    expect(yield* rows).toEqual([at("fix-login")])
    expect((yield* answer(["digest"], { cwd: shop })).scope).toBe("shop")
    git(shop, "branch", "-D", "fix-login")
    work("b", at("other"))
    expect(yield* rows).toEqual([at("other"), shop])
  })

  scenario("is found by a branch that it names only later", function* ({ at, work, project }) {
    yield* project("shop")
    const file = work("a", at("shop-dark-mode"))
    expect(yield* sessionsOf("shop")).toEqual([])
    append(file, [claude.user("Go on", { cwd: at("shop-dark-mode"), gitBranch: "dark-mode" })])
    expect(yield* sessionsOf("shop")).toEqual(["a"])
  })

  scenario("is mended if 0.2.0 stored it, though its transcript is gone too", function* ({ env, work, project }) {
    yield* project("shop")
    const [{ id }] = (yield* answer(["project", "list"])).projects
    const file = work("old", join(env.ORLOP_HOME, "workspaces", id, "shop-1-one"))
    yield* sync()
    rmSync(file)
    yield* sync()
    const unplace = query((sql) => sql`update sessions set git_dir = null, place_key = null`)
    yield* inCorpus(undefined)(Effect.flatMap(Corpus, ({ catalog }) => catalog.write(unplace)))
    expect(yield* sessionsOf("shop")).toEqual(["old"])
  })
})

describe("a repository that is not on this machine", () => {
  scenario("is one project, which --project matches", function* ({ work, codexIn }) {
    const shop = "/Users/ada/code/shop"
    const folders = {
      main: shop,
      slash: `${shop}/`,
      sub: `${shop}/packages/api`,
      claude: `${shop}/.claude/worktrees/a`,
      dotted: `${shop}/.worktrees/b/src`,
      beside: `${shop}.worktrees/c`,
      cursor: "/Users/ada/.cursor/worktrees/shop/xyz",
      branch: `${shop}-dark-mode`,
      made: "/Users/ada/code/wt",
      clone: "/home/ada/shop",
    }
    for (const [id, cwd] of Object.entries(folders)) {
      const gitBranch = { branch: "dark-mode", clone: "fix/cart", main: "fix/cart" }[id] ?? "main"
      work(id, cwd, { gitBranch, records: id === "main" ? ran("git worktree add ../wt", "") : [] })
    }
    const ofCodex = codexIn("/Users/ada/.codex/worktrees/9c0d/shop", { repository_url: "git@example.com:t/shop.git" })
    work("home", "/Users/ada", { gitBranch: "main" })
    work("parent", "/Users/ada/code", { gitBranch: "HEAD" })
    work("neighbour", `${shop}-admin`, { gitBranch: "main" })
    yield* answer(["learn", "--all"])
    expect(yield* projects).toEqual(["ada", "code", "shop", "shop-admin"])
    expect(yield* sessionsOf("shop")).toEqual([ofCodex, ...Object.keys(folders).sort()])
    expect([yield* sessionsOf("ada"), yield* sessionsOf("code")]).toEqual([["home"], ["parent"]])
  })

  scenario("keeps its project when more of it turns up", function* ({ work }) {
    work("first", "/srv/shop/web", { gitBranch: "main" })
    yield* answer(["learn", "--all"])
    work("second", "/srv/shop", { gitBranch: "main" })
    yield* answer(["learn", "--all"])
    expect([yield* projects, yield* sessionsOf("web")]).toEqual([["web"], ["first", "second"]])
  })

  scenario("is one project though its worktrees are still there", function* ({ at, work }) {
    const shop = makeRepository(at("shop"))
    for (const name of ["a", "b"]) {
      git(shop, "worktree", "add", at(name))
      work(name, at(name))
    }
    rmSync(shop, { recursive: true })
    expect(yield* rows).toEqual([shop])
  })

  scenario("is not joined to another of its name, or to one that had its folder", function* ({ work, codexIn }) {
    for (const client of ["acme", "zenith"]) work(client, `/srv/${client}/api`, { gitBranch: "hotfix" })
    for (const name of ["one", "two"]) codexIn("/srv/x", { repository_url: `https://example.com/${name}` })
    yield* sync()
    const sessions = yield* inCorpus(undefined)(listSessions({}))
    expect(new Set(sessions.map(({ git_dir }) => git_dir)).size).toBe(4)
  })

  describe.skipIf(!hasPublicData)("in real histories", () => {
    scenario("is one project across its clones", function* ({ cwd }) {
      for (const name of ["agentv", "cc-backend"]) {
        execFileSync("tar", ["xf", publicData("history", `${name}.tar.xz`)], { cwd })
        yield* sync("--source-root", name)
      }
      yield* answer(["learn", "--all"])
      expect(yield* projects).toEqual(["agentv", "cc-backend"])
      // One short session, in a fifth clone, has nothing but its folder's name in common with the others.
      expect([(yield* sessionsOf("agentv")).length, (yield* sessionsOf("cc-backend")).length]).toEqual([22, 81])
    })
  })
})

describe("spellings of one folder", () => {
  scenario("are one project, and are forgotten together", function* ({ at, work }) {
    mkdirSync(at("real/notes"), { recursive: true })
    symlinkSync(at("real"), at("link"))
    const spellings = [
      [at("real/notes"), `${at("link/notes")}/`],
      [at("real/gone"), at("link/gone")],
      ["/private/var/folders/x/app", "/var/folders/x/app"],
      ["C:\\Code\\Shop", "c:/code/shop/", "/c:/Code/Shop", "\\\\?\\C:\\Code\\Shop"],
    ]
    for (const [index, cwd] of spellings.flat().entries()) work(`s${index}`, cwd)
    expect(yield* rows).toHaveLength(spellings.length)
    yield* answer(["learn", "--all"])
    expect(yield* projects).toEqual(["app", "gone", "notes", "Shop"])
    expect(yield* sessionsOf("shop")).toHaveLength(4)
    for (const folders of spellings) {
      const { forgotten } = yield* answer(["trace", "forget", "--folder", folders[1], "--force", "-m", "over"])
      expect(forgotten).toHaveLength(folders.length)
    }
  })

  scenario("are excluded together", function* ({ at, work }) {
    mkdirSync(at("real/secret"), { recursive: true })
    symlinkSync(at("real"), at("link"))
    const excluded = [at("link/secret"), at("real/private"), "/var/hidden"]
    yield* answer(["config", "set", "trace.exclude", JSON.stringify(excluded)])
    const folders = [at("real/secret/src"), at("link/private"), "/private/var/hidden", at("link/open")]
    for (const [index, cwd] of folders.entries()) work(`s${index}`, cwd)
    expect(yield* rows).toEqual([at("real/open")])
  })

  it("have one key, which no other folder has", () => {
    const names = fc.array(fc.constantFrom("a", "B", "c d", "é"), { minLength: 1, maxLength: 4 })
    holds(names, names, (one, other) => {
      const path = `/${one.join("/")}`
      expect(folderKey(`${path.normalize("NFD")}//./x/../`)).toBe(folderKey(path))
      expect(folderKey(`d:\\${one.join("\\").toUpperCase()}\\`)).toBe(folderKey(`D:${path}`))
      expect(tidyFolder(tidyFolder(`\\\\host\\${one.join("\\")}`))).toBe(`//host${path}`)
      expect(folderKey(`/${other.join("/")}`) === folderKey(path)).toBe(one.join() === other.join())
      expect([isInFolder(`${path}/x`, path), isInFolder(`${path}x`, path)]).toEqual([true, false])
    })
  })
})

it.each([
  ["git commit -m x", "[fix/a (root-commit) 1a2b3c4] x", { commits: ["1a2b3c4"] }],
  ["git log -1", `commit ${"ab".repeat(20)}\r\nAuthor: x`, { commits: ["abababa"] }],
  ["git -C ../api log --oneline", "1a2b3c4 x", { folder: "../api", commits: ["1a2b3c4"] }],
  ["git push", "To https://me:secret@example.com/a/b.git\n", { pushed: "https://example.com/a/b.git" }],
  ["git worktree add -f -b topic '../a b' main", "", { worktrees: ["../a b"] }],
  ["git worktree list", "/a  1a2b3c4 [main]\n/b  1a2b3c4 (detached HEAD)", { folder: "/a", worktrees: ["/b"] }],
  ["git worktree add $DIR", "", undefined],
  ["cd a && git log; cd b && git log", "1a2b3c4 x", undefined],
  ["cat notes", "1a2b3c4 x", undefined],
])("the clue in %s", (command, output, clue) => expect(gitClueIn(command, undefined, output)).toEqual(clue))

describe("a folder stands for its repository's worktrees", () => {
  /** Sessions in `shop` by every route, and two that only look as if they were. */
  const everywhere = function* ({ at, work, project }) {
    const shop = yield* project("shop", "git@example.com:acme/shop.git")
    const { workspace: path } = yield* answer(["task", "workspace", "add", "shop-1"], { cwd: shop })
    git(shop, "worktree", "add", "--detach", at("far/away"))
    mkdirSync(at("far/away/billing"))
    symlinkSync(at("far"), at("link"))
    yield* inWorktree(shop, at("noted"), ["--detach"], () => answer(["task", "list"], { cwd: at("noted") }))
    yield* inWorktree(shop, at("fix-login"), ["-b", "fix-login"])
    work("main", shop)
    work("workspace", path)
    work("worktree", at("far/away"))
    work("subfolder", at("link/away/billing"))
    work("removed", at("noted"))
    work("by-branch", at("fix-login"), { gitBranch: "fix-login" })
    work("neighbour", makeRepository(at("shop-two")))
    work("clone", makeRepository(at("clone"), "git@example.com:acme/shop.git"))
    return shop
  }
  const stored = Effect.map(answer(["trace", "list"]), ({ sessions }) => sessions.map((each) => each.session_id).sort())

  scenario("in trace.exclude, until it is taken out again", function* (machine) {
    yield* answer(["config", "set", "trace.exclude", yield* everywhere(machine)])
    expect(yield* stored).toEqual(["clone", "neighbour"])
    expect(yield* answer(["trace", "materialize"])).toMatchObject({ files_read: 0, skipped: { excluded: 6 } })
    yield* answer(["config", "unset", "trace.exclude"])
    expect(yield* stored).toHaveLength(8)
  })

  scenario("in trace forget, where a subfolder or a worktree stands for no more than itself", function* (machine) {
    const shop = yield* everywhere(machine)
    const forget = (folder) =>
      Effect.map(answer(["trace", "forget", "--folder", folder, "--force", "-m", "why"]), (done) =>
        done.forgotten.sort(),
      )
    expect(yield* forget(join(shop, "billing"))).toEqual(["subfolder"])
    expect(yield* forget(machine.at("link/away"))).toEqual(["worktree"])
    expect(yield* forget(shop)).toEqual(["by-branch", "main", "removed", "workspace"])
    expect(yield* stored).toEqual(["clone", "neighbour"])
  })
})
