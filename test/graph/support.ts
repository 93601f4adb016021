import { it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"

/** A test on an empty in-memory store, whose clock starts at 2026-01-15T12:00Z. */
export const scenario = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layerTest()))

const input = (json) => (json === undefined ? {} : { stdin: typeof json === "string" ? json : JSON.stringify(json) })

/** The answer of a command line that must succeed. `json` is its standard input. */
export const ok = (line: string, json?) => answer(argvOf(`orlop ${line}`), input(json))
export const attempt = (line: string, json?) => orlop(argvOf(`orlop ${line}`), input(json))
export const text = (line: string, json?) =>
  Effect.map(runCli(argvOf(`orlop ${line}`), input(json)), ({ stdout }) => stdout)

export const claim = (subject, predicate, object, more = {}) => ({
  op: "assert_claim",
  subject,
  predicate,
  object,
  description: `${subject.key ?? subject} ${predicate} ${object?.key ?? object}`,
  ...more,
})

export const bug = (name, description, service = "api") =>
  claim(`bug_pattern:${name}`, "REPRODUCES", `service:${service}`, { description })

export const observed = (source) => ({ truth: "source_observation", evidence: [source] })

export const write = (...operations) => ok("graph mutate --approved-by ada", { operations })

/** The keys that `search` finds, best first. */
export const found = (query: string, flags = "") =>
  Effect.map(answer([...argvOf(`orlop search ${flags}`), "--", query]), ({ items }) =>
    items.map(({ payload }) => payload.entity_key),
  )

export const keysIn = (line: string) =>
  Effect.map(ok(line), ({ items, entities }) => (items ?? entities).map((item) => (item.payload ?? item).entity_key))

/** Every live claim, as "subject PREDICATE object". */
export const triples = (flags = "") =>
  Effect.map(ok(`graph read --view inspection_slice --limit 500 ${flags}`), ({ items }) =>
    items
      .map(
        (item) =>
          `${item.subject_key} ${item.predicate} ${item.object_key}${item.scope.environment ? ` @${item.scope.environment}` : ""}`,
      )
      .sort(),
  )
