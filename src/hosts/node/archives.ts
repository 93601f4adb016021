import { createReadStream, createWriteStream, readdirSync } from "node:fs"
import { pipeline } from "node:stream/promises"
import { createGunzip, createGzip } from "node:zlib"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as tar from "tar"
import { Archives, InvalidBackup } from "../../backup/mod.ts"
import { diskFull, ioFailed, messageOf } from "../../contract/mod.ts"

export const layerArchives: Layer.Layer<Archives> = Layer.succeed(Archives, {
  pack: (folder, file) =>
    Effect.tryPromise({
      try: (signal) =>
        pipeline(
          tar.create({ cwd: folder, portable: true, strict: true }, readdirSync(folder)),
          // Parquet is compressed already, and a higher level gains little on the rest.
          createGzip({ level: 3 }),
          createWriteStream(file, { mode: 0o600, flush: true }),
          { signal },
        ),
      catch: ioFailed(`write ${file}`),
    }),

  unpack: (file, folder) =>
    Effect.tryPromise({
      // The whole file passes through gzip's checksum, so a damaged backup is found before any of it is used.
      try: (signal) => {
        const unzipped = createGunzip()
        return pipeline(
          createReadStream(file),
          unzipped,
          async () => {
            const unpacker = new tar.UnpackSync({
              cwd: folder,
              strict: true,
              preserveOwner: false,
              filter: (_, entry) => "type" in entry && entry.type === "File",
              onReadEntry: (entry) => {
                entry.mode = 0o600
              },
              dmode: 0o700,
            })
            // Leaving the loop must not abort the stream, or that error would hide why a file could not be written.
            for await (const chunk of unzipped.iterator({ destroyOnReturn: false })) unpacker.write(chunk)
            unpacker.end()
          },
          { signal },
        )
      },
      catch: (error) => {
        if (!Predicate.hasProperty(error, "syscall"))
          return new InvalidBackup({ message: `${file} is damaged, or is not a backup (${messageOf(error)})` })
        // When it cannot make a folder, tar reports only that it is missing. In a new folder of ours, the cause is space.
        return ioFailed(`unpack ${file}`)(error.syscall === "lstat" ? diskFull("cannot make a folder") : error)
      },
    }),
})
