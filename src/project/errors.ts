import * as Schema from "effect/Schema"
import { type ErrorOf, InvalidData, NotFound, Refused } from "../contract/mod.ts"

/** No project has the name or id that was asked for. */
export class ProjectNotFound extends NotFound("project_not_found") {}
export class AmbiguousProject extends Refused("ambiguous_project", { projects: Schema.Array(Schema.String) }) {}
export class ProjectArchived extends Refused("project_archived", { project: Schema.String }) {}
export class ProjectExists extends Refused("project_exists", { project: Schema.String }) {}
export class NoProject extends NotFound("no_project") {}
export class NotARepository extends NotFound("not_a_repository") {}
export class SourceNotFound extends NotFound("source_not_found") {}
export class SettingNotFound extends NotFound("setting_not_found") {}
export class InvalidSetting extends InvalidData("invalid_setting") {}

/** What finding the caller's project can fail with: spread it into an operation's `errors`. */
export const projectErrors = [ProjectNotFound, AmbiguousProject, ProjectArchived] as const
export type ProjectError = ErrorOf<typeof projectErrors>
