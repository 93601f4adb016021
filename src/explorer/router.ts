// All of a view's state is in its URL.
import { useEffect, useState } from "preact/hooks"

export type View =
  | ""
  | "sessions"
  | "session"
  | "tasks"
  | "tasks/list"
  | "tasks/graph"
  | "task"
  | "memory"
  | "memory/inbox"
  | "memory/quality"
  | "engine"

export type Params = Readonly<Record<string, string | number | undefined>>

const BASE = "/ui/"

export const currentView = (): string => location.pathname.slice(BASE.length).replace(/\/$/, "")

const currentParams = (): Params => Object.fromEntries(new URLSearchParams(location.search))

export const param = (name: string): string | undefined =>
  new URLSearchParams(location.search).get(name)?.trim() || undefined

/** One of a few values, else the first of them. */
export const choice = <const Value extends string>(
  name: string,
  values: readonly [Value, ...ReadonlyArray<Value>],
): Value => values.find((value) => value === param(name)) ?? values[0]

export const countParam = (name: string): number | undefined => {
  const value = Number(param(name))
  return Number.isSafeInteger(value) && value > 0 ? value : undefined
}

const urlOf = (view: string, params: Params): string => {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))
  return BASE + view + (given.length > 0 ? `?${new URLSearchParams(given)}` : "")
}

/** Another view of the same project. */
export const to = (view: View, params: Params = {}): string => urlOf(view, { project: param("project"), ...params })

/** This view, with some parameters changed. */
export const withParams = (changes: Params): string => urlOf(currentView(), { ...currentParams(), ...changes })

export const go = (url: string, how: "push" | "replace" = "push"): void => {
  const before = currentView()
  history[how === "push" ? "pushState" : "replaceState"](null, "", url)
  if (currentView() !== before) scrollTo(0, 0)
  dispatchEvent(new PopStateEvent("popstate"))
}

const followLink = (event: MouseEvent): void => {
  const link = event.target instanceof Element ? event.target.closest("a") : null
  const wantsAnotherTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey
  if (!link?.getAttribute("href")?.startsWith(BASE) || wantsAnotherTab) return
  event.preventDefault()
  go(link.href)
}

/** Draws the caller again whenever the URL changes. */
export const useLocation = (): void => {
  const [, setHref] = useState(location.href)
  useEffect(() => {
    const moved = () => setHref(location.href)
    addEventListener("popstate", moved)
    addEventListener("click", followLink)
    return () => {
      removeEventListener("popstate", moved)
      removeEventListener("click", followLink)
    }
  }, [])
}
