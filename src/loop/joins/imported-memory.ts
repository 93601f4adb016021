// Loaded only by an import that brings memories, so that other task commands are spared the code that writes them.
import * as Effect from "effect/Effect"
import { importNotes } from "../../graph/mod.ts"
import { InvalidImport } from "../../task/mod.ts"

export const importMemories = (...given: Parameters<typeof importNotes>) =>
  Effect.mapError(importNotes(...given), (error) =>
    error._tag === "SqlError"
      ? error
      : new InvalidImport({ message: `a memory cannot be recorded: ${error.message}; nothing was imported` }),
  )
