import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { GitHub, githubApiUrl, type Issues, type Viewer } from "../../task/mod.ts"
import { ProviderRejected } from "../errors.ts"
import type { Account, Asking, Provider } from "./provider.ts"
import { denied } from "./request.ts"

/** Asks through the client that `task sync` uses. */
export const askGitHub = <A>(
  { url, token }: Account,
  question: (viewer: Viewer) => Effect.Effect<A, Effect.Effect.Error<ReturnType<Issues["get"]>>>,
): Asking<A> =>
  Effect.flatMap(GitHub, ({ connect }) => connect(url, Redacted.value(token))).pipe(
    Effect.flatMap(question),
    Effect.catchTags({
      github_denied: ({ message }) => denied(github, message),
      github_rejected: ({ message }) => new ProviderRejected({ message }),
      issue_not_found: () => new ProviderRejected({ message: `${url} is not GitHub's API; check ${githubApiUrl.key}` }),
    }),
  )

export const github: Provider = {
  name: "github",
  title: "GitHub",
  tokenVariable: "GITHUB_TOKEN",
  place: { setting: githubApiUrl },
  userOf: (account) => askGitHub(account, ({ user }) => user),
}
