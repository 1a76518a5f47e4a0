"""What the commands' output shares."""


def one_line(text: str) -> str:
    """With control characters escaped, so that a file's text cannot steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
