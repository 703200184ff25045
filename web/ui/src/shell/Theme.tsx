import { Moon, Sun, SunMoon } from "lucide-react";
import { Store, useStore } from "../lib/store";
import { IconButton } from "../ui/IconButton";

const KEY = "pan.theme";
const themes = {
  system: { icon: SunMoon, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

const theme = new Store<keyof typeof themes>("system");

function applySaved(): void {
  const saved = localStorage.getItem(KEY);
  theme.set(saved === "light" || saved === "dark" ? saved : "system");
  document.documentElement.dataset.theme = theme.get();
}

applySaved();
addEventListener("storage", applySaved);

/** Steps through system, light and dark, for every tab of this dashboard. */
export function ThemeButton() {
  const name = useStore(theme);
  const step = () => {
    localStorage.setItem(KEY, themes[name].next);
    applySaved();
  };
  return <IconButton icon={themes[name].icon} label={`Theme: ${name}`} onClick={step} />;
}
