import type { FunctionComponent } from "preact"
import { useEffect, useErrorBoundary, useRef } from "preact/hooks"
import { EngineView } from "./engine/view.tsx"
import { SHORTCUTS } from "./keyboard.ts"
import { InboxView } from "./memory/inbox.tsx"
import { QualityView } from "./memory/quality.tsx"
import { MemoryView } from "./memory/view.tsx"
import { OverviewView } from "./overview/view.tsx"
import { Icon, IconButton } from "./parts/icon.tsx"
import { Page } from "./parts/layout.tsx"
import { Empty, Failure } from "./parts/states.tsx"
import { currentView, go, param, to, useLocation, type View } from "./router.ts"
import { SessionsView } from "./sessions/list.tsx"
import { TranscriptView } from "./sessions/transcript.tsx"
import { BoardView } from "./tasks/board.tsx"
import { DependenciesView } from "./tasks/dependencies.tsx"
import { TaskView } from "./tasks/detail.tsx"
import { TaskListView } from "./tasks/list.tsx"
import { switchTheme, useTheme } from "./theme.ts"
import { CurrentProject, useRead } from "./use-read.ts"

const SECTIONS = [
  ["", "Overview", "chart"],
  ["sessions", "Sessions", "talk"],
  ["tasks", "Tasks", "board"],
  ["memory", "Memory", "graph"],
  ["engine", "Engine", "wheel"],
] as const
type Section = (typeof SECTIONS)[number][0]

const VIEWS: Readonly<Record<View, readonly [Section, FunctionComponent]>> = {
  "": ["", OverviewView],
  sessions: ["sessions", SessionsView],
  session: ["sessions", TranscriptView],
  tasks: ["tasks", BoardView],
  "tasks/list": ["tasks", TaskListView],
  "tasks/graph": ["tasks", DependenciesView],
  task: ["tasks", TaskView],
  memory: ["memory", MemoryView],
  "memory/inbox": ["memory", InboxView],
  "memory/quality": ["memory", QualityView],
  engine: ["engine", EngineView],
}

const Nowhere = () => (
  <Page title="No such page">
    <Empty title="Nothing is at this address">
      <a href={to("")}>Go to the overview</a>
    </Empty>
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

interface SidebarProps {
  readonly section: Section | undefined
  readonly project: string | undefined
  readonly projects: ReadonlyArray<string>
}

const Sidebar = ({ section, project, projects }: SidebarProps) => {
  const isDark = useTheme() === "dark"
  return (
    <header class="sidebar">
      <a class="brand" href={to("")}>
        <img src="/ui/icon.svg" alt="" width="26" height="26" />
        Orlop
      </a>
      {project !== undefined && (
        <select
          aria-label="Project"
          value={project}
          onChange={({ currentTarget }) => go(to(section ?? "", { project: currentTarget.value }))}
        >
          {[...new Set([...projects, project])].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      )}
      <nav id="sections" aria-label="Sections">
        {SECTIONS.map(([each, name, icon]) => (
          <a key={each} href={to(each)} aria-current={each === section ? "page" : undefined}>
            <Icon name={icon} />
            {name}
          </a>
        ))}
      </nav>
      <div class="tools">
        <span class="quiet">Read-only</span>
        <IconButton
          icon="keys"
          label="Keyboard shortcuts"
          onClick={() => document.querySelector("dialog")?.showModal()}
        />
        <IconButton
          icon={isDark ? "sun" : "moon"}
          label={`Switch to ${isDark ? "light" : "dark"}`}
          onClick={switchTheme}
        />
      </div>
    </header>
  )
}

export const App = () => {
  useLocation()
  const main = useRef<HTMLElement>(null)
  const { data, trouble, retry } = useRead("project list", {})
  const projects = data?.projects ?? []
  const project = param("project") ?? (projects.find(({ active }) => active) ?? projects[0])?.name
  const [section, view] = Object.entries(VIEWS).find(([name]) => name === currentView())?.[1] ?? [undefined, Nowhere]
  const place = JSON.stringify([currentView(), project, param("id")])

  // The link that was followed may be gone, so the keyboard starts again from the new view.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true })
  }, [place])

  if (trouble) {
    return (
      <main class="gate">
        <img src="/ui/icon.svg" alt="" width="48" height="48" />
        <h1>Orlop</h1>
        <Empty
          title={trouble.error === "unauthenticated" ? "Open a new link to sign in" : "The explorer cannot start"}
          command={trouble.hint}
        >
          <span role="alert" class="capital">
            {trouble.message}.
          </span>
          {trouble.error !== "unauthenticated" && (
            <button type="button" onClick={retry}>
              Try again
            </button>
          )}
        </Empty>
      </main>
    )
  }
  return (
    <CurrentProject.Provider value={project}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Sidebar section={section} project={project} projects={projects.map(({ name }) => name)} />
      <main ref={main} tabIndex={-1} aria-busy={!data}>
        {data && <Guarded key={place} view={view} />}
      </main>
      <Shortcuts />
    </CurrentProject.Provider>
  )
}
