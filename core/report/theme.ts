export const THEMES = {
  light: {
    page: "#ffffff",
    panel: "#f4f6f9",
    line: "#dde2e9",
    text: "#151a22",
    muted: "#5a6575",
    accent: "#4f46e5",
    warning: "#9a5b00",
    pass: "#15803d",
    partial: "#f4bf4f",
    fail: "#e4e8ee",
    blank: "#f4f6f9",
    onPass: "#ffffff",
    onPartial: "#3a2a00",
  },
  dark: {
    page: "#0e1218",
    panel: "#171d26",
    line: "#2a3340",
    text: "#eef1f6",
    muted: "#9aa6b6",
    accent: "#8f8cff",
    warning: "#f4bf4f",
    pass: "#3fc374",
    partial: "#d9a535",
    fail: "#252d39",
    blank: "#171d26",
    onPass: "#06220f",
    onPartial: "#2a1e00",
  },
};
export type ThemeName = keyof typeof THEMES;
export type Theme = (typeof THEMES)[ThemeName];
