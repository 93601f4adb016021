import { cosineWith, type Matrix, rowOf, stackVectors } from "../../../model/mod.ts"
import { groupBy } from "../../../platform/mod.ts"
import { indexes, seededDraws } from "./random.ts"

/** Each vector once, and the rows that hold it. One that is much repeated would fill its neighbours' lists by itself. */
export const distinctRows = (
  matrix: Matrix,
): { readonly distinct: Matrix; readonly copies: ReadonlyArray<ReadonlyArray<number>> } => {
  // Equal rows have equal cosines with any vector. With an irregular one, unequal rows all but never do.
  const draw = seededDraws()
  const fingerprint = cosineWith(Array.from({ length: matrix.dimensions }, () => draw(2 ** 30) - 2 ** 29))
  // Rows of zeros are like nothing, not even each other.
  const copies = [
    ...groupBy(indexes(matrix.rows), (row) => (matrix.scales[row] ? fingerprint(matrix, row) : `${row}`)).values(),
  ]
  const firsts = copies.map(([first = 0]) => rowOf(matrix, first))
  return { distinct: stackVectors(firsts, matrix.dimensions), copies }
}
