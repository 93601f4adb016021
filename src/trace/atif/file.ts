import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { IoFailed } from "../../contract/mod.ts"
import type { FileNotFound, InvalidFile, Machine } from "../../platform/mod.ts"
import { counted, exists, grouped, readUserText, resolvePath } from "../../platform/mod.ts"
import { InvalidTrajectory } from "../errors.ts"
import type { Trajectory } from "./schema.ts"

const MOST_SHOWN = 50

/** Reads and validates an ATIF file. The error lists every fault with its path. */
export const readTrajectory = Effect.fnUntraced(function* (
  file: string,
  { mediaCheck }: { readonly mediaCheck: boolean },
): Effect.fn.Return<
  Trajectory,
  InvalidTrajectory | FileNotFound | InvalidFile | IoFailed,
  FileSystem | Path | Machine
> {
  const { validateTrajectoryText } = yield* Effect.promise(() => import("./validate.ts"))
  const { trajectory, issues, media } = validateTrajectoryText(yield* readUserText(file))
  const { dirname, resolve } = yield* Path
  const folder = dirname(yield* resolvePath(file))
  const absent = yield* Effect.filter(mediaCheck ? media : [], (each) => exists(resolve(folder, each.file)), {
    negate: true,
  })
  const errors = [
    ...issues,
    ...absent.map((each) => ({ path: each.path, message: `names a file that does not exist: ${each.file}` })),
  ]
  if (trajectory && errors.length === 0) return trajectory
  return yield* new InvalidTrajectory({
    message: [
      `${file} is not valid ATIF, with ${counted(errors.length, "error")}:`,
      ...errors.slice(0, MOST_SHOWN).map(({ path, message }) => `  ${path}: ${message}`),
      ...(errors.length > MOST_SHOWN ? [`  and ${grouped(errors.length - MOST_SHOWN)} more, which --json lists`] : []),
    ].join("\n"),
    detail: { errors },
  })
})
