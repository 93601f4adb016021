// A project with more of everything than a briefing has room for.

export const ACTOR = "claude-0b7e1c52"

const AREAS = ["checkout", "invoices", "refunds", "catalogue", "shipping", "accounts"]
const numbered = <A>(count: number, make: (area: string, at: number) => A) =>
  Array.from({ length: count }, (_, at) => make(AREAS[at % AREAS.length], at))

const tasks = numbered(60, (area, at) => ({
  key: `t${at}`,
  title: `Move the ${area} worker (${at}) off the legacy orders_v1 table, keep both in step for a release, and backfill the rows from before 2024`,
  priority: at % 3,
  criteria: numbered(
    3,
    (other) => `The nightly reconciliation of ${area} with ${other} reports no difference for seven days in a row`,
  ),
}))

const claimOf = (subject: string, predicate: string, description: string) => ({
  op: "assert_claim",
  subject,
  predicate,
  object: "repo:shop",
  description,
})

/** Each is at least as long as a lesson, 35 tokens. */
const memory = [
  ...numbered(20, (area, at) =>
    claimOf(
      `policy:p${at}`,
      "POLICY_APPLIES_TO",
      `Give each public function of ${area} an explicit return type, and a test on each side of boundary ${at}, whatever its callers do`,
    ),
  ),
  ...numbered(20, (area, at) =>
    claimOf(
      `decision:d${at}`,
      "DECIDED",
      `Queue the jobs of ${area} in PostgreSQL, so that job ${at} commits with the order that caused it and is never lost in a restart or run twice`,
    ),
  ),
]

/** `ACTOR` has two claims and a full inbox. Sixty tasks, forty rules and decisions, and a rule that waits for review. */
export const makeBusy = async (machine) => {
  machine.write("../plan.json", JSON.stringify({ plan: "busy", tasks }))
  machine.write("../memory.json", JSON.stringify({ operations: memory }))
  await machine.orlop("task", "apply", "../plan.json")
  await machine.orlop("graph", "mutate", "--file", "../memory.json")
  await machine.sh("CLAUDE_CODE_SESSION_ID=other orlop record --type preference --summary 'Sort imports by path'")
  for (const id of ["shop-1", "shop-2"]) {
    await machine.orlop("task", "claim", id, "--as", ACTOR)
    for (const area of AREAS.slice(0, 3)) {
      const note = `@${ACTOR} the backfill of ${area} stopped at row 1,204,331 with a lock timeout; I have lowered the batch size to 500 and started it again, so check its log before you go on with the second half`
      await machine.orlop("task", "note", id, note, "--as", "ada")
    }
  }
  await machine.orlop("task", "claim", "shop-3", "--as", "grace", "--lease", "1s")
}
