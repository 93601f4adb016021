import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"

/** Runs `orlop task …`, which must succeed. */
export const task = (line: string, options?) => answer(argvOf(`orlop task ${line}`), options)

export const attempt = (line: string, options?) => orlop(argvOf(`orlop task ${line}`), options)

export const tasks = (...lines: Array<string>) => Effect.forEach(lines, (line) => task(line))

/** Runs `orlop task …`, which must fail with this error. */
export const failure = (line: string, error: string, exitCode = 2, options?) =>
  Effect.map(attempt(line, options), (result) => {
    expect(result, JSON.stringify(result.json)).toMatchObject({ exitCode, json: { error } })
    return result.json
  })

export const ids = (line: string) => Effect.map(task(line), (page) => page.tasks.map(({ id }) => id))

export const writeFile = (name: string, text: string | Uint8Array) =>
  Effect.map(Machine, ({ cwd }) => {
    const path = join(cwd, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
    return path
  })

/** A file as Windows editors save it. */
export const asSavedOnWindows = (text: string) => `\uFEFF\n${text}\n\n`.replaceAll("\n", "\r\n")

/** A fresh machine whose project is `t`. */
export const inProject = (body, options?) =>
  Effect.zipRight(answer(["project", "create", "t", "--use"]), Effect.gen(body)).pipe(
    Effect.provide(layerTest(options)),
  )

export const scenario = (name: string, body, options?) => it.effect(name, () => inProject(body, options))
