/** For a command that a person is to approve: on one line, with every character that a terminal hides spelled out. */
export const visible = (text: string): string =>
  /\p{C}/u.test(text)
    ? JSON.stringify(text).replace(/\p{C}/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
    : text
