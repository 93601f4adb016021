// Stdin can be read once. The launcher is bundled apart from the commands, so it hands over what it read on a global.
const KEPT = Symbol.for("orlop/stdin")

export const keepStdin = (bytes: Uint8Array): void => void Reflect.set(globalThis, KEPT, bytes)

export const keptStdin = (): Uint8Array | undefined => Reflect.get(globalThis, KEPT)
