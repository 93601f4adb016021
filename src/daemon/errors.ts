import { NeedsOperator, Refused, Unavailable } from "../contract/mod.ts"

export class CannotListen extends NeedsOperator("cannot_listen") {}
export class DaemonFailed extends NeedsOperator("daemon_failed") {}
export class DaemonRunning extends Refused("daemon_running") {}
export class DaemonStuck extends Unavailable("daemon_stuck") {}
