import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { actorField, command, operation, wholeNumber, withDefault } from "../contract/mod.ts"
import { counted } from "../platform/mod.ts"
import { projectErrors } from "../project/mod.ts"
import { type Briefing, briefing, type TaskView, UNTRUSTED } from "../task/mod.ts"
import type { SessionMemory } from "./nudges/briefing.ts"
import { hardRulesWithin, quoted, tokensIn, tokensInAll } from "./nudges/fitting.ts"
import { scopeOfCaller } from "./nudges/scope.ts"
import { fitted, type Section } from "./sections.ts"
import { fromMemory } from "./task-memory.ts"

const ITEMS_PER_SECTION = 8

const titleOf = ({ title, untrusted }: Pick<TaskView, "title" | "untrusted">): string =>
  untrusted ? `[${UNTRUSTED}] ${JSON.stringify(quoted(title))}` : quoted(title)

const claimLines = (task: TaskView): ReadonlyArray<string> => {
  const note = task.notes.at(-1)
  return [
    `- ${task.id}: ${titleOf(task)} (${task.stale ? "lease expired; claim it again" : `until ${task.claim?.expires_at}`})`,
    ...task.criteria
      .filter(({ checked }) => !checked)
      .map(
        ({ index, text, verify }) => `  - unmet ${index}${verify === null ? "" : " (run by done)"}: ${quoted(text)}`,
      ),
    ...(note
      ? [`  - last note, by ${quoted(note.actor)}${note.untrusted ? ` [${UNTRUSTED}]` : ""}: ${quoted(note.text, 240)}`]
      : []),
  ]
}

const workLoop = (as: ReadonlyArray<string>): Section => ({
  heading: "## Work loop",
  lines: [
    `1. \`${command`task claim --next ${as}`}\` takes a task and prints its criteria.`,
    `2. \`${command`task note ID TEXT ${as}`}\` records progress and renews your lease.`,
    `3. \`${command`task check ID N ${as}`}\` ticks a criterion, only once it is true.`,
    `4. \`${command`task done ID ${as}`}\` closes it; \`${command`task release ID -m WHY ${as}`}\` hands it back.`,
    `File other work that you find with \`${command`task add TITLE --from ID ${as}`}\`.`,
    "Exit 2 is a refusal, not a crash: do what its hint says. Every command takes --json.",
  ],
})

/** Says what a section leaves out, given how many of its lines are shown. */
const rest =
  (total: number, noun: string, shownBy: string): Section["omitting"] =>
  (shown) => [{ count: total - shown, noun: [noun], shownBy }]

const sectionsOf = (
  { claims, inbox, ready, readyTotal, stale }: Briefing,
  memory: SessionMemory | undefined,
  as: ReadonlyArray<string>,
): ReadonlyArray<Section> => [
  { heading: "## Your claims", lines: claims.flatMap(claimLines) },
  workLoop(as),
  {
    heading: `## Memory: \`${command`search WORDS`}\` finds more`,
    lines: memory?.others.map(({ text }) => text) ?? [],
    omitting: memory?.omitting,
  },
  {
    heading: "## For the user",
    lines: memory?.waiting
      ? [
          `Tell them that ${counted(memory.waiting, "rule or decision from an agent waits", "rules and decisions from agents wait")} for their review: \`${command`graph rules --waiting`}\``,
        ]
      : [],
  },
  {
    heading: `## Inbox (${inbox.length}): \`${command`task inbox ${as}`}\``,
    lines: inbox
      .slice(-ITEMS_PER_SECTION)
      .map(
        ({ kind, task, from, text }) => `- ${kind} on ${task} from ${quoted(from)}${text ? `: ${quoted(text)}` : ""}`,
      ),
    omitting: rest(inbox.length, "inbox item", command`task inbox --limit ${inbox.length} ${as}`),
  },
  {
    heading: `## Ready (${counted(readyTotal, "task")})`,
    lines:
      readyTotal === 0
        ? ["Nothing is ready."]
        : ready.map((task) => `- ${task.id} P${task.priority}: ${titleOf(task)}`),
    omitting: rest(readyTotal, "ready task", command`task ready --limit ${readyTotal} ${as}`),
  },
  {
    heading: "## Stale claims, free to take over",
    lines: stale.map(({ id, holder = "" }) => `- ${id}, left by ${quoted(holder)}`),
  },
]

const openingOf = ({ project, actor }: Briefing) =>
  `# Orlop${project === null ? "" : `: ${quoted(project, 30)}`}\nYou are ${quoted(actor.name, 60)}${actor.named ? "." : ", unnamed. If other agents work here, claim and finish with --as NAME."}`

interface Request {
  readonly budget: number
  /** The most tokens, even for hard rules. */
  readonly ceiling?: number
  readonly as?: string
}

/** The briefing, and the memory that found room in it. */
export const briefingText = Effect.fnUntraced(function* ({ budget, ceiling = Number.POSITIVE_INFINITY, as }: Request) {
  const found = yield* briefing({ as }, ITEMS_PER_SECTION)
  const scope = yield* scopeOfCaller()
  const titles = found.claims.map(({ title }) => title)
  const memory = yield* fromMemory(({ memoryForSession }, project) => memoryForSession(project, scope, titles, budget))
  const asFlag = as === undefined ? [] : ["--as", as]
  const opening = openingOf(found)
  const hard = hardRulesWithin(memory?.hard ?? [], ceiling - tokensIn(opening))
  const hardLines = [...hard.kept.map(({ text }) => text), ...hard.notice]
  const head = [opening, ...(hardLines.length > 0 ? ["", "## Hard rules", ...hardLines] : [])]
  // However many hard rules there are, an agent still needs its claims and the work loop.
  const room = Math.max(budget - tokensInAll(head), hardLines.length > 0 ? budget / 2 : 0)
  const lines = fitted(
    sectionsOf(found, memory, asFlag),
    Math.min(room, ceiling - tokensInAll(head)),
    (tokens) => command`prime --budget ${Math.ceil((tokensInAll(head) + tokens) / 100) * 100 + 100} ${asFlag}`,
  )
  return {
    text: [...head, ...lines].join("\n"),
    entries: [...hard.kept, ...(memory?.others ?? []).filter(({ text }) => lines.includes(text))],
  }
})

export const prime = operation({
  path: "prime",
  description:
    "brief an agent at the start of a session: hard rules, the work loop, its claims, memory and what is ready",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  coreTool: [],
  input: Schema.Struct({
    budget: withDefault(wholeNumber(50), 800, "the tokens to use, at four bytes each; only hard rules go beyond"),
    as: actorField("the actor to brief (default: ORLOP_ACTOR, else the harness session, else you)"),
  }),
  output: Schema.Struct({ prime: Schema.String }),
  errors: projectErrors,
  run: (input) => Effect.map(briefingText(input), ({ text }) => ({ prime: text })),
  render: ({ prime }) => prime,
})
