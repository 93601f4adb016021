// `--filter`: comma-separated field=value terms. Terms on one field are alternatives, and every field must match.
import * as Arr from "effect/Array"
import * as Either from "effect/Either"
import { BadUsage } from "../../contract/mod.ts"
import { grouped } from "../../platform/mod.ts"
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

const ALIASES = new Map([
  ["type", "kind"],
  ["author", "actor"],
])

/** `pull_request` takes in `pull_request.merged`, and a folder takes in its files. */
const PARTED_BY: Readonly<Record<string, string>> = { kind: ".", path: "/" }

/** What people type around a value, and events do not hold. */
const DECORATION = new Map([
  ["number", /^#/],
  ["actor", /^@/],
  ["path", /^\.?\/|\/$/g],
])

const LONGEST_FILTER = 1000

export interface Term {
  readonly field: string
  readonly value: string
}

const folded = (text: string): string => text.normalize("NFC").toLowerCase()

/** A comma within double quotes belongs to its value. */
const TERM = /(?:"[^"]*"|[^,])+/g

const termIn = (text: string): Either.Either<Term, BadUsage> => {
  const [, name = "", typed = ""] = /^(\w+)\s*=\s*(.*)$/s.exec(folded(text)) ?? []
  const field = ALIASES.get(name) ?? name
  const value = typed.replace(/^(["'])(.*)\1$/s, "$2").replace(DECORATION.get(field) ?? "", "")
  if (Object.hasOwn(FIELDS, field) && value !== "") return Either.right({ field, value })
  const message = `filter: "${text}" is not field=value with one of ${Object.keys(FIELDS).join(", ")}`
  return Either.left(new BadUsage({ message }))
}

export const parseFilter = (text = ""): Either.Either<ReadonlyArray<Term>, BadUsage> =>
  text.length > LONGEST_FILTER
    ? Either.left(new BadUsage({ message: `filter: must be at most ${grouped(LONGEST_FILTER)} characters` }))
    : Either.all((text.match(TERM) ?? []).flatMap((term) => term.trim() || []).map(termIn))

/** One spelling for all the filters that mean the same. */
export const filterText = (terms: ReadonlyArray<Term>): string =>
  Arr.dedupe(terms.map(({ field, value }) => (value.includes(",") ? `${field}="${value}"` : `${field}=${value}`)))
    .sort()
    .join()

export const matcherOf = (terms: ReadonlyArray<Term>): ((event: LedgerEvent) => boolean) => {
  const groups = Object.values(Arr.groupBy(terms, ({ field }) => field))
  const holds = (event: LedgerEvent, { field, value }: Term) =>
    FIELDS[field]?.(event).some((found) => {
      const text = found === null ? "" : folded(String(found))
      return text === value || (field in PARTED_BY && text.startsWith(value + PARTED_BY[field]))
    })
  return (event) => groups.every((group) => group.some((term) => holds(event, term)))
}
