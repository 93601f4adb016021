import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  actorField,
  command,
  marked,
  operationWithLocalStep,
  optional,
  wholeNumber,
  withDefault,
} from "../contract/mod.ts"
import { counted } from "../platform/mod.ts"
import { catchUp, projectErrors } from "../project/mod.ts"
import { type Briefing, briefing, type TaskView, UNTRUSTED } from "../task/mod.ts"
import { isUnattended, withHandover } from "./handover/briefing.ts"
import { fromMemory } from "./joins/task-memory.ts"
import type { SessionMemory } from "./nudges/briefing.ts"
import { hardRulesWithin, quoted, tokensIn, tokensInAll } from "./nudges/fitting.ts"
import { type Loaded, NOTHING_LOADED } from "./nudges/loaded.ts"
import { scopeOfCaller } from "./nudges/scope.ts"
import { fitted, type Line, type Section } from "./sections.ts"

const ITEMS_PER_SECTION = 8

/** The lessons that lead it, and one more entry. */
const LEAST_MEMORY = 4
const SHORT_TITLE = 60
const SHORT_MESSAGE = 40

const titleOf = ({ title, untrusted }: Pick<TaskView, "title" | "untrusted">, width?: number): string =>
  untrusted ? `[${UNTRUSTED}] ${JSON.stringify(quoted(title, width))}` : quoted(title, width)

const claimLines = (task: TaskView): ReadonlyArray<Line> => {
  const note = task.notes.at(-1)
  const lease = ` (${task.stale ? "lease expired; claim it again" : `until ${task.claim?.expires_at}`})`
  const details = [
    ...task.criteria
      .filter(({ checked }) => !checked)
      .map(
        ({ index, text, verify }) => `  - unmet ${index}${verify === null ? "" : " (run by done)"}: ${quoted(text)}`,
      ),
    ...(note
      ? [`  - last note, by ${quoted(note.actor)}${note.untrusted ? ` [${UNTRUSTED}]` : ""}: ${quoted(note.text, 240)}`]
      : []),
  ]
  return [
    {
      text: `- ${task.id}: ${titleOf(task)}${lease}`,
      short: `- ${task.id}: ${titleOf(task, SHORT_TITLE)}${task.stale ? lease : ""}`,
    },
    ...details.map((text) => ({ text, isDetail: true })),
  ]
}

const workLoop = (as: ReadonlyArray<string>): Section => {
  const short = `\`${command`task claim --next ${as}`}\`; \`${command`task note ID TEXT ${as}`}\` as you go; \`${command`task check ID N ${as}`}\` once a criterion is true; \`${command`task done ID ${as}`}\`. On exit 2, follow the hint.`
  const more = `\`${command`task release ID -m WHY ${as}`}\` hands a task back. \`${command`task add TITLE --from ID ${as}`}\` files other work.`
  return { heading: "## Work loop", lines: [{ text: `${short}\n${more}`, short }], least: 1 }
}

/** Where room is short, a long entry gives only its first line. It then counts as untold, so a hook can still tell it. */
const memoryLine = (text: string, budget: number): Line =>
  tokensIn(text) > budget / 8 ? { text, short: text.replace(/\n.*/s, " …") } : { text }

const inboxLine = ({ kind, task, from, text }: Briefing["inbox"][number]): Line => {
  const cutTo = (width?: number) => `- ${kind} on ${task} from ${quoted(from)}${text ? `: ${quoted(text, width)}` : ""}`
  return { text: cutTo(), short: cutTo(SHORT_MESSAGE) }
}

const readyLine = (task: Briefing["ready"][number]): Line => {
  const cutTo = (width?: number) => `- ${task.id} P${task.priority}: ${titleOf(task, width)}`
  return { text: cutTo(), short: cutTo(SHORT_TITLE) }
}

/** Says what a section leaves out, given how many of its lines are shown. */
const rest =
  (total: number, noun: string, shownBy: string): Section["omitting"] =>
  (shown) => [{ count: total - shown, noun: [noun], shownBy }]

const memorySection = (memory: SessionMemory | undefined, budget: number): Section => ({
  heading: `## Memory: \`${command`search WORDS`}\` finds more`,
  lines: memory?.others.map(({ text }) => memoryLine(text, budget)) ?? [],
  least: LEAST_MEMORY,
  omitting: memory?.omitting,
})

const sectionsOf = (
  { claims, inbox, ready, readyTotal, stale }: Briefing,
  memory: SessionMemory | undefined,
  as: ReadonlyArray<string>,
  budget: number,
): ReadonlyArray<Section> => [
  { heading: "## Your claims", lines: claims.flatMap(claimLines), least: Math.min(claims.length, 2) },
  workLoop(as),
  memorySection(memory, budget),
  {
    heading: `## Ready (${counted(readyTotal, "task")})`,
    lines: readyTotal === 0 ? [{ text: "Nothing is ready." }] : ready.map(readyLine),
    least: 1,
    omitting: rest(readyTotal, "ready task", command`task ready --limit ${readyTotal} ${as}`),
  },
  {
    heading: `## Inbox (${inbox.length}): \`${command`task inbox ${as}`}\``,
    lines: inbox.slice(-ITEMS_PER_SECTION).map(inboxLine),
    least: 1,
    omitting: rest(inbox.length, "inbox item", command`task inbox --limit ${inbox.length} ${as}`),
  },
  {
    heading: "## For the user",
    lines: memory?.waiting
      ? [
          {
            text: `Tell them that ${counted(memory.waiting, "rule or decision from an agent waits", "rules and decisions from agents wait")} for review: \`${command`graph rules --waiting`}\``,
          },
        ]
      : [],
    least: 1,
  },
  {
    heading: "## Stale claims, free to take over",
    lines: stale.map(({ id, holder = "" }) => ({ text: `- ${id}, left by ${quoted(holder)}` })),
  },
]

const headingOf = ({ project }: Pick<Briefing, "project">) =>
  `# Orlop${project === null ? "" : `: ${quoted(project, 30)}`}`

const openingOf = ({ project, actor }: Briefing) =>
  `${headingOf({ project })}\nYou are ${quoted(actor.name, 60)}${actor.named ? "." : ", unnamed. If other agents work here, claim and finish with --as NAME."}`

interface Request {
  readonly budget: number
  /** The most tokens, even for hard rules. */
  readonly ceiling?: number
  readonly as?: string
  /** For an agent that Orlop has given a task: rules and memory, and nothing of other work. */
  readonly unattended?: boolean
  /** What the agent has from its instruction files, and so is not told. */
  readonly loaded?: Loaded
}

/** The briefing, and the memory that found room in it. */
export const briefingText = Effect.fnUntraced(function* (request: Request) {
  const { budget, ceiling = Number.POSITIVE_INFINITY, as, loaded = NOTHING_LOADED } = request
  const found = yield* briefing({ as }, ITEMS_PER_SECTION)
  const scope = yield* scopeOfCaller()
  const titles = found.claims.map(({ title }) => title)
  const memory = yield* fromMemory(({ memoryForSession }, project) =>
    memoryForSession(project, scope, titles, budget, loaded),
  )
  const asFlag = as === undefined ? [] : ["--as", as]
  const opening = request.unattended ? headingOf(found) : openingOf(found)
  const hard = hardRulesWithin(memory?.hard ?? [], ceiling - tokensIn(opening))
  const hardLines = [...hard.kept.map(({ text }) => text), ...hard.notice]
  const head = [opening, ...(hardLines.length > 0 ? ["", "## Hard rules", ...hardLines] : [])]
  const lines = fitted(
    request.unattended ? [memorySection(memory, budget)] : sectionsOf(found, memory, asFlag, budget),
    // Hard rules take none of the budget: however many there are, an agent still needs the rest.
    Math.min(budget - tokensIn(opening), ceiling - tokensInAll(head)),
    (tokens) => command`prime --budget ${Math.ceil((tokensIn(opening) + tokens) / 100) * 100 + 100} ${asFlag}`,
  )
  return {
    text: [...head, ...lines].join("\n"),
    entries: [...hard.kept, ...(memory?.others ?? []).filter(({ text }) => lines.includes(text))],
  }
})

const Priming = Schema.Struct({
  budget: withDefault(wholeNumber(50), 800, "the tokens to use, at four bytes each, beside hard rules"),
  as: actorField("the actor to brief (default: ORLOP_ACTOR, else the harness session, else you)"),
})

export const prime = operationWithLocalStep({
  path: "prime",
  description:
    "brief an agent at the start of a session: hard rules, the work loop, its claims, memory and what is ready",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  coreTool: [],
  input: Schema.Struct({
    ...Priming.fields,
    unattended: marked("report", optional(Schema.Boolean, "Orlop started the agent")),
  }),
  output: Schema.Struct({ prime: Schema.String }),
  errors: projectErrors,
  local: {
    args: Priming,
    run: Effect.fnUntraced(function* (args, send) {
      yield* catchUp({ limit: "3 seconds" })
      const { prime } = yield* send({ ...args, ...((yield* isUnattended) && { unattended: true }) })
      return { prime: yield* withHandover(prime) }
    }),
  },
  run: (input) => Effect.map(briefingText(input), ({ text }) => ({ prime: text })),
  render: ({ prime }) => prime,
})
