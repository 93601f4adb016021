// The page's side of the HTTP API. It calls `fetch` itself, since the page's bundle has no Effect.

import type * as Effect from "effect/Effect"
import type { CommandPath, OperationAt } from "../catalogue.ts"
import type { Listed, ProblemJson } from "../contract/mod.ts"
import type { explorerReads, News } from "../daemon/mod.ts"
import { timezone } from "./format.ts"

type OwnReads = typeof explorerReads

export type ReadPath = CommandPath | keyof OwnReads

type Call<Path extends ReadPath> = (Path extends CommandPath
  ? OperationAt<Path>
  : Listed<OwnReads, Path & keyof OwnReads>)["call"]

export type Input<Path extends ReadPath> = Parameters<Call<Path>>[0]
export type Output<Path extends ReadPath> = Effect.Effect.Success<ReturnType<Call<Path>>>

/** The name of the token in `localStorage`, which every tab shares. */
export const TOKEN = "orlop.token"

/** Why a read failed. */
export type Trouble = ProblemJson

export type Outcome<A> =
  { readonly data: A; readonly trouble?: never } | { readonly data?: never; readonly trouble: Trouble }

const UNREACHABLE: Trouble = { error: "unreachable", message: "the daemon does not answer", hint: "orlop ui" }
const SIGNED_OUT: Trouble = { error: "unauthenticated", message: "this browser is not signed in", hint: "orlop ui" }

const post = async <A>(path: string, init: RequestInit): Promise<Outcome<A>> => {
  try {
    const response = await fetch(path, { method: "POST", ...init })
    const body = await response.json()
    return response.ok ? { data: body } : { trouble: body }
  } catch {
    return { trouble: UNREACHABLE }
  }
}

let refusedLink: Trouble | undefined

/** Trades the link's ticket for a token, and takes the ticket out of the address bar. Says whether there was one. */
export const signInFromLink = async (): Promise<boolean> => {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket")
  if (ticket === null) return false
  history.replaceState(null, "", location.pathname + location.search)
  const { data, trouble } = await post<{ token: string }>("/ui/sign-in", { body: ticket })
  if (data) localStorage.setItem(TOKEN, data.token)
  refusedLink = trouble
  return true
}

/** Every request names the browser's zone, so that a date is the same day in every read. */
const ask = async <A>(path: string, body: unknown, signal: AbortSignal): Promise<Outcome<A>> => {
  const token = localStorage.getItem(TOKEN)
  if (token === null) return { trouble: refusedLink ?? SIGNED_OUT }
  const headers = {
    authorization: `Bearer ${token}`,
    "orlop-whole-output": "1",
    "orlop-caller": encodeURIComponent(JSON.stringify({ time_zone: timezone })),
  }
  const outcome = await post<A>(path, { headers, signal, body: JSON.stringify(body) })
  if (!outcome.trouble) refusedLink = undefined
  return outcome.trouble?.error === "unauthenticated" && refusedLink ? { trouble: refusedLink } : outcome
}

export const read = <Path extends ReadPath>(
  path: Path,
  input: Input<Path>,
  { project, signal }: { readonly project: string | undefined; readonly signal: AbortSignal },
): Promise<Outcome<Output<Path>>> => {
  const query = project === undefined ? "" : `?${new URLSearchParams({ project })}`
  return ask(`/v1/${path.replaceAll(" ", "/")}${query}`, input, signal)
}

/** Waits for news that differs from `seen`. With none, the answer comes at once. */
export const nextNews = (seen: News | undefined, signal: AbortSignal): Promise<Outcome<News>> =>
  ask("/ui/news", seen ?? null, signal)
