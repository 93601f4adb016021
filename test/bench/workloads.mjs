// Made-up tasks, memory and transcripts, of any size.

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

export const sessionId = (n) => `${n.toString(16).padStart(8, "0")}-0000-4000-8000-000000000000`

/** A prompt, then calls of a tool, of which one in fifty fails. */
export const transcript = (sessionId, cwd, steps, began) => {
  const line = (at, type, message) => ({
    type,
    uuid: `${sessionId}-${at}`,
    parentUuid: at === 0 ? null : `${sessionId}-${at - 1}`,
    sessionId,
    timestamp: new Date(began + at * 1000).toISOString(),
    cwd,
    message: { role: type, ...message },
  })
  const call = (step) => {
    const id = `${sessionId}-${step}`
    const isError = step % 50 === 49
    const output = isError ? `Exit code 1\nError: part ${step} is missing` : `part ${step} is as it should be`
    return [
      line(step * 2 + 1, "assistant", {
        id: `msg_${id}`,
        model: "claude-sonnet-4-5-20250929",
        content: [{ type: "tool_use", id: `toolu_${id}`, name: "Bash", input: { command: `make part-${step}` } }],
        usage: { input_tokens: 6, output_tokens: 80, cache_read_input_tokens: 18_000 + step },
      }),
      line(step * 2 + 2, "user", {
        content: [{ type: "tool_result", tool_use_id: `toolu_${id}`, content: output, is_error: isError }],
      }),
    ]
  }
  return jsonLines([
    line(0, "user", { content: "Build every part" }),
    ...Array.from({ length: steps - 1 }, (_, step) => call(step)).flat(),
  ])
}
