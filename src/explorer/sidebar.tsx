import { useLive } from "./live.ts"
import { Icon, IconButton } from "./parts/icon.tsx"
import { go, param, to } from "./router.ts"
import { switchTheme, useTheme } from "./theme.ts"

const SECTIONS = [
  ["now", "Now", "pulse"],
  ["", "Overview", "chart"],
  ["spend", "Spend", "tiles"],
  ["sessions", "Sessions", "talk"],
  ["tasks", "Tasks", "board"],
  ["memory", "Memory", "graph"],
  ["engine", "Engine", "wheel"],
] as const
export type Section = (typeof SECTIONS)[number][0]

interface SidebarProps {
  readonly section: Section | undefined
  readonly projects: ReadonlyArray<string>
  readonly urlIn: (project: string) => string
}

export const Sidebar = ({ section, projects, urlIn }: SidebarProps) => {
  const [isDark, project] = [useTheme() === "dark", param("project")]
  const isLost = useLive(({ trouble }) => trouble !== undefined)
  const names = [...new Set([...projects, project ?? []].flat())]
  return (
    <header class="sidebar">
      <a class="brand" href={to("")}>
        <img src="/ui/icon.svg" alt="" width="26" height="26" />
        Orlop
      </a>
      {names.length > 0 && (
        <select
          aria-label="Project"
          value={project ?? ""}
          onChange={({ currentTarget }) => go(urlIn(currentTarget.value))}
        >
          {project === undefined && (
            <option value="" disabled>
              No project
            </option>
          )}
          {names.map((name) => (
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
        <span class="connection quiet" title={isLost ? "Not connected" : "This page follows changes, and only reads"}>
          <i class={isLost ? "dot bad" : "dot good"} />
          <span>{isLost ? "Offline" : "Live"}</span>
        </span>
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
