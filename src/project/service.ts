import { lazy } from "../contract/mod.ts"
import { projectRegistry } from "./hosted.ts"

/** `loop/` makes the `Project` service of these and of `project reset`, which erases memory. */
export const projectOperations = {
  "backend doctor": lazy(() => import("./operations/backend.ts"), "doctor"),
  "backend list": lazy(() => import("./operations/backend.ts"), "list"),
  "backend status": lazy(() => import("./operations/backend.ts"), "status"),
  "backend use": lazy(() => import("./operations/backend.ts"), "use"),
  "config get": lazy(() => import("./operations/config.ts"), "get"),
  "config migrate": lazy(() => import("./operations/config.ts"), "migrate"),
  "config set": lazy(() => import("./operations/config.ts"), "set"),
  "config show": lazy(() => import("./operations/config.ts"), "show"),
  "config unset": lazy(() => import("./operations/config.ts"), "unset"),
  migrate: lazy(() => import("./operations/migrate.ts"), "migrate"),
  "project archive": lazy(() => import("./operations/project.ts"), "archive"),
  "project create": lazy(() => import("./operations/project.ts"), "create"),
  "project default clear": lazy(() => import("./operations/binding.ts"), "defaultClear"),
  "project default set": lazy(() => import("./operations/binding.ts"), "defaultSet"),
  "project default show": lazy(() => import("./operations/binding.ts"), "defaultShow"),
  "project info": lazy(() => import("./operations/project.ts"), "info"),
  "project linked": lazy(() => import("./operations/binding.ts"), "linked"),
  "project list": lazy(() => import("./operations/project.ts"), "list"),
  "project rename": lazy(() => import("./operations/project.ts"), "rename"),
  "project use": lazy(() => import("./operations/project.ts"), "use"),
  "source add": lazy(() => import("./operations/source.ts"), "add"),
  "source list": lazy(() => import("./operations/source.ts"), "list"),
  "source remove": lazy(() => import("./operations/source.ts"), "remove"),
  "source status": lazy(() => import("./operations/source.ts"), "status"),
  use: lazy(() => import("./operations/project.ts"), "useShortcut"),
}

export const projectSteps = {
  "project registry": { load: async () => projectRegistry },
}
