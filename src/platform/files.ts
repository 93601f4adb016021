import { type File, FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { InvalidData, type IoFailed, ioFailed, NotFound } from "../contract/mod.ts"
import { MAX_INPUT_BYTES, Machine } from "./machine.ts"
import { parseJson } from "./plain-json.ts"
import { byteSize } from "./text.ts"

export class FileNotFound extends NotFound("file_not_found") {}
export class InvalidFile extends InvalidData("invalid_file") {}

export const fileErrors = [FileNotFound, InvalidFile] as const

/** For a caller that goes on to open the path, which then says why it cannot be looked at. */
export const mayExist = (path: string): Effect.Effect<boolean, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.exists(path), () => true))

/** Removes a file or a whole folder, if it is there. */
export const deletePath = (path: string): Effect.Effect<void, IoFailed, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) =>
    Effect.mapError(fs.remove(path, { recursive: true, force: true }), ioFailed(`delete ${path}`)),
  )

// For these five, what cannot be read is not there.

export const statOf = (path: string): Effect.Effect<File.Info | undefined, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.stat(path), () => undefined))

export const exists = (path: string): Effect.Effect<boolean, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.exists(path), () => false))

export const namesInFolder = (
  folder: string,
  options?: { readonly recursive: boolean },
): Effect.Effect<ReadonlyArray<string>, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.readDirectory(folder, options), () => []))

export const textOfFile = (file: string): Effect.Effect<string, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.readFileString(file), () => ""))

export const jsonOfFile = <A, I>(
  file: string,
  schema: Schema.Schema<A, I>,
): Effect.Effect<A | undefined, never, FileSystem> =>
  Effect.map(textOfFile(file), (text) => Option.getOrUndefined(Schema.decodeUnknownOption(schema)(parseJson(text))))

/** The `orlop` bin of this installation, which `Machine.runtime` runs. */
export const binFile: Effect.Effect<string, never, Machine | Path> = Effect.gen(function* () {
  return (yield* Path).join(yield* (yield* Machine).packageRoot, "dist", "orlop.cjs")
})

/** A path as the user gave it, made absolute. */
export const resolvePath = (path: string): Effect.Effect<string, never, Machine | Path> =>
  Effect.map(Effect.all([Machine, Path]), ([{ cwd, userHome }, paths]) =>
    paths.resolve(
      cwd,
      path.replace(/^~(?=$|\/)/, () => userHome),
    ),
  )

/** The UTF-8 text of a file that the user named, or of stdin for `-`, without its byte-order mark. */
export const readUserText = (
  file: string,
  fileLimit = MAX_INPUT_BYTES,
): Effect.Effect<string, FileNotFound | InvalidFile | IoFailed, Machine | FileSystem | Path> =>
  Effect.gen(function* () {
    const limitBytes = file === "-" ? Math.min(fileLimit, MAX_INPUT_BYTES) : fileLimit
    const name = file === "-" ? "standard input" : file
    const tooLarge = () => new InvalidFile({ message: `${name} is over the limit of ${byteSize(limitBytes)}` })
    const fromDisk = Effect.gen(function* () {
      const fs = yield* FileSystem
      const path = yield* resolvePath(file)
      const { size, type } = yield* fs.stat(path)
      if (type === "Directory") return yield* new InvalidFile({ message: `${file} is a folder, not a file` })
      return size > limitBytes ? yield* tooLarge() : yield* fs.readFile(path)
    }).pipe(
      Effect.catchTag("SystemError", "BadArgument", (error) =>
        Effect.fail(
          error._tag === "SystemError" && error.reason === "NotFound"
            ? new FileNotFound({ message: `${file} does not exist` })
            : ioFailed(`read ${file}`)(error),
        ),
      ),
    )
    const bytes = file === "-" ? yield* (yield* Machine).stdin : yield* fromDisk
    if (bytes.length > limitBytes) return yield* tooLarge()
    return yield* Effect.try({
      try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
      catch: () => new InvalidFile({ message: `${name} is not UTF-8 text; save it as UTF-8` }),
    })
  })
