// A page asks what has changed, and the answer waits until something has. Unlike a stream, that needs no resuming.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type AwaitNews, News } from "../../../daemon/mod.ts"
import { closingOf, until } from "../leaving.ts"
import { json, type Route, readText } from "../mod.ts"

const decodeSeen = Schema.decodeOption(Schema.parseJson(News))

export const newsRoute = (awaitNews: AwaitNews): Route => ({
  method: "POST",
  path: "/ui/news",
  handle: ({ request }) =>
    Effect.flatMap(readText(request), (seen) =>
      Effect.map(until(closingOf(request), awaitNews(Option.getOrUndefined(decodeSeen(seen)))), (news) => json(news)),
    ),
})
