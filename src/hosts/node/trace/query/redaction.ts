// These are imported past `mod.ts`, which would bring Effect into the query's process.
import type * as DuckDb from "@duckdb/node-api"
import { redactorWith } from "../../../../platform/redaction/text.ts"
import { redactJsonText, redactValue } from "../../../../platform/redaction/values.ts"
import { redactVendorTokens } from "../../../../platform/redaction/vendors.ts"

const redact = redactorWith(redactVendorTokens)

export const redactRows = <Rows>(rows: Rows): Rows => redactValue(rows, redact)

/** Defines `_without_secrets(text, is_json)`. It gives null for a text that has none, to spare copying it back. */
export const defineRedaction = (duck: typeof DuckDb, connection: DuckDb.DuckDBConnection): void =>
  connection.registerScalarFunction(
    duck.DuckDBScalarFunction.create({
      name: "_without_secrets",
      parameterTypes: [duck.VARCHAR, duck.BOOLEAN],
      returnType: duck.VARCHAR,
      specialHandling: true,
      mainFunction: (_, input, output) => {
        const [texts, areJson] = [input.getColumnVector(0), input.getColumnVector(1)]
        for (let row = 0; row < input.rowCount; row++) {
          const text = String(texts.getItem(row) ?? "")
          const safe = areJson.getItem(row) ? redactJsonText(text, redact) : redact(text)
          output.setItem(row, safe === text ? null : safe.replace(/\p{Cs}/gu, "\ufffd"))
        }
        output.flush()
      },
    }),
  )
