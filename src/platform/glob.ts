/** `*` stands for part of a name, and `**` for any number of folders. A pattern with no folder applies in all. */
export const fitsGlob = (path: string, pattern: string): boolean => {
  const fitsName = (name: string, glob: string) => {
    const [first = "", ...rest] = glob.split("*")
    const last = rest.pop()
    if (last === undefined) return name === glob
    let at = name.startsWith(first) ? first.length : -1
    for (const piece of rest) at = at < 0 || !name.includes(piece, at) ? -1 : name.indexOf(piece, at) + piece.length
    return at >= 0 && name.length - last.length >= at && name.endsWith(last)
  }
  const names = path.split("/")
  // How many of the path's names the pattern so far can account for.
  let reached = [0]
  for (const glob of (pattern.includes("/") ? pattern : `**/${pattern}`).split("/")) {
    reached =
      glob === "**"
        ? [...names.keys(), names.length].filter((at) => at >= (reached[0] ?? Number.POSITIVE_INFINITY))
        : reached.flatMap((at) => (at < names.length && fitsName(names[at] ?? "", glob) ? at + 1 : []))
  }
  return reached.length > 0
}
