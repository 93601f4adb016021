import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { command, didYouMean, nearMatches, operation, optional } from "../../contract/mod.ts"
import { StringOrNull } from "../../platform/mod.ts"
import { TermNotFound } from "../errors.ts"
import { Name } from "../rules/fields.ts"

const PLAN = `A YAML or JSON file of tasks that task apply creates or updates, all or nothing.

plan: checkout                # with a task's key, it identifies that task on every apply
tasks:
  - key: api                  # required
    title: Add the endpoint   # required
    body: Details, in Markdown
    priority: 1               # 0 (most urgent) to 4
    type: feature
    labels: [backend]
    criteria:
      - Declined cards return 402
      - { text: Tests pass, verify: npm test }
    verify: [npm run lint]    # a criterion for each command
    after: [schema, shop-3]   # keys of this plan, else ids
    parent: checkout-epic     # a key or an id
    from: shop-2              # where it was discovered
    assignee: ada
    needs: [gpu]
    defer: 2027-03-01         # a date, a duration or forever`

const GLOSSARY: Readonly<Record<string, string>> = {
  actor: "Who a command acts as: --as, else ORLOP_ACTOR, else the harness session, else the unnamed local user.",
  binding: "The pairing of one task with one GitHub issue, which task sync keeps in step.",
  blocked: "Waiting for a dependency, its own or an ancestor's, or for a child.",
  claim: "An actor's hold on a task in progress. It lasts as long as its lease.",
  closed: "Done or cancelled. Only task forget deletes a task.",
  criterion: "Something that must be true before a task is done. Criteria count from 0 and keep their numbers.",
  deferred: "Kept from being ready until a date, or indefinitely.",
  dependency: "A task that must be closed first. If it is superseded, its successor takes its place.",
  divergence: "A field that a task and its issue both changed, or a closed issue whose task could not be done.",
  eligible: "An actor is, if the task is unassigned or theirs and they have every capability that it needs.",
  event: "One entry in the append-only log. Replaying a task's events rebuilds it.",
  evidence: "Proof attached to a task: a commit, a file's hash, a URL, a session or a verify command's result.",
  force: "Sets workflow refusals aside. It needs a reason, and the log names what was overridden.",
  land: "To merge a done task's branch into the branch of your checkout, once the merged result passes its checks.",
  lease: "How long a claim lasts after its holder's last write to the task: 30 minutes unless --lease says otherwise.",
  link: "A relation that never blocks: related, discovered-from, duplicates or supersedes.",
  plan: PLAN,
  ready: "Open and not deferred, with its children, its dependencies and its ancestors' dependencies all closed.",
  review: "The state between work and done, in which a second actor closes the task or sends it back.",
  stale:
    "Of a claim: its lease has run out, or was dated by a clock that was ahead, so anyone eligible may take the task over.",
  status: "One of open, in_progress, in_review, done and cancelled.",
  trust: "This machine's leave to run one exact verify command in one project. It is no sandbox.",
  verify: "A command that ticks its criterion by exiting 0 when task done or task review runs it.",
  workspace: "A git worktree on a task's branch, where its verify commands run.",
}

export const define = operation({
  path: "task define",
  description: "explain the tracker's words; define plan gives the format of a plan file",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ term: optional(Name, "the word (default: all of them)") }),
  cli: { positionals: ["term"] },
  output: Schema.Struct({ term: StringOrNull, definition: Schema.String }),
  errors: [TermNotFound],
  run: ({ term }) => {
    const entries = Object.entries(GLOSSARY)
    const all = entries.map(([word, text]) => `${word}: ${text.split("\n", 1)}`)
    if (term === undefined) return Either.right({ term: null, definition: all.join("\n") })
    const wanted = term.trim().toLowerCase()
    const found = entries.find(([word]) => word === (wanted === "criteria" ? "criterion" : wanted))
    if (found) return Either.right({ term: found[0], definition: found[1] })
    const message = `"${term}" is not in the glossary${didYouMean(nearMatches(term, Object.keys(GLOSSARY)))}`
    return Either.left(new TermNotFound({ message, hint: command`task define` }))
  },
  render: ({ definition }) => definition,
})
