// Colours that are told apart in both themes, and on which dark text can be read.

import { Shared, useContext } from "./ui.js";

export const palette = ["#6b9bff", "#f5ad42", "#34c6aa", "#f07fae", "#ab8ff7", "#9ccb4f", "#4cc2ee", "#f28463", "#d9c84a", "#c79a7a", "#7fb7a3", "#d58be0"];
export const grey = "#9aa4b5";

// Teams beyond the palette get it again, lighter or darker.
const shades = ["white 0%", "white 50%", "black 28%", "white 72%"];

// useTeamColour goes by the order of the cluster file, so a team has one colour on every page.
export function useTeamColour() {
  const names = (useContext(Shared).teams?.teams ?? []).map((team) => team.name);
  return (name) => {
    const i = names.indexOf(name), shade = shades[Math.floor(i / palette.length) % shades.length];
    return i < 0 ? grey : `color-mix(in srgb, ${palette[i % palette.length]}, ${shade})`;
  };
}

const reasons = ["capacity", "limit", "reclaiming", "fragmentation", "reserved", "guarantee", "reservation", "resources", "budget", "maintenance", "staging", "no_node"];

// reasonColour is grey for the waits that say nothing of the cluster.
export const reasonColour = (reason) => palette[reasons.indexOf(reason)] ?? (reason === "launch" ? `color-mix(in srgb, ${grey}, white 50%)` : grey);
