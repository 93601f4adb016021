import { execFileSync, spawnSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { operation, optional } from "../../src/contract/mod.ts"
import { completionScript } from "../../src/hosts/cli/completions.ts"
import { allCommands } from "../support/commands.ts"

const awkward = operation({
  path: "project odd-name",
  description: "quotes ' and \" with `ticks`, $(words) and [brackets]: all text",
  input: Schema.Struct({ shade: optional(Schema.Literal("crimson", "teal"), "it's a $colour [or `two`]") }),
})

const commands = [...(await Effect.runPromise(allCommands)), awkward]
const lacks = (shell) => spawnSync(shell, ["--version"]).error !== undefined
const run = (shell, ...args) => execFileSync(shell, args, { cwd: process.env.HOME, encoding: "utf8", timeout: 90_000 })

const scriptFor = (shell) => {
  const file = join(process.env.HOME, `orlop.${shell}`)
  writeFileSync(file, Effect.runSync(completionScript(shell, commands)))
  return file
}

/** What is typed before the Tab key, and the one word that it must give. */
const cases = [
  ["orlop proj", "project"],
  ["orlop project ren", "rename"],
  ["orlop project default cl", "clear"],
  ["orlop project default clear --re", "--repo"],
  ["orlop project create shop --us", "--use"],
  ["orlop --project shop source ad", "add"],
  ["orlop project odd-name --shade cr", "crimson"],
]
const typed = cases.map(([line]) => line)
const expected = cases.map(([, word]) => word)

describe("the completion script completes commands, flags and choices", () => {
  it.skipIf(lacks("bash"))("in bash", () => {
    const press = `source "$0"; for line; do
      COMP_WORDS=($line); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      _orlop_bash_completions orlop; echo "\${COMPREPLY[*]}"
    done`
    expect(
      run("bash", "-c", press, scriptFor("bash"), ...typed)
        .trimEnd()
        .split("\n"),
    ).toEqual(expected)
  })

  it.skipIf(lacks("fish"))("in fish", () => {
    const press = "source $argv[1]; for line in $argv[2..]; echo (complete -C $line | string split -f1 \\t); end"
    expect(
      run("fish", "--no-config", "-c", press, scriptFor("fish"), ...typed)
        .trimEnd()
        .split("\n"),
    ).toEqual(expected)
  })

  // zsh completes only at a prompt, so the keys are sent to one on a pseudo-terminal.
  it.skipIf(lacks("zsh"))("in zsh", () => {
    const press = `zmodload zsh/zpty; zpty shell zsh -fi
      zpty -w shell "autoload compinit; compinit -uD; source $0; orlop() { print -r \\"<<\\\${@[-1]}>\\"'>' }"
      for line; do zpty -w shell "$line"$'\\t'; zpty -r shell seen '*>>*'; print -r -- $seen; done
      zpty -d shell`
    const screen = run("zsh", "-fc", press, scriptFor("zsh"), ...typed)
    expect(Array.from(screen.matchAll(/<<([\w-]*)>>/g), ([, word]) => word)).toEqual(expected)
  })
})
