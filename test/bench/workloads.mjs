// Made-up tasks and memory, of any size.

const WORDS = "module connection table worker cache token schema socket queue index config stream parser upload".split(
  " ",
)
const nameOf = (number) =>
  number.toString(26).replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 26)))
export const errorOf = (at) => `Error: the ${WORDS[at % 14]} of the ${WORDS[at % 13]} cannot find '${nameOf(at)}'`

/** Four in ten are failures, as many their fixes, and the rest rules for a folder and decisions. */
const claimsAt = (at) => {
  const claim = (subject, predicate, object, description, extra) => ({
    op: "assert_claim",
    subject,
    predicate,
    object,
    description,
    extra,
  })
  return [
    ...[at, at + 1].flatMap((each) => [
      claim(`bug_pattern:b${each}`, "REPRODUCES", "repo:shop", errorOf(each), { symptom_signature: errorOf(each) }),
      claim(
        `fix:f${each}`,
        "RESOLVED",
        `bug_pattern:b${each}`,
        `Register ${nameOf(each)} before the ${WORDS[each % 14]} starts`,
      ),
    ]),
    at % 10 === 0
      ? claim(`decision:d${at}`, "DECIDED", "repo:shop", `Keep ${nameOf(at)} in one process`)
      : claim(`preference:p${at}`, "POLICY_APPLIES_TO", "repo:shop", `Keep ${nameOf(at)} small`, {
          file_path: `src/m${at % 5000}`,
        }),
  ]
}

export const claims = (count) => Array.from({ length: count / 5 }, (_, at) => claimsAt(at * 2)).flat()

/** Every third task waits on the one before. */
export const tasks = (count) =>
  Array.from({ length: count }, (_, at) => ({
    number: at + 1,
    title: `Task ${at + 1}: make the checkout handle case ${at + 1}`,
    body: "Say what is wrong, how to see it, and what should happen instead. ".repeat(3).trim(),
    after: at % 3 === 2 ? at : undefined,
  }))

/** A task as `task import` reads it from Beads. */
export const asBead = ({ number, title, body, after }) => ({
  id: `shop-${number}`,
  title,
  description: body,
  dependencies: after ? [{ depends_on_id: `shop-${after}`, type: "blocks" }] : [],
})

export const jsonLines = (values) => values.map((each) => `${JSON.stringify(each)}\n`).join("")
