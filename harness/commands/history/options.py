"""These options of `history` take a value, and are keywords of its Python call too."""

from harness.commands.shared.sample_options import SELECTION
from harness.names import listed
from harness.settings import SETTINGS, Setting, choice
from harness.units import parse_count

ALARMS = {
    "margin": SETTINGS["margin"],
    "confidence": SETTINGS["confidence"],
    "recent": Setting(
        lambda text: None if text == "all" else parse_count(text, least=1),
        "raise what was confirmed in the last N nights (7), or in all",
        "N",
    ),
}
SOURCES = {
    "only": SELECTION["only"],
    "metric": SELECTION["metric"]._replace(read=listed, many=True),
    "baseline": Setting(str, "in tables and files, follow the ratio to this variant", "NAME"),
    "date_order": choice(("dmy", "mdy", "ymd"), "how to read dates like 01/02/24"),
}
