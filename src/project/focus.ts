// A look-up names the part of the registry that bears on it. The rules give the same answer on any part that holds that.
import * as Schema from "effect/Schema"
import { Strings } from "../platform/mod.ts"
import { Sought } from "./links.ts"

export const Focus = Schema.Struct({
  /** Projects, by id or name. */
  refs: Schema.optional(Strings),
  /** The project that is used outside any repository. */
  active: Schema.optional(Schema.Boolean),
  /** The links that may be these repositories' or have had their paths, and the projects of those links. */
  repositories: Schema.optional(Schema.Array(Sought)),
  /** The links of the projects with these ids. */
  links_of: Schema.optional(Strings),
})
export type Focus = typeof Focus.Type

/** What it takes to choose a caller's project, and to tell whose the caller's repository is. */
export const focusOfCaller = (ref: string | undefined, repository: Sought | undefined): Focus => ({
  refs: ref === undefined ? [] : [ref],
  active: ref === undefined && repository === undefined,
  repositories: repository ? [repository] : [],
})

export const joinFocus = (parts: ReadonlyArray<Focus>): Focus => ({
  refs: parts.flatMap(({ refs = [] }) => refs),
  active: parts.some(({ active }) => active),
  repositories: parts.flatMap(({ repositories = [] }) => repositories),
  links_of: parts.flatMap(({ links_of = [] }) => links_of),
})

/** True only where the part for `wide` is sure to hold the part for `narrow`. */
export const isWithin = (narrow: Focus, wide: Focus): boolean => {
  const hasAll = <A>(wanted: ReadonlyArray<A> = [], held: ReadonlyArray<A> = []) =>
    wanted.every((each) => held.includes(each))
  return (
    hasAll(narrow.refs, wide.refs) &&
    hasAll(narrow.repositories, wide.repositories) &&
    hasAll(narrow.links_of, wide.links_of) &&
    (!narrow.active || wide.active === true)
  )
}
