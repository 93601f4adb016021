// The files in a worktree that git ignores.

/** Installed packages, without which few checks can run. */
export const isPackages = (path: string): boolean => /(^|\/)(node_modules|\.venv|venv|vendor|Pods)\/?$/.test(path)

/** What a tool makes again by itself, so that nobody's work is lost with it. */
export const isReplaceable = (path: string): boolean =>
  /(^|\/)(node_modules|\.venv|__pycache__|\.(pytest|mypy|ruff)_cache)(\/|$)|\.(pyc|tsbuildinfo|DS_Store)$/.test(path)
