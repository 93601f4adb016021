// Cutting a bulk file into batches.

import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { objectOf } from "../../../platform/mod.ts"
import { Properties } from "../model.ts"
import { HEADER_FIELDS } from "./payload.ts"

export const Chunk = Schema.Struct({
  /** From 1. */
  number: Schema.Int,
  /** The index of its first operation in the whole file. */
  first_index: Schema.Int,
  batch: Schema.Struct({ operations: Schema.Array(Schema.Unknown) }, Properties),
})
export type Chunk = typeof Chunk.Type

interface Part {
  readonly header: Properties
  readonly operations: Array<unknown>
}

/** A batch keeps its own header, as does an operation with one. Loose operations that follow one another make one batch. */
const partsOf = (documents: ReadonlyArray<unknown>): ReadonlyArray<Part> => {
  const parts: Array<Part> = []
  let loose: Part | undefined
  for (const document of documents.flat()) {
    const fields: Properties = objectOf(document)
    const { operations, ...header } = fields
    const own = Struct.pick(fields, ...HEADER_FIELDS.filter((name) => fields[name]))
    if (Array.isArray(operations) || Object.keys(own).length > 0) {
      parts.push(Array.isArray(operations) ? { header, operations } : { header: own, operations: [document] })
      loose = undefined
    } else if (loose) loose.operations.push(document)
    else {
      loose = { header: {}, operations: [document] }
      parts.push(loose)
    }
  }
  return parts
}

export const chunksOf = (
  documents: ReadonlyArray<unknown>,
  size: number,
  idempotencyKey: string | undefined,
): ReadonlyArray<Chunk> => {
  const pieces = partsOf(documents).flatMap(({ header, operations }) =>
    Array.from({ length: Math.ceil(operations.length / size) }, (_, at) => ({
      // The versions that a batch expects are those before its first chunk moves them.
      header: at === 0 ? header : { ...header, expected_subgraph_versions: undefined },
      operations: operations.slice(at * size, (at + 1) * size),
      isPart: operations.length > size,
    })),
  )
  let next = 0
  return pieces.map(({ header, operations, isPart }, at) => {
    const key = idempotencyKey ?? header.idempotency_key
    const isShared = typeof key === "string" && (idempotencyKey === undefined ? isPart : pieces.length > 1)
    const idempotency_key = isShared ? `${key}:chunk-${String(at + 1).padStart(4, "0")}` : key
    next += operations.length
    return { number: at + 1, first_index: next - operations.length, batch: { ...header, idempotency_key, operations } }
  })
}
