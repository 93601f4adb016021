import { useEffect, useState } from "preact/hooks"

const STORED = "orlop.theme"
const prefersDark = matchMedia("(prefers-color-scheme: dark)")

type Theme = "light" | "dark"

const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light")
const currentTheme = (): string => localStorage.getItem(STORED) ?? systemTheme()

const announce = (): void => {
  document.documentElement.dataset.theme = currentTheme()
  dispatchEvent(new Event("themechange"))
}

export const applyTheme = (): void => {
  prefersDark.addEventListener("change", announce)
  announce()
}

/** Switching back to the system's theme goes back to following it. */
export const switchTheme = (): void => {
  const next: Theme = currentTheme() === "dark" ? "light" : "dark"
  if (next === systemTheme()) localStorage.removeItem(STORED)
  else localStorage.setItem(STORED, next)
  announce()
}

export const useTheme = (): string => {
  const [theme, setTheme] = useState(currentTheme)
  useEffect(() => {
    const changed = () => setTheme(currentTheme())
    addEventListener("themechange", changed)
    return () => removeEventListener("themechange", changed)
  }, [])
  return theme
}

/** A colour of the style sheet, for a canvas. */
export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()

export const SERIES_COLOURS = 7
