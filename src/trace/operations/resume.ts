import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, notReadField, operation, refreshField, shellQuote } from "../../contract/mod.ts"
import { Strings, slashed, statOf } from "../../platform/mod.ts"
import { loadAgent } from "../agents/mod.ts"
import { CannotResume, corpusErrors, sessionErrors } from "../errors.ts"
import { ownTranscripts } from "../live/own-transcripts.ts"
import { findSession, shortId } from "../storage/sessions.ts"
import { answering, sessionField } from "./shared.ts"

export const traceResume = operation({
  path: "trace resume",
  description: "print the command that reopens a session in its own agent and folder",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ ...sessionField, ...refreshField }),
  cli: { positionals: ["session"], negatable: ["refresh"] },
  output: Schema.Struct({
    session_id: Schema.String,
    agent: Schema.String,
    cwd: Schema.String,
    /** The program and its arguments, to be started in `cwd`. */
    argv: Strings,
    /** Both, as one line for a POSIX shell. */
    command: Schema.String,
    ...notReadField,
  }),
  errors: [...corpusErrors, ...sessionErrors, CannotResume],
  verbatim: true,
  run: (input) =>
    Effect.gen(function* () {
      const { id, agent: name, cwd } = yield* findSession(input.session)
      const refuse = (why: string) =>
        new CannotResume({ message: `cannot resume ${shortId(id)}: ${why}`, hint: command`trace show ${shortId(id)}` })
      const agent = yield* Effect.promise(() => loadAgent(name))
      if (!agent?.running?.resume || !agent.running.program)
        return yield* refuse(`Orlop knows no command that reopens a session of ${name}`)
      const file = (yield* ownTranscripts(agent, [id])).get(id)
      if (!file) return yield* refuse(`${name} has no transcript of it on this machine; only Orlop's copy is left`)
      const obstacle = agent.running.cannotResume?.(slashed(file.path), id)
      if (obstacle) return yield* refuse(obstacle)
      if (id.startsWith("-")) return yield* refuse(`${name} would take its id for a flag`)
      if (cwd === null) return yield* refuse("its transcript does not say which folder it ran in")
      const argv = [agent.running.program, ...agent.running.resume(id)]
      const line = `cd ${shellQuote(cwd)} && ${argv.map(shellQuote).join(" ")}`
      if ((yield* statOf(cwd))?.type !== "Directory")
        return yield* refuse(`its folder ${cwd} is gone. Once that is there again, run: ${line}`)
      return { session_id: id, agent: name, cwd, argv, command: line }
    }).pipe(answering(input)),
  // Nothing but the command, so that a shell can run what is printed.
  render: ({ command }) => command,
})
