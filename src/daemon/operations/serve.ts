import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NonBlank, operation, wholeNumber, withDefault } from "../../contract/mod.ts"
import { isLoopback } from "../../platform/mod.ts"
import { onOwnStore, Store } from "../../store/mod.ts"
import { Keys } from "../../team/mod.ts"
import { CannotListen } from "../errors.ts"
import { DaemonHost, DEFAULT_ADDRESS } from "../host.ts"

export const serve = operation({
  path: "serve",
  description: "serve this machine's store over HTTP and MCP until stopped; daemon start does so in the background",
  effect: "writes",
  localOnly: true,
  staysUp: true,
  input: Schema.Struct({
    host: withDefault(NonBlank, DEFAULT_ADDRESS.host, "the address to listen on"),
    port: withDefault(wholeNumber(0, 65_535), DEFAULT_ADDRESS.port, "the port; 0 takes any free one"),
  }),
  output: Schema.Struct({ url: Schema.String, host: Schema.String, port: Schema.Int, keys: Schema.Int }),
  errors: [CannotListen],
  run: Effect.fnUntraced(function* (address) {
    const keys = yield* onOwnStore((yield* Store).read(Keys.all))
    return { ...(yield* (yield* DaemonHost).listen(address)), keys: keys.length }
  }),
  render: ({ url, host, keys }, style) => [
    `Listening on ${style.bold(url)}`,
    !isLoopback(host) && "This is plain HTTP, so put a TLS proxy between it and any network that you do not trust.",
    keys === 0 && `Every request needs a key, and there is none yet: ${style.cyan(command`key create my-laptop`)}`,
    style.dim("Ctrl-C stops it."),
  ],
})
