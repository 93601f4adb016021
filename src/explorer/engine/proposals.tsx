import { command, shellQuote } from "../../contract/mod.ts"
import type { Proposal } from "../../engine/mod.ts"
import { counted, field, groupBy, textField } from "../../platform/mod.ts"
import { plainText, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card, Facts, When } from "../parts/layout.tsx"
import { Empty } from "../parts/states.tsx"
import { Fold, LongText, Worded } from "../parts/text.tsx"
import { param, to, withParams } from "../router.ts"
import { TaskLink, useTasks } from "../tasks/shared.tsx"
import { useRead } from "../use-read.ts"

export const trailOf = (about: string | undefined): string => withParams({ about, limit: undefined })

/** Names the project that a request is for. The engine is one for the whole store, and some requests are for none. */
export type ProjectOf = (request: unknown) => string | undefined

export const useProjectOf = (): ProjectOf | undefined => {
  const { data, trouble } = useRead("project list", { all: true }, { everywhere: true })
  const projectOf: ProjectOf = (request) => {
    const id = textField(field(request, "parameters"), "project")
    return data?.projects.find((each) => each.id === id)?.name ?? id
  }
  return data || trouble ? projectOf : undefined
}

const factsOf = (parameters: Readonly<Record<string, unknown>>) =>
  Object.entries(parameters).map(([name, value]) => [words(name), plainText(value)] as const)

/** Orlop's own chores name a project and an item. What another plugin's fields mean is not known here. */
const Request = ({
  proposal: { id, goal_id, request },
  project,
}: {
  readonly proposal: Proposal
  readonly project?: string
}) => {
  const parameters = request?.parameters ?? {}
  const [item, text] = [textField(parameters, "task", "id"), textField(parameters, "text")]
  const task = useTasks(item && project ? [item] : [], project).get(item ?? "")
  const goal = [
    "Goal",
    <a key="goal" href={trailOf(goal_id)}>
      {goal_id}
    </a>,
  ] as const
  if (project === undefined) return <Facts of={[goal, ...factsOf(parameters)]} />
  const runs = Array.isArray(parameters.command) && parameters.command.map((word) => shellQuote(String(word))).join(" ")
  return (
    <>
      <Facts
        of={[
          ["Project", project],
          ["Task", task && <TaskLink key="task" id={task.id} task={task} project={project} />],
          ["Runs", runs && <code key="runs">{runs}</code>],
          ["In", textField(parameters, "repository")],
          goal,
        ]}
      />
      {text && (
        <Fold name={`${id}-text`} class="aside" summary={<span>What the agent would be told</span>}>
          {() => <LongText text={text} />}
        </Fold>
      )}
      <Fold name={`${id}-fields`} class="aside" summary={<span>All that an approval covers</span>}>
        {() => <Facts of={factsOf(parameters)} />}
      </Fold>
    </>
  )
}

/** Those of the project on show, and those of none. Other projects' are counted, each with a link. */
export const Pending = ({
  proposals,
  projectOf,
}: {
  readonly proposals: ReadonlyArray<Proposal>
  readonly projectOf: ProjectOf
}) => {
  const isOwn = ({ request }: Proposal) =>
    [undefined, param("project") ?? projectOf(request)].includes(projectOf(request))
  const own = proposals.filter(isOwn)
  const others = groupBy(
    proposals.filter((each) => !isOwn(each)),
    ({ request }) => projectOf(request),
  )
  return (
    <Card title="Waiting for your approval" count={own.length}>
      {Array.from(others, ([project, { length }]) => (
        <p key={project} class="notice">
          <a href={to("engine", { project })}>
            {counted(length, "proposal")} in {project}
          </a>
        </p>
      ))}
      {own.length === 0 && (
        <Empty title={others.size > 0 ? "Nothing in this project needs your approval" : "Nothing needs your approval"}>
          A proposal waits here when the mode or its risk calls for a person.
        </Empty>
      )}
      <ul class="rows">
        {own.map((proposal) => (
          <li key={proposal.id} class="lesson">
            <div class="row">
              <a data-row class="grow title" href={trailOf(proposal.id)}>
                <Worded text={proposal.summary} />
              </a>
              <Badge tone={proposal.risk === "low" ? "plain" : "warn"}>{words(proposal.risk)} risk</Badge>
              <span class="quiet small">
                <When at={proposal.created_at} />
              </span>
            </div>
            <Request proposal={proposal} project={projectOf(proposal.request)} />
            <div class="row tight">
              <Command line={command`engine autonomy proposals approve ${proposal.id}`} />
              <Command line={command`engine autonomy proposals reject ${proposal.id}`} />
            </div>
          </li>
        ))}
      </ul>
    </Card>
  )
}
