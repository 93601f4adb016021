import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { withDefault } from "../../contract/mod.ts"
import { exists, resolvePath } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"
import { NotARepository } from "../errors.ts"
import { identifyRepository } from "../identity.ts"

export const repoFolder = withDefault(Schema.String, ".", "a folder in the repository")

/** The local step of every command that names a repository by its folder. */
export const repositoryAt = Effect.fnUntraced(function* (folder: string) {
  const path = yield* resolvePath(folder)
  const isThere = yield* exists(path)
  const repository = isThere ? yield* identifyRepository(path) : Option.none()
  if (Option.isSome(repository)) return repository.value
  return yield* new NotARepository({
    message: `${path} ${isThere ? "is not in a git repository" : "does not exist"}`,
  })
})

/** Joins several calls of `Projects` into one transaction. */
export const atomically = <A, E, R>(body: Effect.Effect<A, E, R>) => Effect.flatMap(Store, (store) => store.write(body))
