import * as Arr from "effect/Array"
import { accessOf, errorClasses, fieldsMarked, ProblemJson, partialOutcome, type ServedOn } from "../../contract/mod.ts"
import { version } from "../../platform/mod.ts"
import { routeOf } from "../../team/mod.ts"
import { inputSchemaOf, type JsonSchema, jsonSchemaOf } from "../json-schema.ts"

const content = (schema: JsonSchema) => ({ "application/json": { schema } })
const problem = (description: string) => ({ description, content: content({ $ref: "#/components/schemas/Problem" }) })

const describe = (operation: ServedOn<unknown>) => {
  const { path, description, effect, errors } = operation
  const { role, reach } = accessOf(operation)
  const answer = content(operation.json ? {} : jsonSchemaOf(operation.output))
  const byStatus = Arr.groupBy(Arr.dedupe(errors), ({ errorClass }) => String(errorClasses[errorClass].http))
  const input = inputSchemaOf(operation.input, (field) => !fieldsMarked(operation.input, "folder").includes(field))
  return {
    operationId: path.replace(/[ -]/g, "_"),
    summary: description,
    tags: path.split(" ", 1),
    "x-orlop": { effect, role, reach },
    parameters: ["project", ...(effect === "writes" && !operation.idempotent ? ["idempotencyKey"] : [])].map(
      (name) => ({
        $ref: `#/components/parameters/${name}`,
      }),
    ),
    requestBody: { content: content({ ...input, additionalProperties: false }) },
    responses: {
      200: { description: "What `--json` prints", content: answer },
      ...(operation.isPartial && {
        [partialOutcome.http]: { description: "An answer that names what it left out", content: answer },
      }),
      ...Object.fromEntries(
        Object.entries(byStatus).map(([status, types]) => [status, problem(types.map(({ code }) => code).join(", "))]),
      ),
      default: { $ref: "#/components/responses/Problem" },
    },
  }
}

export const openApiOf = (operations: ReadonlyArray<ServedOn<unknown>>) => ({
  openapi: "3.1.0",
  info: { title: "Orlop", version },
  security: [{ key: [] }],
  paths: Object.fromEntries(operations.map((operation) => [routeOf(operation.path), { post: describe(operation) }])),
  components: {
    securitySchemes: { key: { type: "http", scheme: "bearer" } },
    schemas: { Problem: jsonSchemaOf(ProblemJson) },
    responses: {
      Problem: problem("400 bad input, 401 no key, 403 not allowed, 413 too large, 429 too fast, or a fault"),
    },
    parameters: {
      project: {
        name: "project",
        in: "query",
        description: "The project's name or id. Default: the key's active project, or its only one.",
        schema: { type: "string" },
      },
      idempotencyKey: {
        name: "Idempotency-Key",
        in: "header",
        description: "For an hour, a request that repeats this gets the first answer and changes nothing.",
        schema: { type: "string", maxLength: 200 },
      },
    },
  },
})
