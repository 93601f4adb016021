import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { layerShell } from "../../src/hosts/node/shell.ts"
import { Machine } from "../../src/platform/machine.ts"
import { normaliseRemote } from "../../src/project/mod.ts"
import { siteUrl } from "../../src/team/accounts/atlassian.ts"
import { blankPayload } from "../../src/team/ledger/event.ts"
import { filterText, matcherOf, parseFilter } from "../../src/team/ledger/filter.ts"
import { commitsIn } from "../../src/team/ledger/git-history.ts"
import { answer } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { holds } from "../support/property.ts"
import { scenario } from "../support/server.ts"

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 8 })
const terms = (text) => Either.getOrThrow(parseFilter(text))
const label = textOf("a", "B", "é", ",", "=", " ", "/", "#").map((text) => `x${text}x`)

it("a filter finds exactly the events that have its values, however it is spaced, cased and composed", () =>
  holds(fc.array(label, { minLength: 1 }), fc.array(label), fc.constantFrom("", " ", "\t"), (wanted, labels, gap) => {
    const typed = wanted.map((each) => `${gap}LABEL${gap}=${gap}"${each.toUpperCase().normalize("NFD")}"${gap}`)
    const matches = (more) => matcherOf(terms(`${typed},${more}`))({ payload: { ...blankPayload, labels, number: 7 } })
    const lower = (texts) => texts.map((text) => text.toLowerCase())
    expect(matches("number=#7")).toBe(lower(wanted).some((each) => lower(labels).includes(each)))
    expect(matches(`label="${labels[0]}"`)).toBe(labels.length > 0)
    expect(matches("number=8")).toBe(false)
  }))

it("filters share a cursor if they have the same terms in any order, and only then", () =>
  holds(fc.array(label), fc.array(label), (one, other) => {
    const name = (labels) => filterText(terms(labels.map((each) => `label="${each}"`).join()))
    expect(name([...one.toReversed(), ...one])).toBe(name(one))
    expect(filterText(terms(name(one)))).toBe(name(one))
    const set = (labels) => JSON.stringify([...new Set(labels.map((each) => each.toLowerCase()))].sort())
    expect(name(one) === name(other)).toBe(set(one) === set(other))
  }))

it("a filter that is no list of terms, or is too long, is a usage error", () => {
  for (const text of ["kind", "kind=", "=x", "constructor=x", `label=x${" ".repeat(1e6)}x`])
    expect(Either.getOrThrow(Either.flip(parseFilter(text))).errorClass).toBe("usage")
})

it("every spelling of a remote is one, without its credentials, and is no other repository's", () => {
  const segment = textOf("a", "B", "1", "-", "_", ".git").map((text) => `x${text}x`)
  const secret = textOf("p", "@", ":", "%40", "!")
  holds(fc.domain(), fc.array(segment, { minLength: 1, maxLength: 3 }), secret, (host, segments, password) => {
    const path = segments.join("/")
    const starts = [
      `git@${host}:`,
      `${host}:/`,
      `ssh://git@${host}:2222/`,
      ` HTTPS://ada:${password}@${host}/`,
      `git+ssh://${host}//`,
    ]
    for (const start of starts)
      for (const end of ["", "/", ".git", ".git/\r\n", ".GIT"])
        expect(normaliseRemote(start + path + end)).toBe(`${host}/${path}`.toLowerCase())
  })
})

it("an Atlassian site is the same from its name, its host or any of its pages", () =>
  holds(fc.stringMatching(/^[a-z][a-z0-9]{0,9}$/), fc.webPath(), (name, page) => {
    const site = `https://${name}.atlassian.net`
    for (const typed of [name, ` ${name.toUpperCase()}.atlassian.net\r\n`, `${site}${page}?a=b`])
      expect(siteUrl(typed)).toBe(site)
  }))

scenario("any history is read back as it was committed, and pages of any size give each commit once", function* () {
  const cwd = makeRepository(join((yield* Machine).cwd, "shop"))
  const awkward = (...more) => textOf("a", "é", " ", '"', "\\", "%H", "-", "語", ...more).map((text) => `x${text}x`)
  const commit = fc.record({
    title: awkward(),
    body: fc.option(awkward("\n", "\n\n")),
    paths: fc.uniqueArray(
      fc.tuple(fc.constantFrom("", "\n"), awkward("\n", "\t")).map((parts) => parts.join("")),
      { maxLength: 3 },
    ),
    seconds: fc.oneof(fc.integer({ min: 0, max: 4e9 }), fc.constant(1e13)),
  })
  const commits = fc.sample(commit, { seed: 1, numRuns: 40 })
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`
  const script = commits.flatMap(({ title, body, paths, seconds }, at) => [
    `commit refs/heads/made\ncommitter Dev <dev@example.com> ${seconds} +0000\n`,
    data(body === null ? title : `${title}\n\n${body}`),
    ...paths.map((path) => `M 644 inline ${JSON.stringify(path)}\n${data(String(at))}`),
  ])
  execFileSync("git", ["fast-import", "--quiet"], { cwd, input: script.join("") })

  const read = yield* Effect.provide(commitsIn(cwd, ["made"], { repo: "shop", branch: null }), layerShell)
  expect(read.map(({ payload: { title, body, paths } }) => [title, body, paths.toSorted()])).toEqual(
    commits.map(({ title, body, paths }) => [title, body ?? "", paths.toSorted()]),
  )

  yield* answer(["ledger", "ingest", "--ref", "made"], { cwd })
  const early = read.filter(({ occurred_at }) => occurred_at < "2050").map(({ event_id }) => event_id)
  for (const limit of [1 + (early.length >> 2), early.length, 1000]) {
    const seen = []
    for (let page = { has_more: true, next_cursor: { token: "0" } }; page.has_more; ) {
      const flags = ["--until", "2049-12-31", "--limit", String(limit), "--cursor", page.next_cursor.token]
      page = yield* answer(["ledger", "query", ...flags], { cwd })
      expect(page.events.length).toBeGreaterThan(0)
      seen.push(...page.events.map(({ event_id }) => event_id))
    }
    expect(seen).toEqual(early)
  }
})
