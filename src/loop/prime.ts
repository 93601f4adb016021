import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, counted, NonBlank, operation, optional, wholeNumber, withDefault } from "../contract/mod.ts"
import { projectErrors } from "../project/mod.ts"
import { type Briefing, briefing, type TaskView, UNTRUSTED } from "../task/mod.ts"
import { quoted, tokensIn } from "./nudges/quoting.ts"
import { scopeOfCaller } from "./nudges/scope.ts"
import { fromMemory } from "./task-memory.ts"

const ITEMS_PER_SECTION = 8

/** A part of the briefing. Its heading appears only if one of its lines does. */
interface Section {
  readonly heading: string
  readonly lines: ReadonlyArray<string>
}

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

const sectionsOf = (
  { claims, inbox, ready, readyTotal, stale }: Briefing,
  memory: ReadonlyArray<string>,
  as: ReadonlyArray<string>,
): ReadonlyArray<Section> => [
  { heading: "## Your claims", lines: claims.flatMap(claimLines) },
  workLoop(as),
  { heading: `## Memory: \`${command`search WORDS`}\` finds more`, lines: memory },
  {
    heading: `## Inbox (${inbox.length}): \`${command`task inbox ${as}`}\``,
    lines: inbox
      .slice(-ITEMS_PER_SECTION)
      .map(
        ({ kind, task, from, text }) => `- ${kind} on ${task} from ${quoted(from)}${text ? `: ${quoted(text)}` : ""}`,
      ),
  },
  {
    heading: `## Ready (${counted(readyTotal, "task")})`,
    lines:
      readyTotal === 0
        ? ["Nothing is ready."]
        : ready.map((task) => `- ${task.id} P${task.priority}: ${titleOf(task)}`),
  },
  {
    heading: "## Stale claims, free to take over",
    lines: stale.map(({ id, holder = "" }) => `- ${id}, left by ${quoted(holder)}`),
  },
]

/** Gives each section a line in turn until the budget is spent, so that a long one cannot crowd the others out. */
const fitted = (opening: string, sections: ReadonlyArray<Section>, budget: number): string => {
  let left = budget - tokensIn(opening)
  const parts = sections.map((section) => ({ ...section, kept: 0 }))
  for (let round = 0; parts.some(({ kept }) => kept === round); round++) {
    for (const part of parts.filter(({ kept, lines }) => kept === round && round < lines.length)) {
      const cost = tokensIn(part.lines[round] ?? "") + (round === 0 ? tokensIn(`\n${part.heading}`) : 0)
      if (cost > left) continue
      left -= cost
      part.kept++
    }
  }
  return [
    opening,
    ...parts.flatMap(({ heading, lines, kept }) => (kept === 0 ? [] : ["", heading, ...lines.slice(0, kept)])),
  ].join("\n")
}

const openingOf = ({ project, actor }: Briefing): string =>
  `# Orlop${project === null ? "" : `: ${quoted(project, 30)}`}\nYou are ${quoted(actor.name, 60)}${actor.named ? "." : ", unnamed. If other agents work here, claim and finish with --as NAME."}`

/** The briefing, and the keys of the memory that found room in it. */
export const briefingText = ({ budget, as }: { readonly budget: number; readonly as?: string | undefined }) =>
  Effect.gen(function* () {
    const found = yield* briefing({ as }, ITEMS_PER_SECTION)
    const scope = yield* scopeOfCaller()
    const titles = found.claims.map(({ title }) => title)
    const memory = yield* fromMemory(({ entriesForSession }, project) => entriesForSession(project, scope, titles))
    const sections = sectionsOf(
      found,
      memory.map(({ text }) => text),
      as === undefined ? [] : ["--as", as],
    )
    const text = fitted(openingOf(found), sections, budget)
    return { text, keys: memory.flatMap((entry) => (text.includes(entry.text) ? entry.key : [])) }
  })

export const prime = operation({
  path: "prime",
  description:
    "brief an agent at the start of a session: the work loop, its claims and inbox, memory and what is ready",
  effect: "reads",
  input: Schema.Struct({
    budget: withDefault(wholeNumber(50), 800, "the most tokens to use, at four bytes each"),
    as: optional(NonBlank, "the actor to brief (default: ORLOP_ACTOR, else the harness session, else you)"),
  }),
  output: Schema.Struct({ prime: Schema.String }),
  errors: projectErrors,
  run: (input) => Effect.map(briefingText(input), ({ text }) => ({ prime: text })),
  render: ({ prime }) => prime,
})
