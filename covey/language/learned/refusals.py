"""Why a sentence is none of the missions. The reader learns these as it does the missions."""

from covey.language.learned.missions import COLOURS

FLAG_COLOURS = f"The flags are {', '.join(COLOURS[:-1])} and {COLOURS[-1]}"

REASONS = {
    "unrelated": "it asks for something that is in none of the missions",
    "unknown-flag": f"it seems to name a flag that there is not. {FLAG_COLOURS}",
    "unordered": "it does not seem to put named flags in one order",
    "other-steps": "its steps, or their order, seem to be those of no mission",
    "forbidding": "it seems to forbid something, which no mission can",
}

# A word's vector says that it is a colour more plainly than which, so these are not left to it.
OTHER_COLOURS = frozenset(
    {
        *("yellow", "orange", "pink", "black", "white", "grey", "gray", "brown", "beige", "tan"),
        *("cyan", "magenta", "teal", "turquoise", "aqua", "indigo", "maroon", "amber", "olive"),
        *("gold", "silver", "bronze", "cream", "ivory", "khaki", "coral", "fuchsia"),
    }
)
