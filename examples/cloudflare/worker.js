export { OrlopObject } from "orlop/cloudflare"

export default {
  // One object holds the team's projects and keys. Name another for each team that must be kept apart.
  fetch: (request, env) => env.STORE.getByName("team").fetch(request),
}
