// Light or dark: the system's choice until the button is pressed.

export function startThemeButton() {
  const root = document.documentElement;
  document.querySelector("#theme").addEventListener("click", () => {
    const theme = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = theme === "dark" ? "light" : "dark";
  });
}
