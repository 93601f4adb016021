import * as Cause from "effect/Cause"
import { expect, it } from "vitest"
import { BadUsage, diskFull, IoFailed, notPermitted, problemIn } from "../../src/contract/mod.ts"

it.each([
  ["cannot write a: ENOSPC: no space left on device, write", "disk_full", "cannot write a: the disk is full"],
  ['IO Error: Could not write file "a": No space left on device', "disk_full", 'file "a": the disk is full'],
  ["cannot write a: EROFS: read-only file system, open 'a'", "not_permitted", "cannot write a: it is read-only"],
  ["EACCES: permission denied, mkdir '/a'", "not_permitted", "cannot use /a: it is read-only"],
  ["cannot read ENOSPC.txt: EIO: i/o error, read", "io_failed", "EIO"],
])("%s is reported as %s", (message, _tag, shown) => {
  expect(problemIn(Cause.fail(new IoFailed({ message })))).toMatchObject({
    _tag,
    message: expect.stringContaining(shown),
  })
})

it("a caller's mistake keeps its class, whatever it quotes", () => {
  expect(problemIn(Cause.fail(new BadUsage({ message: "no task is named: ENOSPC: x" })))._tag).toBe("usage")
})

it.each([diskFull, notPermitted])("a fault that comes back from a plugin as text is the same fault", (fault) => {
  const { _tag, message } = fault("cannot write a")
  expect(problemIn(Cause.die(new Error(message)))).toMatchObject({ _tag, message })
})
