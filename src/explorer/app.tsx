import type { FunctionComponent } from "preact"
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks"
import { command } from "../contract/mod.ts"
import { Arrival } from "./arrival.tsx"
import { EngineView } from "./engine/view.tsx"
import { SHORTCUTS } from "./keyboard.ts"
import { useLive } from "./live.ts"
import { InboxView } from "./memory/inbox.tsx"
import { QualityView } from "./memory/quality.tsx"
import { MemoryView } from "./memory/view.tsx"
import { RunView } from "./now/run.tsx"
import { NowView } from "./now/view.tsx"
import { FailureView } from "./overview/failure.tsx"
import { OverviewView } from "./overview/view.tsx"
import { Connection, Gate } from "./parts/connection.tsx"
import { Page } from "./parts/layout.tsx"
import { Empty, Failure } from "./parts/states.tsx"
import { currentView, param, subject, to, useLocation, type View, withParams } from "./router.ts"
import { FileView } from "./sessions/file.tsx"
import { SessionsView } from "./sessions/list.tsx"
import { TranscriptView } from "./sessions/transcript.tsx"
import { type Section, Sidebar } from "./sidebar.tsx"
import { SpendView } from "./spend/view.tsx"
import { BoardView } from "./tasks/board.tsx"
import { DependenciesView } from "./tasks/dependencies.tsx"
import { TaskView } from "./tasks/detail.tsx"
import { TaskListView } from "./tasks/list.tsx"
import { useRead } from "./use-read.ts"

interface Entry {
  readonly section: Section
  readonly view: FunctionComponent
  /** Set if it shows one project's own things: the view that stands for it in another project. */
  readonly ofProject?: View
}

const VIEWS: Readonly<Record<View, Entry>> = {
  now: { section: "now", view: NowView },
  run: { section: "now", view: RunView, ofProject: "now" },
  "": { section: "", view: OverviewView },
  failure: { section: "", view: FailureView },
  spend: { section: "spend", view: SpendView },
  sessions: { section: "sessions", view: SessionsView },
  session: { section: "sessions", view: TranscriptView },
  file: { section: "sessions", view: FileView },
  tasks: { section: "tasks", view: BoardView, ofProject: "tasks" },
  "tasks/list": { section: "tasks", view: TaskListView, ofProject: "tasks/list" },
  "tasks/graph": { section: "tasks", view: DependenciesView, ofProject: "tasks/graph" },
  task: { section: "tasks", view: TaskView, ofProject: "tasks" },
  memory: { section: "memory", view: MemoryView, ofProject: "memory" },
  "memory/inbox": { section: "memory", view: InboxView, ofProject: "memory/inbox" },
  "memory/quality": { section: "memory", view: QualityView, ofProject: "memory/quality" },
  engine: { section: "engine", view: EngineView },
}

const Nowhere = () => (
  <Page title="No such page">
    <Empty title="Nothing is at this address">
      <a href={to("")}>Go to the overview</a>
    </Empty>
  </Page>
)

/** The page never picks a project, since the commands that it shows would write to it. */
const NoProject = ({ section, projects }: { readonly section: Section; readonly projects: ReadonlyArray<string> }) => (
  <Page title={section === "memory" ? "Memory" : section === "now" ? "Run" : "Tasks"}>
    <div class="card">
      <Empty
        title="No project is chosen"
        command={
          section === "memory"
            ? command`record --type decision --summary "What was decided" --rationale "Why"`
            : command`task add "What is to be done"`
        }
      >
        A repository gets its project from the first task or memory that is written in it.
      </Empty>
      {projects.length > 0 && (
        <nav class="row choices" aria-label="Projects">
          <span class="quiet">Or open</span>
          {projects.map((project) => (
            <a key={project} data-row class="chip" href={withParams({ project })}>
              {project}
            </a>
          ))}
        </nav>
      )}
    </div>
  </Page>
)

/** A view that throws leaves the rest of the page working. */
const Guarded = ({ view: Shown }: { readonly view: FunctionComponent }) => {
  const [error, retry] = useErrorBoundary()
  return error ? <Failure trouble={{ error: "unexpected", message: String(error) }} retry={retry} /> : <Shown />
}

const Shortcuts = () => (
  <dialog aria-labelledby="shortcuts">
    <header>
      <h2 id="shortcuts">Keyboard</h2>
      <button type="button" onClick={() => document.querySelector("dialog")?.close()}>
        Close
      </button>
    </header>
    <dl class="facts">
      {SHORTCUTS.map(([keys, does]) => (
        <div key={does}>
          <dt>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dt>
          <dd>{does}</dd>
        </div>
      ))}
    </dl>
  </dialog>
)

const Explorer = (props: { readonly isArriving: boolean }) => {
  const main = useRef<HTMLElement>(null)
  const [isArriving, setArriving] = useState(props.isArriving)
  const list = useRead("project list", {}, { everywhere: true })
  const projects = list.data?.projects.map(({ name }) => name) ?? []
  const entry = Object.entries(VIEWS).find(([name]) => name === currentView())?.[1]
  const place = subject()

  // The link that was followed may be gone, so the keyboard starts again from the new view.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true })
    if (currentView() !== "") setArriving(false)
  }, [place])

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Sidebar
        section={entry?.section}
        projects={projects}
        urlIn={(project) => (entry?.ofProject ? to(entry.ofProject, { project }) : withParams({ project }))}
      />
      <main ref={main} tabIndex={-1} aria-busy={list.isLoading}>
        {isArriving && currentView() === "" ? (
          <Arrival onArrived={() => setArriving(false)} />
        ) : entry?.ofProject && param("project") === undefined ? (
          <NoProject section={entry.section} projects={projects} />
        ) : (
          <Guarded key={place} view={entry?.view ?? Nowhere} />
        )}
      </main>
      <Connection />
      <Shortcuts />
    </>
  )
}

/** Nothing is read before the daemon's first news, so that no change can fall between the two. */
export const App = ({ isArriving }: { readonly isArriving: boolean }) => {
  useLocation()
  const { hasNews, trouble } = useLive(({ news, trouble }) => ({ hasNews: news !== undefined, trouble }))
  return hasNews ? <Explorer isArriving={isArriving} /> : trouble ? <Gate trouble={trouble} /> : null
}
