export type Paint = (text: string) => string

/** What a text renderer may know about the terminal. */
export interface Style {
  /** Columns available; infinite when stdout is not a terminal, so that nothing is cut for a program. */
  readonly width: number
  readonly bold: Paint
  readonly dim: Paint
  readonly red: Paint
  readonly green: Paint
  readonly yellow: Paint
  readonly cyan: Paint
  /** The closing line of a screen: the likely next command. */
  readonly next: Paint
}
