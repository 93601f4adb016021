// All of a view's state is in its URL.
import { useEffect, useState } from "preact/hooks"
import { leave, returnTo, visited } from "./place.ts"

export type View =
  | ""
  | "now"
  | "run"
  | "spend"
  | "failure"
  | "sessions"
  | "session"
  | "file"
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

/** Which transcripts are in question. */
export const FILTERS = ["days", "from", "until", "scope", "agent"]

const viewIn = (pathname: string): string => pathname.slice(BASE.length).replace(/\/$/, "")

export const currentView = (): string => viewIn(location.pathname)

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

/** Another view, of the same project, period and agent. */
export const to = (view: View, params: Params = {}): string =>
  urlOf(view, { ...Object.fromEntries(["project", ...FILTERS].map((name) => [name, param(name)])), ...params })

/** This view, with some parameters changed. */
export const withParams = (changes: Params): string => urlOf(currentView(), { ...currentParams(), ...changes })

/** Whichever of some views was last on show in this project, as it then was. */
export const backTo = (views: readonly [View, ...ReadonlyArray<View>]): string =>
  visited().findLast((each) => {
    const { pathname, searchParams } = new URL(each, location.href)
    return (
      views.some((view) => view === viewIn(pathname)) && (searchParams.get("project") ?? undefined) === param("project")
    )
  }) ?? to(views[0])

/** What the page is about. When this changes, the view starts afresh. */
export const subject = (): string => JSON.stringify([currentView(), ...["project", "id", "signature"].map(param)])

const here = (): string => location.pathname + location.search

let shown = here()

const MOVED = "orlop:moved"

const arrive = (): void => {
  shown = here()
  dispatchEvent(new Event(MOVED))
}

/** `return` is a `push` to where the reader has been, which finds their place there again. */
export const go = (url: string, how: "push" | "replace" | "return" = "push"): void => {
  const before = subject()
  if (how !== "replace") leave(shown)
  history[how === "replace" ? "replaceState" : "pushState"](null, "", url)
  if (subject() !== before) scrollTo(0, 0)
  arrive()
  if (how === "return") returnTo(shown)
}

const followLink = (event: MouseEvent): void => {
  const link = event.target instanceof Element ? event.target.closest("a") : null
  const wantsAnotherTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey
  if (!link?.getAttribute("href")?.startsWith(BASE) || wantsAnotherTab) return
  event.preventDefault()
  go(link.href, link.hasAttribute("data-returns") ? "return" : "push")
}

export const startRouting = (): void => {
  history.scrollRestoration = "manual"
  addEventListener("click", followLink)
  addEventListener("pagehide", () => leave(shown))
  addEventListener("popstate", () => {
    leave(shown)
    arrive()
    returnTo(shown)
  })
  shown = here()
  returnTo(shown)
}

/** Draws the caller again whenever the URL changes. */
export const useLocation = (): void => {
  const [, setHref] = useState(location.href)
  useEffect(() => {
    const moved = () => setHref(location.href)
    moved()
    addEventListener(MOVED, moved)
    return () => removeEventListener(MOVED, moved)
  }, [])
}
