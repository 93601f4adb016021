// The end of docs/reference/memory.md is generated here. `npm run docs` rewrites it; any other run fails if it has drifted.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { Ontology } from "../../src/graph/mod.ts"
import { recordTypes } from "../../src/graph/rules/mutation/records.ts"
import { validate } from "../../src/graph/rules/mutation/validate.ts"
import { fullName, intents, views } from "../../src/graph/rules/views.ts"
import { grouped } from "../../src/platform/text.ts"
import { root } from "../support/data.ts"

const page = join(root, "docs/reference/memory.md")
const [written] = readFileSync(page, "utf8").split(/(?<=<!-- Generated .* -->\n)/)
const { BATCH_LIMITS, endpointText } = Ontology

const code = (text) => `\`${text}\``
const table = (header, data, cells) => {
  const rows = Object.entries(data).map(([name, row]) => cells(name, row))
  const widths = header.map((_, at) => Math.max(...[header, ...rows].map((row) => row[at].length)))
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`)
    .join("\n")
}
const lifecycle = (states = {}) =>
  Object.entries(states).flatMap(([from, to]) => (to.length > 0 ? `${from} → ${to.join(" or ")}` : []))

const generated = [
  "## Entity types",
  "A key's prefix decides its type. A key with any other prefix is an Observation.",
  table(["Type", "Key", "Fresh for", "Lifecycle"], Ontology.entityTypes, (name, kind) => [
    name,
    code(kind.key),
    `${kind.freshDays} days`,
    lifecycle(kind.lifecycle).join("; "),
  ]),
  `Reads leave out what is ${Ontology.RETIRED_STATES.join(" or ")}.`,
  "## Predicates",
  table(["Predicate", "From", "To", "Subgraph"], Ontology.predicates, (name, { from, to, subgraph }) => [
    code(name),
    endpointText(from),
    endpointText(to),
    subgraph,
  ]),
  "## Truth classes",
  table(["Class", "Strength", "Evidence"], Ontology.truthClasses, (name, { strength, needsEvidence }) => [
    code(name),
    strength,
    needsEvidence ? "required" : "optional",
  ]),
  `Evidence may name its authority: ${Object.entries(Ontology.authorities)
    .map(([name, strength]) => code(name) + (strength === "weak" ? " (weak)" : ""))
    .join(", ")}.`,
  "## Operations",
  table(["Operation", "Fields", "Effect", "Risk"], Ontology.mutationOps, (name, { fields, effect, risk }) => [
    code(name),
    fields,
    effect,
    risk,
  ]),
  `A \`user_decision\` is of medium risk. A batch holds at most ${Object.entries(BATCH_LIMITS)
    .map(([noun, most]) => `${grouped(most)} ${noun}`)
    .join(
      ", ",
    )}. An operation holds at most ${grouped(Ontology.LONGEST_OPERATION)} characters in ${Ontology.DEEPEST_OPERATION} levels of nesting, and a key ${Ontology.LONGEST_KEY} characters.`,
  "## Views",
  table(["View", "Family", "Answers", "Needs one of", "Read for the intents"], views, (name, view) => [
    code(fullName(view)),
    code(name),
    view.answers,
    view.needs.join(", "),
    Object.keys(intents)
      .filter((intent) => intent !== "unknown" && intents[intent].includes(name))
      .join(", "),
  ]),
  "## Record types",
  table(["Type", "Flags beside `--details`"], recordTypes, (name, details) => [
    code(name),
    details.map((detail) => code(`--${detail.replaceAll("_", "-")}`)).join(", "),
  ]),
]

it("the ontology in the docs is the one in the code", () =>
  expect(`${written}\n${generated.join("\n\n")}\n`).toMatchFileSnapshot(page))

it("the batch in the docs is valid", () => {
  expect(validate(JSON.parse(/```json\n(.*?)```/s.exec(written)[1])).issues).toEqual([])
})
