const PATHS = {
  chart: "M3 3v14h14M7 13V9m4 4V5m4 8v-3",
  pulse: "M2 10h3.5l2.5-6 4 12 2.5-6H18",
  tiles: "M3 3h14v14H3zm8 0v14m0-6h6",
  talk: "M4 3.5h12a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H9l-3.5 3v-3H4a1 1 0 0 1-1-1v-8a1 1 0 0 1 1-1zM6.5 7h7m-7 3h4",
  board: "M3 3.5h4v13H3zm5.5 0h4v8h-4zm5.5 0h3.5v10.5H14z",
  graph:
    "M7 5a2 2 0 1 1-4 0 2 2 0 0 1 4 0zm10 2a2 2 0 1 1-4 0 2 2 0 0 1 4 0zm-6 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0zM7 5.4l6 1.2M5.8 7l2.5 6m5.5-4.3-3.6 4.7",
  wheel: "M15.5 10a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0zM10 2v16M3 6l14 8M3 14l14-8",
  sun: "M13 10a3 3 0 1 1-6 0 3 3 0 0 1 6 0zM10 2v2m0 12v2m8-8h-2M4 10H2m13.7-5.7-1.4 1.4m-8.6 8.6-1.4 1.4m11.4 0-1.4-1.4M5.7 5.7 4.3 4.3",
  moon: "M16.5 12A7 7 0 0 1 8 3.5a7 7 0 1 0 8.5 8.5z",
  keys: "M2.5 5h15v10h-15zM6 8.5h.01m2.7 0h.01m2.6 0h.01m2.7 0h.01M7 12h6",
  copy: "M7.5 7.5h9v9h-9zm5-3v-1h-9v9h1",
  check: "m4 10.5 4 4 8-9",
  search: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0zm-1.4 3.6L17 17",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  fit: "M3 7V3h4m6 0h4v4m0 6v4h-4m-6 0H3v-4",
}
type IconName = keyof typeof PATHS

export const Icon = ({ name }: { readonly name: IconName }) => (
  <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
)

interface IconButtonProps {
  readonly icon: IconName
  readonly label: string
  readonly title?: string
  readonly onClick: () => void
}

export const IconButton = ({ icon, label, title = label, onClick }: IconButtonProps) => (
  <button type="button" class="plain" aria-label={label} title={title} onClick={onClick}>
    <Icon name={icon} />
  </button>
)
