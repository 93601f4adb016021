import { Failed, InvalidData, NotFound, Refused, Unavailable } from "../contract/mod.ts"

export class InvalidSettingsFile extends InvalidData("invalid_settings_file") {}
export class ProtectedFile extends Refused("protected_file") {}
export class FileChanged extends Unavailable("file_changed") {}
export class DaemonUnusable extends Failed("daemon_unusable") {}
export class Declined extends Refused("declined") {}
export class InvalidSkill extends InvalidData("invalid_skill") {}
export class SkillNotFound extends NotFound("skill_not_found") {}
export class SkillChanged extends Refused("skill_changed") {}

/** What changing an agent's files can fail with: spread it into an operation's `errors`. */
export const editErrors = [InvalidSettingsFile, ProtectedFile, FileChanged] as const
