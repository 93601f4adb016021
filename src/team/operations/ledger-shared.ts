import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Forbidden, NotLoggedIn, Unauthenticated } from "../../contract/mod.ts"
import { currentProject, projectErrors } from "../../project/mod.ts"

/** What reaching a ledger, wherever it is, can fail with. */
export const ledgerErrors = [...projectErrors, NotLoggedIn, Unauthenticated, Forbidden] as const

/** With no project, a read finds nothing. */
export const projectToRead = Effect.map(currentProject, (project) => project ?? { id: "", name: null })

export const SourceName = Schema.String.pipe(
  Schema.filter((name) => /^\S\P{Cc}{0,199}$/u.test(name) || "must be a line of at most 200 characters"),
)

/** `acme/shop`, from the normalised remote `github.com/acme/shop`. */
export const withoutHost = (remote: string | null): string | undefined => remote?.replace(/^[^/]*\//, "")
