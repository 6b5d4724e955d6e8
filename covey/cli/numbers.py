"""Several numbers in one argument."""


def numbers_in(text: str) -> list[float]:
    """With commas or spaces between, and in brackets or not. Empty if any is no number."""
    try:
        return [float(part) for part in text.strip("()[] ").replace(",", " ").split()]
    except ValueError:
        return []
