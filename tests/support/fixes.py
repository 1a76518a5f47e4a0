def apply_fix(text, fix):
    """Does what the editor does when the fix is clicked."""
    lines = text.split("\n")
    before = "\n".join([*lines[: fix.line - 1], lines[fix.line - 1][: fix.column - 1]])
    after = "\n".join([lines[fix.end_line - 1][fix.end_column - 1 :], *lines[fix.end_line :]])
    return before + fix.text + after
