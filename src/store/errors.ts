import { type DiskFault, Failed, InvalidData, NeedsOperator, Refused, Unavailable } from "../contract/mod.ts"

export class StoreBusy extends Unavailable("store_busy") {}
export class StoreDown extends Unavailable("store_down") {}
export class StoreFailed extends Failed("store_failed") {}
export class StoreUnusable extends NeedsOperator("store_unusable") {}
export class StoreDamaged extends NeedsOperator("store_damaged") {}
export class OverStoreLimit extends InvalidData("over_store_limit") {}
export class StoreNewer extends NeedsOperator("store_newer") {}
export class Behind extends Refused("behind") {}

export type StoreError =
  StoreBusy | StoreDown | StoreFailed | StoreUnusable | StoreDamaged | OverStoreLimit | StoreNewer | DiskFault
