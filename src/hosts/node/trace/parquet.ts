import { ByteWriter, type ColumnSource, parquetWrite } from "hyparquet-writer"
import { snappyCompressor } from "hysnappy"
import { type ColumnType, type TableName, tables } from "../../../trace/convert/rows.ts"
import type { PieceRows } from "../../../trace/reader/disk.ts"

type Cell = string | number | boolean | null

/** Small, so that a reader which wants a few rows decodes little. */
const ROW_GROUP_ROWS = { steps: 4096, calls: 4096, results: 1024, edges: 65_536, events: 4096 } as const

const column = (name: string, type: ColumnType, cells: ReadonlyArray<Cell>): ColumnSource => {
  if (type === "flag") return { name, type: "BOOLEAN", data: [...cells] }
  if (type === "integer" || type === "time") {
    const data = cells.map((cell) => (cell === null ? null : BigInt(cell)))
    return {
      name,
      type: type === "time" ? "TIMESTAMP" : "INT64",
      data,
      encoding: "PLAIN",
      statistics: name === "piece",
    }
  }
  if (type === "text") return { name, type: "STRING", data: [...cells] }
  // Buffer.from draws short strings from a pool, where the writer's TextEncoder allocates for each.
  const data = cells.map((cell) => (typeof cell === "string" ? Buffer.from(cell) : null))
  return { name, type: "STRING", data, encoding: "PLAIN" }
}

/** One table of a segment as a Parquet file, or nothing if it has no rows. */
export const parquetOf = (table: TableName, pieces: ReadonlyArray<PieceRows>): Uint8Array | undefined => {
  const rows = pieces.flatMap((piece): ReadonlyArray<Readonly<Record<string, Cell>>> => piece.rows[table])
  if (rows.length === 0) return undefined
  const perPiece = (cell: (piece: PieceRows) => Cell) =>
    pieces.flatMap((piece) => new Array<Cell>(piece.rows[table].length).fill(cell(piece)))
  const columnData = [
    column(
      "piece",
      "integer",
      perPiece(({ id }) => id),
    ),
    column(
      "session_id",
      "text",
      perPiece(({ session }) => session),
    ),
    ...Object.entries<ColumnType>(tables[table]).map(([name, type]) =>
      column(
        name,
        type,
        rows.map((row) => row[name] ?? null),
      ),
    ),
  ]
  // The writer's own Snappy, in JavaScript, takes four times as long.
  const compressors = { SNAPPY: snappyCompressor() }
  const writer = new ByteWriter()
  parquetWrite({ writer, columnData, compressors, rowGroupSize: ROW_GROUP_ROWS[table], statistics: false })
  return writer.getBytes()
}
