// `--filter`: comma-separated field=value terms. Terms on one field are alternatives, and every field must match.
import * as Arr from "effect/Array"
import * as Either from "effect/Either"
import { BadUsage } from "../../contract/mod.ts"
import type { LedgerEvent } from "./event.ts"

const FIELDS: Readonly<Record<string, (event: LedgerEvent) => ReadonlyArray<string | number | null>>> = {
  kind: ({ kind }) => [kind],
  provider: ({ provider }) => [provider],
  actor: ({ payload }) => [payload.actor],
  repo: ({ payload }) => [payload.repo],
  branch: ({ payload }) => [payload.branch],
  number: ({ payload }) => [payload.number],
  label: ({ payload }) => payload.labels,
  path: ({ payload }) => payload.paths,
}

const ALIASES: Readonly<Record<string, string>> = { type: "kind", author: "actor" }

/** `pull_request` takes in `pull_request.merged`, and a folder takes in its files. */
const PARTED_BY: Readonly<Record<string, string>> = { kind: ".", path: "/" }

export interface Term {
  readonly field: string
  readonly value: string
}

export const parseFilter = (text = ""): Either.Either<ReadonlyArray<Term>, BadUsage> =>
  Either.all(
    text
      .split(",")
      .filter((term) => term.trim() !== "")
      .map((term) => {
        const [, name = "", value = ""] = /^\s*(\w+)\s*=\s*(\S.*?)\/?\s*$/.exec(term.toLowerCase()) ?? []
        const field = Object.hasOwn(ALIASES, name) ? (ALIASES[name] ?? name) : name
        if (Object.hasOwn(FIELDS, field)) return Either.right({ field, value })
        const message = `filter: "${term.trim()}" is not field=value with one of ${Object.keys(FIELDS).join(", ")}`
        return Either.left(new BadUsage({ message }))
      }),
  )

/** One spelling for all the filters that mean the same. */
export const filterText = (terms: ReadonlyArray<Term>): string =>
  Arr.dedupe(terms.map(({ field, value }) => `${field}=${value}`))
    .sort()
    .join()

export const matcherOf = (terms: ReadonlyArray<Term>): ((event: LedgerEvent) => boolean) => {
  const groups = Object.values(Arr.groupBy(terms, ({ field }) => field))
  const holds = (event: LedgerEvent, { field, value }: Term) =>
    FIELDS[field]?.(event).some((found) => {
      const text = found === null ? "" : String(found).toLowerCase()
      return text === value || (field in PARTED_BY && text.startsWith(value + PARTED_BY[field]))
    })
  return (event) => groups.every((group) => group.some((term) => holds(event, term)))
}
