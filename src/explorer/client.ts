// The page's side of the HTTP API. It calls `fetch` itself, since the page's bundle has no Effect.

import type * as Effect from "effect/Effect"
import type { CommandPath, OperationAt } from "../catalogue.ts"
import type { ProblemJson } from "../contract/mod.ts"

export type Input<Path extends CommandPath> = Parameters<OperationAt<Path>["call"]>[0]
export type Output<Path extends CommandPath> = Effect.Effect.Success<ReturnType<OperationAt<Path>["call"]>>

const TOKEN = "orlop.token"

/** Why a read failed. */
export type Trouble = ProblemJson

export type Outcome<A> =
  { readonly data: A; readonly trouble?: never } | { readonly data?: never; readonly trouble: Trouble }

const UNREACHABLE: Trouble = { error: "unreachable", message: "the daemon does not answer", hint: "orlop ui" }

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

/** Trades the link's ticket for a token, and takes the ticket out of the address bar. */
export const signInFromLink = async (): Promise<void> => {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket")
  if (ticket === null) return
  history.replaceState(null, "", location.pathname + location.search)
  const { data, trouble } = await post<{ token: string }>("/ui/sign-in", { body: ticket })
  if (data) localStorage.setItem(TOKEN, data.token)
  refusedLink = trouble
}

export const read = async <Path extends CommandPath>(
  path: Path,
  input: Input<Path>,
  { project, signal }: { readonly project: string | undefined; readonly signal: AbortSignal },
): Promise<Outcome<Output<Path>>> => {
  const token = localStorage.getItem(TOKEN)
  if (token === null)
    return {
      trouble: refusedLink ?? { error: "unauthenticated", message: "this browser is not signed in", hint: "orlop ui" },
    }
  const query = project === undefined ? "" : `?${new URLSearchParams({ project })}`
  const headers = { authorization: `Bearer ${token}`, "orlop-whole-output": "1" }
  const outcome = await post<Output<Path>>(`/v1/${path.replaceAll(" ", "/")}${query}`, {
    headers,
    signal,
    body: JSON.stringify(input),
  })
  return outcome.trouble?.error === "unauthenticated" && refusedLink ? { trouble: refusedLink } : outcome
}
