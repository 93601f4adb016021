import * as Either from "effect/Either"
import { didYouMean, nearMatches } from "../../contract/mod.ts"
import { UnknownId } from "../errors.ts"

/** The item that a caller named, or a refusal that names the nearest. */
export const pick = <A>(
  what: string,
  id: string,
  items: ReadonlyArray<A>,
  idOf: (item: A) => string,
  hint: string,
): Either.Either<A, UnknownId> =>
  Either.fromNullable(
    items.find((item) => idOf(item) === id),
    () => new UnknownId({ message: `there is no ${what} ${id}${didYouMean(nearMatches(id, items.map(idOf)))}`, hint }),
  )
