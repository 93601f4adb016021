import type * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { ErrorOf, Fault } from "../../contract/mod.ts"
import { StringOrNull } from "../../platform/mod.ts"
import type { Setting } from "../../project/mod.ts"
import type { GitHub } from "../../task/mod.ts"
import type { accountErrors } from "../errors.ts"

export interface Account {
  /** The only place that the token is sent, unless there is a gateway. */
  readonly url: string
  /** Where Atlassian serves the site's API to a token with scopes. */
  readonly gateway?: string | undefined
  readonly token: Redacted.Redacted
  readonly email?: string | undefined
}

export type Asking<A> = Effect.Effect<A, ErrorOf<typeof accountErrors> | Fault, GitHub>

export interface Provider {
  readonly name: "github" | "linear" | "jira" | "confluence"
  readonly title: string
  readonly tokenVariable: string
  /** Where its API is: one for everyone, or a site for each customer, which also wants an email address. */
  readonly place:
    | { readonly setting: Setting<string> }
    | { readonly urlVariable: string; readonly emailVariable: string }
  /** For an Atlassian product: those that a token with scopes needs. */
  readonly scopes?: ReadonlyArray<string>
  /** Whose token it is. */
  readonly userOf: (account: Account) => Asking<string>
}

/** A team, a project or a space. */
export const Area = Schema.Struct({ id: Schema.String, key: Schema.String, name: Schema.String })
export type Area = typeof Area.Type

/** An issue or a page. */
export const Entry = Schema.Struct({
  key: Schema.String,
  title: Schema.String,
  state: StringOrNull,
  assignee: StringOrNull,
  updated_at: StringOrNull,
  url: Schema.String,
})
export type Entry = typeof Entry.Type

/** A provider whose entries are kept in areas, of which one can be selected. */
export interface Tracker extends Provider {
  readonly areaNoun: string
  readonly entryNoun: string
  readonly areas: (account: Account) => Asking<ReadonlyArray<Area>>
  /** The most recently changed first. */
  readonly entries: (account: Account, area: Area, limit: number) => Asking<ReadonlyArray<Entry>>
}
