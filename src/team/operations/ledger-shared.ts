import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Forbidden, NotLoggedIn, Unauthenticated } from "../../contract/mod.ts"
import { Projects, projectErrors } from "../../project/mod.ts"

/** What reaching a ledger, wherever it is, can fail with. */
export const ledgerErrors = [...projectErrors, NotLoggedIn, Unauthenticated, Forbidden] as const

/** With no project, a read finds nothing. */
export const projectToRead = Effect.map(
  Effect.flatMap(Projects, ({ current }) => current),
  Option.match({ onNone: () => ({ id: "", name: null }), onSome: ({ project }) => project }),
)

export const SourceName = Schema.String.pipe(
  Schema.filter((name) => /^\S\P{Cc}{0,199}$/u.test(name) || "must be a line of at most 200 characters"),
)

/** `acme/shop`, from the normalised remote `github.com/acme/shop`. */
export const withoutHost = (remote: string | null): string | undefined => remote?.replace(/^[^/]*\//, "")
