// Few commands erase anything, so what reaches the home's other files is loaded only then.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import { Feedback } from "../../contract/mod.ts"
import { lazilyOn, type Machine } from "../../platform/mod.ts"
import type { Leftovers } from "../../project/mod.ts"
import type { Ids, LocalDatabases } from "../../store/mod.ts"
import type { Archives } from "../archive.ts"

export const leftoversIn = (
  home: Context.Context<Machine | FileSystem | Path | Ids | LocalDatabases>,
  loadArchives: () => Promise<{ readonly layerArchives: Layer.Layer<Archives> }>,
): Leftovers["Type"] => {
  const inHome = lazilyOn(Context.add(home, Feedback, Feedback.silent))
  return {
    inCopies: (change) =>
      inHome(
        () => Promise.all([import("./copies.ts"), loadArchives()]),
        ([{ inCopies }, { layerArchives }]) => Effect.provide(inCopies(change), layerArchives),
      ),
    clearFiles: (texts, projects) =>
      inHome(
        () => import("./files.ts"),
        ({ clearFiles }) => clearFiles(texts, projects),
      ),
  }
}
