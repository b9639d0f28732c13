"""The light and the dark palette, for the window and the plots."""

from typing import NamedTuple


class Colours(NamedTuple):
    window: str
    base: str
    well: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    peak: str
    tint: str
    warning: str
    warning_tint: str
    good: str
    good_tint: str

    @property
    def series(self) -> tuple[str, ...]:
        return self.accent, self.warning, self.good, self.muted


LIGHT = Colours(
    window="#f2f4f7", base="#ffffff", well="#f1f4f9", border="#d9dee6", text="#1b2230",
    muted="#626c7d", accent="#2563d9", on_accent="#ffffff", peak="#102a63", tint="#dbe7fd",
    warning="#b8500a", warning_tint="#fdebdc", good="#17794a", good_tint="#d9f3e3",
)  # fmt: skip
DARK = Colours(
    window="#16191f", base="#1f232b", well="#272c36", border="#373e4b", text="#e6e9ef",
    muted="#9aa4b5", accent="#5b9bff", on_accent="#0c1424", peak="#dceaff", tint="#2a3d5f",
    warning="#f5a661", warning_tint="#47301d", good="#63cf97", good_tint="#1e4030",
)  # fmt: skip
