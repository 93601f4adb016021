import * as Effect from "effect/Effect"
import type { Redactor } from "../../contract/mod.ts"
import type { Projects } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import { receiveWebhook, WEBHOOK_PATH } from "../../team/mod.ts"
import { json, readBytes } from "./messages.ts"
import type { Route } from "./route.ts"

/** GitHub sends nothing larger. */
const WEBHOOK_LIMIT = 25 * 2 ** 20

/** It takes no key: a delivery proves itself by its signature. */
export const webhookRoute: Route<Store | Projects | Redactor> = {
  method: "POST",
  path: `${WEBHOOK_PATH}*`,
  handle: ({ request, url }) =>
    Effect.map(
      receiveWebhook(url.pathname.slice(WEBHOOK_PATH.length), request.headers, readBytes(request, WEBHOOK_LIMIT)),
      (receipt) => json(receipt),
    ),
}
