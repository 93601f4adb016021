import { among, selectRows } from "./listing.ts"
import { reading } from "./transaction.ts"

/** Those of some tasks that the caller's project has. */
export const rowsWithIds = (ids: ReadonlyArray<string>) =>
  reading({}, function* () {
    return yield* selectRows({ where: [among(ids)] })
  })
