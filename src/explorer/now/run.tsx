// A run's report: each task's outcome, cost, evidence and change.
import { useMemo } from "preact/hooks"
import { command } from "../../contract/mod.ts"
import { counted } from "../../platform/mod.ts"
import { durationText, knownDollars, minuteText, sentence } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Changed, changedIn, Diff } from "../parts/diff.tsx"
import { Badge, Card, Facts, Page } from "../parts/layout.tsx"
import { Sources } from "../parts/source.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold, PathText } from "../parts/text.tsx"
import { param, to } from "../router.ts"
import { filesInPatch } from "../sessions/edits.ts"
import { EvidenceRows } from "../tasks/evidence.tsx"
import { useRead } from "../use-read.ts"
import { whileUnderWay } from "./activity.ts"
import { Progress, type Run, RunState, type RunTask, standingOf } from "./progress.tsx"

/** A larger change starts with its files folded. */
const FEW_FILES = 6

const Patch = ({ id, patch }: { readonly id: string; readonly patch: string }) => {
  const files = useMemo(() => filesInPatch(patch), [patch])
  return files.length === 0 ? (
    <p class="quiet small">It changed no file.</p>
  ) : (
    <div class="stack close">
      {files.map(({ path, lines }) => (
        <Fold
          key={path}
          name={`${id}:${path}`}
          class="call"
          open={files.length <= FEW_FILES}
          summary={
            <>
              <PathText path={path} />
              <Changed {...changedIn(lines)} />
            </>
          }
        >
          {() => (
            <>
              {lines.length > 0 ? <Diff lines={lines} /> : <p class="result quiet small">It has no lines to show.</p>}
              <a class="result small" href={to("file", { path })}>
                Who changed {path}
              </a>
            </>
          )}
        </Fold>
      ))}
    </div>
  )
}

const Change = ({ id }: { readonly id: string }) => (
  <Loaded from={useRead("explorer diff", { id })}>
    {({ patch, is_cut }) => (
      <>
        <Patch id={id} patch={patch} />
        {is_cut && <p class="notice">This is only the start of the change.</p>}
        {is_cut && <Command line={command`task diff ${id}`} />}
      </>
    )}
  </Loaded>
)

const Proof = ({ id }: { readonly id: string }) => (
  <Loaded from={useRead("task show", { id })}>
    {({ evidence, status }) => (
      <>
        {evidence.length > 0 ? <EvidenceRows evidence={evidence} /> : <p class="quiet small">None was recorded.</p>}
        {status === "done" && !evidence.some(({ landed }) => landed) && <Command line={command`task land ${id}`} />}
      </>
    )}
  </Loaded>
)

const Work = ({ task: { id, reason, branch, attempts, flags, sessions } }: { readonly task: RunTask }) => (
  <>
    {flags.map((flag) => (
      <p key={flag} class="notice">
        Check this: it {flag}.
      </p>
    ))}
    <Facts
      of={[
        [
          "Task",
          <a key="task" href={to("task", { id })}>
            {id}
          </a>,
        ],
        ["Outcome", `${sentence(reason)}${attempts > 1 ? `, after ${counted(attempts, "attempt")}` : ""}`],
        ["Branch", branch && <code key="branch">{branch}</code>],
        [
          "Spent in",
          sessions.length > 0 && <Sources key="sessions" references={sessions.map((each) => `session:${each}`)} />,
        ],
      ]}
    />
    {branch && (
      <>
        <h3>Evidence</h3>
        <Proof id={id} />
        <h3>Change</h3>
        <Change id={id} />
      </>
    )}
  </>
)

export const TaskSummary = ({ task }: { readonly task: RunTask }) => {
  const [[name, tone], { diffstat, cost_usd, flags, branch }] = [standingOf(task), task]
  return (
    <>
      {flags.length > 0 && <Badge tone="warn">check this</Badge>}
      {diffstat && diffstat.files > 0 && (
        <span class="wide">
          <Changed added={diffstat.insertions} removed={diffstat.deletions} />
        </span>
      )}
      {(branch || cost_usd !== 0) && (
        <span class="tally">{cost_usd === null ? "cost unknown" : knownDollars(cost_usd)}</span>
      )}
      <Badge tone={tone}>{name}</Badge>
    </>
  )
}

const Report = ({ run }: { readonly run: Run }) => (
  <>
    <Card title="Progress">
      <Progress run={run} />
    </Card>
    <div class="card flush">
      <ul class="bare folds">
        {run.tasks.map((task) => (
          <li key={task.id}>
            <Fold
              name={task.id}
              summary={
                <>
                  <span class="clamp grow title">{task.title || task.id}</span>
                  <TaskSummary task={task} />
                </>
              }
            >
              {() => <Work task={task} />}
            </Fold>
          </li>
        ))}
      </ul>
    </div>
  </>
)

const spanOf = ({ agent, started_at, ended_at }: Run): string =>
  [agent, minuteText(started_at), ended_at && durationText(Date.parse(ended_at) - Date.parse(started_at))]
    .filter(Boolean)
    .join(" · ")

export const RunView = () => {
  const id = param("id")
  const report = useRead("explorer run", { id }, whileUnderWay)
  const shown = report.data?.run
  const tools = shown && (
    <>
      <span class="quiet small">{spanOf(shown)}</span>
      <RunState run={shown} />
    </>
  )
  return (
    <Page title={sentence(shown?.id ?? id ?? "run")} under={["Now", "now"]} tools={tools}>
      <Loaded from={report}>
        {({ run }) =>
          run ? (
            <Report run={run} />
          ) : (
            <div class="card">
              <Empty
                title={id ? `There is no run ${id}` : "This project has had no run"}
                command={command`run --agent claude --max-usd 20`}
              />
            </div>
          )
        }
      </Loaded>
    </Page>
  )
}
