import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { questionOf } from "../../src/graph/retrieval/relevance.ts"
import { enclosingPaths, parseTerms, serviceKey } from "../../src/graph/retrieval/scope.ts"
import { termsOf } from "../../src/graph/retrieval/terms.ts"
import { findView } from "../../src/graph/retrieval/view-read.ts"
import { claimKey, claimKeyIn, isEntityKey, keyBodyFor } from "../../src/graph/rules/keys.ts"
import { cleanPath } from "../../src/graph/rules/model.ts"
import { chunksOf } from "../../src/graph/rules/mutation/chunks.ts"
import { instantOf } from "../../src/graph/rules/mutation/fields.ts"
import { validate } from "../../src/graph/rules/mutation/validate.ts"
import { fullName, views } from "../../src/graph/rules/views.ts"
import { unpack } from "../../src/graph/transfer/format.ts"
import { decode } from "../../src/graph/transfer/snapshots.ts"
import { jsonIn, jsonLinesIn } from "../../src/platform/json.ts"
import { fitsGlob } from "../../src/platform/mod.ts"
import { holds } from "../support/property.ts"

const oneOf = fc.constantFrom
const joined = (parts, separator, maxLength = 4) =>
  fc.array(oneOf(...parts), { minLength: 1, maxLength }).map((list) => list.join(separator))
const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)))

it("JSON Lines give back their values and line numbers, whatever ends or pads a line", () =>
  holds(fc.array(json), oneOf("\n", "\r\n", "\r"), oneOf("", " \t", "# note"), (values, end, filler) => {
    const lines = jsonLinesIn(values.flatMap((value) => [filler, ` ${JSON.stringify(value)} `]).join(end))
    expect(lines.map((line) => [line.number, Either.getOrThrow(line.json)])).toEqual(
      values.map((value, at) => [2 * at + 2, value]),
    )
  }))

it("a mistake in JSON is never quoted", () =>
  holds(fc.nat(40), oneOf("'", "}", "x", "\u0000", '"'), (at, stray) => {
    const text = '{"password": "hunter2", "n": [hunter2, 2]}'
    const why = Either.getOrThrow(Either.flip(jsonIn(text.slice(0, at) + stray + text.slice(at))))
    expect(why).toMatch(/^is not JSON(?!.*unter)/s)
  }))

it("scope terms read back as written, in one argument or several", () => {
  const value = joined(["api", "a b", "src/x.ts", "c++", "支付", "x,y z"], "-")
  const scope = fc.record({ service: value, path: value, language: value }, { requiredKeys: [] })
  holds(scope, oneOf(":", "=", " : "), oneOf(",", ", "), fc.boolean(), (wanted, sign, comma, isLoud) => {
    const terms = Object.entries(wanted).map(([key, each]) => `${isLoud ? key.toUpperCase() : key}${sign}${each}`)
    for (const given of [terms, [terms.join(comma)]])
      expect(Either.getOrThrow(parseTerms(given))).toEqual({ ...wanted })
  })
})

it("a service's key is its own key, and depends on its words alone", () =>
  holds(joined(["pay", "API", "支付", "café", "v2"], " "), oneOf("-", "_", "."), (name, separator) => {
    const key = `service:${name.toLowerCase().replaceAll(" ", "-")}`
    expect([name.replaceAll(" ", separator), name.normalize("NFD"), key].map(serviceKey)).toEqual([key, key, key])
  }))

it("a path is the same however its separators are written, and is found under each folder above it", () => {
  const [before, after] = [oneOf("", "./", "/", " "), oneOf("", "/", "/**", "/**/", "/**/*", "/*")]
  holds(joined(["src", ".github", "a.ts"], "/"), oneOf("/", "\\", "//", "/./"), before, after, (path, slash, a, b) => {
    const typed = a + path.replaceAll("/", slash) + b
    expect(cleanPath(typed)).toBe(path)
    expect(enclosingPaths(`${path}/deep/er.ts`)).toContain(cleanPath(typed))
  })
})

it("a pattern matches the paths that its regular expression does", () =>
  holds(
    joined(["a", "b", "ab", "aba"], "/"),
    joined(["a", "*", "**", "a*", "*b", "a*a", "*b*"], "/", 3),
    (path, glob) => {
      const names = (glob.includes("/") ? glob : `**/${glob}`).split("/")
      const model = names.map((name) => (name === "**" ? "([^/]+/)*" : `${name.replaceAll("*", "[^/]*")}/`)).join("")
      expect(fitsGlob(path, glob)).toBe(new RegExp(`^${model}`).test(`${path}/`))
    },
  ))

it("a time reads as its instant, in any offset", () => {
  const instant = fc.integer({ min: 0, max: 4_000_000_000 }).map((seconds) => seconds * 1000)
  holds(
    instant,
    oneOf(["Z", 0], ["", 0], ["+05:30", 330], ["-0800", -480], [" +02", 120]),
    oneOf("T", " "),
    (at, [zone, minutes], gap) => {
      const wall = new Date(at + minutes * 60_000).toISOString().slice(0, -1).replace("T", gap)
      expect(instantOf(wall + zone)).toBe(new Date(at).toISOString())
    },
  )
})

it("any text makes a valid key, which a text in other symbols does not share", () =>
  holds(fc.string({ unit: "binary", maxLength: 100 }), oneOf("+", "连", "!", "é"), (text, symbol) => {
    expect(keyBodyFor(text)).toMatch(/^[a-z0-9][a-z0-9-]{0,59}$/)
    expect(isEntityKey(`fix:${keyBodyFor(text)}`)).toBe(true)
    expect(keyBodyFor(text + symbol)).not.toBe(keyBodyFor(text))
  }))

it("claim keys are equal exactly when relation and source are, in any project", () => {
  const stated = fc.record({
    subgraph: oneOf("admin", "knowledge"),
    subject_key: oneOf("service:a", "code:a:b"),
    predicate: fc.constant("RELATED_TO"),
    object_key: oneOf("service:b", "plain words"),
    environment: oneOf(null, "prod"),
    source: oneOf(undefined, "pr:1"),
  })
  holds(stated, stated, (a, b) => {
    const isSame = claimKeyIn("two", claimKey("one", a, a.source)) === claimKey("two", b, b.source)
    expect(isSame).toBe(JSON.stringify(a) === JSON.stringify(b))
  })
})

it("a query asks for the terms that its text would be stored under, however an identifier is cased", () =>
  holds(fc.array(oneOf("max", "retries", "upload", "timeout"), { minLength: 2, maxLength: 4 }), (words) => {
    const camel = words.join(" ").replace(/ (.)/g, (_, letter) => letter.toUpperCase())
    const stored = new Set(termsOf(words.join("_").toUpperCase()))
    expect(new Set(questionOf(`"${camel}" AND (*`).terms.keys())).toEqual(stored)
    expect(termsOf(words.join(" ")).filter((term) => !stored.has(term))).toEqual([])
  }))

it("a view is found by each of its names, and only in its own subgraph", () =>
  holds(oneOf(...Object.values(views)), oneOf(...Object.values(views)), (view, other) => {
    for (const name of [view.name, view.include, fullName(view).toUpperCase()])
      expect(Either.getOrThrow(findView(undefined, name))).toBe(view)
    expect(Either.isRight(findView(other.subgraph, view.name))).toBe(other.subgraph === view.subgraph)
  }))

it("chunks hold every operation once and in order, under its own batch's header", () => {
  const sizes = fc.array(fc.option(fc.nat(7)))
  holds(sizes, fc.integer({ min: 1, max: 4 }), (lengths, size) => {
    let count = 0
    const op = (key) => ({ op: "upsert_entity", at: count++, key })
    const documents = lengths.map((length, at) =>
      length === null ? op() : { idempotency_key: `k${at}`, operations: Array.from({ length }, () => op(`k${at}`)) },
    )
    const chunks = chunksOf(documents, size, undefined)
    expect(chunks.flatMap(({ batch }) => batch.operations.map(({ at }) => at))).toEqual([...Array(count).keys()])
    for (const { batch, first_index } of chunks) {
      expect(batch.operations.length).toBeLessThanOrEqual(size)
      expect(first_index).toBe(batch.operations[0].at)
      for (const { key } of batch.operations) expect(batch.idempotency_key?.split(":")[0]).toBe(key)
    }
  })
})

it("an operation means the same in each of Potpie's spellings", () =>
  holds(fc.array(fc.boolean(), { minLength: 6, maxLength: 6 }), (flips) => {
    const spelled = ([a, b, c, d, e, f]) => {
      const op = {
        [a ? "operation" : "op"]: b ? "ASSERT_CLAIM" : "assert_claim",
        subject: c ? { key: " service:a ", type: "Service", name: null } : "service:a",
        predicate: b ? "depends_on" : "DEPENDS_ON",
        object: "service:b",
        evidence: d ? "pr:1" : [{ [a ? "ref" : "source_ref"]: "pr:1" }],
        [e ? "valid_at" : "valid_from"]: "2026-01-02",
        description: "calls it",
      }
      return validate(f ? op : { operations: [op] })
    }
    expect(spelled(flips)).toEqual({ ...spelled([]), issues: [] })
  }))

it("a snapshot with any one field replaced is refused with a reason, or gives well-formed claims", () => {
  const entry = { subject_key: "service:a", predicate: "DEPENDS_ON", object_key: "service:b" }
  const fields = [...Object.keys(entry), "confidence", "valid_at", "evidence", "properties", "environment", "revision"]
  holds(oneOf(...fields), fc.oneof(json, fc.string(), fc.integer()), (field, value) => {
    const read = decode({ format_version: "1", claims: [{ ...entry, [field]: value }] })
    if (Either.isLeft(read)) return read.left.missing[0].includes(field)
    const { problems, claims, entities } = unpack(read.right, { project: "p", now: "2026-01-01T00:00:00.000Z" })
    if (problems.length > 0) return
    const { confidence, valid_at, subject_key, object_key } = claims[0].value
    expect(confidence >= 0 && confidence <= 1).toBe(true)
    expect(new Date(valid_at).toISOString()).toBe(valid_at)
    expect(entities.map(({ value }) => value.key).filter(isEntityKey)).toEqual([subject_key, object_key])
  })
})
