import type { SqlClient } from "@effect/sql/SqlClient"
import type { Connection } from "@effect/sql/SqlConnection"
import type { SqlError } from "@effect/sql/SqlError"
import type { Statement } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"

type Run = (
  connection: Connection,
  text: string,
  parameters: ReadonlyArray<unknown>,
) => Effect.Effect<unknown, SqlError>

/**
 * A client of one connection whose statements go straight to it, untraced and outside any transaction of an embedding
 * app. The library gives each statement a span, a scope and a turn, which cost several times what SQLite itself does.
 */
export const direct = (client: SqlClient): Effect.Effect<SqlClient> =>
  Effect.map(Effect.orDie(Effect.scoped(client.reserve)), (connection) => {
    // Every way to run a statement goes through its method of this name.
    function withConnection(this: Statement<unknown>, _operation: string, run: Run) {
      return Effect.suspend(() => run(connection, ...this.compile()))
    }
    const shortened = <Make extends (...args: never) => object>(make: Make): Make =>
      new Proxy(make, {
        apply: (target, _, args) => Object.assign(Reflect.apply(target, undefined, args), { withConnection }),
      })
    return shortened(Object.assign(client, { unsafe: shortened(client.unsafe) }))
  })
