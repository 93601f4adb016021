import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { StringOrNull } from "../../platform/mod.ts"
import type { GitHubDenied, GitHubRejected, GitHubUnavailable, IssueNotFound } from "../errors.ts"
import type { IssueFields } from "../rules/task.ts"

export interface IssueRef {
  /** `owner/name` */
  readonly repo: string
  readonly number: number
}

export interface Issue extends IssueRef, IssueFields {
  readonly comments: number
}

export interface Comment {
  /** Unique among all the comments on GitHub. */
  readonly id: string
  readonly author: string
  readonly text: string
}

type Answer<A> = Effect.Effect<A, GitHubDenied | GitHubRejected | GitHubUnavailable | IssueNotFound>

/** Pull requests are never among the issues. */
export interface Issues {
  /** An issue that was transferred, or whose repository was renamed, comes with its new address. */
  readonly get: (ref: IssueRef) => Answer<Issue>
  readonly list: (
    repo: string,
    filter: { readonly state: "open" | "all"; readonly labels?: string },
  ) => Answer<ReadonlyArray<Issue>>
  readonly comments: (ref: IssueRef) => Answer<ReadonlyArray<Comment>>
  readonly create: (repo: string, fields: Omit<IssueFields, "state">) => Answer<Issue>
  readonly update: (ref: IssueRef, fields: Partial<IssueFields>) => Answer<Issue>
}

export const GitHubRepository = Schema.Struct({
  full_name: Schema.String,
  private: Schema.Boolean,
  description: StringOrNull,
  html_url: Schema.String,
  pushed_at: StringOrNull,
})

/** The token's owner. */
export interface Viewer {
  readonly user: Answer<string>
  /** The last pushed to first. It stops once it has `enough`. */
  readonly repositories: (enough: number) => Answer<ReadonlyArray<typeof GitHubRepository.Type>>
}

/** GitHub asks for a second between two writes. */
export class PauseBetweenWrites extends Context.Reference<PauseBetweenWrites>()("orlop/task/PauseBetweenWrites", {
  defaultValue: (): Duration.Duration => Duration.seconds(1),
}) {}

const REPO = String.raw`[\w-]+/(?!\.\.?(?:[#/]|$))[\w.-]+`

export const isRepo = (text: string): boolean => new RegExp(`^${REPO}$`).test(text)

export const bindingOf = ({ repo, number }: IssueRef): string => `github:${repo}#${number}`

/** Reads `github:owner/name#12`, the same without its prefix, or the issue's address on github.com. */
export const parseBinding = (text: string): IssueRef | undefined => {
  const [, repo, number] =
    new RegExp(`^(?:github:|https://github\\.com/)?(${REPO})(?:#|/issues/)([1-9]\\d{0,9})/?$`, "i").exec(text.trim()) ??
    []
  return repo === undefined ? undefined : { repo, number: Number(number) }
}
